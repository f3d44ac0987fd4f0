"""How far the primary method's probabilities for test subjects can be trusted."""

import numpy as np
import pandas as pd
from matplotlib.ticker import PercentFormatter
from sklearn.metrics import auc, roc_curve

from neurodx.classifier.scores.metrics import probabilities_of
from neurodx.reporting.estimates import Score
from neurodx.reporting.figures.chart import BAND, Chart, Picture
from neurodx.reporting.pages import INK, MUTED, RULE, colour, percent
from neurodx.reporting.reading import Reading
from neurodx.text.wording import shortened

Curve = tuple[np.ndarray, np.ndarray]
AVERAGES = {"micro average": INK, "macro average": "#9aa3af"}


def roc(run: Reading, rows: pd.DataFrame) -> Picture:
    """One curve with its band for two classes, and else each class against the others."""
    curves = dict(list(rows.groupby("label", sort=False)))
    area = run.estimates(run.tasks[0], run.primary).get("auc", Score()).text("auc")
    # The SCA2 paper draws two averages beside the classes' curves.
    means = averages(run.answers, rows) if len(curves) > 1 and run.summary.get("published") else {}
    inks = {f"{name}: {auc(*means[name]):.2f}": AVERAGES[name] for name in means}
    chart = Chart(run, f"ROC curve of {_classes(curves)}", _legend(run, curves) | inks)
    axes = chart.square("1 − specificity", "sensitivity")
    axes.plot([0, 1], [0, 1], color=RULE, linewidth=1)
    for name, mean in means.items():
        axes.plot(*mean, "--", color=AVERAGES[name])
    for label, curve in curves.items():
        axes.plot([0, *curve["fpr"]], [0, *curve["tpr"]], color=_ink(run, curves, label))
    if area:
        axes.text(1, 0.02, f"mean area {area}" if len(curves) > 1 else f"area {area}", ha="right")
    if len(curves) > 1:
        return chart.picture("roc", f"{_named(run)}. Each class against the others.")
    axes.fill_between(rows["fpr"], rows["low"], rows["high"], **BAND)
    caption = f"{_named(run)}. Finding {label}, with a 95% band at each point."
    scores = run.estimates(run.tasks[0], run.primary)
    if {"sensitivity", "specificity"} <= set(scores):
        axes.plot(1 - scores["specificity"].value, scores["sensitivity"].value, "o", color=INK)
        caption += " The dot is where its answers lie."
    return chart.picture("roc", caption)


def averages(answers: pd.DataFrame, curves: pd.DataFrame) -> dict[str, Curve]:
    """Micro pools all pairs of an answer and a class; macro is the mean of the classes' curves."""
    classes, probabilities = probabilities_of(answers)
    truth = answers["label"].to_numpy()[:, None] == np.array(classes, dtype=object)
    macro = curves.groupby("fpr")["tpr"].mean()
    return {
        "micro average": roc_curve(truth.ravel(), np.nan_to_num(probabilities).ravel())[:2],
        "macro average": (np.append(0, macro.index), np.append(0, macro)),
    }


def calibration(run: Reading, rows: pd.DataFrame) -> Picture:
    curves = dict(list(rows.groupby("label", sort=False)))
    chart = Chart(run, f"Calibration of {_classes(curves)}", _legend(run, curves))
    axes = chart.square("predicted probability", "observed share")
    axes.plot([0, 1], [0, 1], color=MUTED, linewidth=1, linestyle=":")
    for label, bins in curves.items():
        ink = _ink(run, curves, label)
        axes.plot(bins["risk"], bins["observed"], "o-", color=ink, linewidth=1, markersize=4)
    which = "Each class against the others"
    if len(curves) == 1:
        axes.vlines(rows["risk"], rows["low"], rows["high"], colour(0), linewidth=1)
        which = f"The probability of {label}, with 95% intervals"
    return chart.picture(
        "calibration",
        f"{_named(run)}. {which}. A dot is a group of people with like probabilities, set to this "
        "cohort's class shares. On the dotted line, they are right.",
    )


def decision_curve(run: Reading, rows: pd.DataFrame) -> Picture:
    prevalence, cut = rows["prevalence"].iloc[0], rows["threshold"]
    legend = {"the method": colour(0), "act on all": colour(1), "act on none": INK}
    chart = Chart(run, "Decision curve", legend)
    (axes,) = chart.axes("probability at which one would act", "net benefit")
    axes.axhline(0, color=INK, linewidth=1)
    axes.plot(cut, rows["treat_all"], color=colour(1), linewidth=1)
    axes.plot(cut, rows["net_benefit"], color=colour(0))
    axes.fill_between(cut, rows["low"], rows["high"], **BAND)
    axes.set(xlim=(0, np.clip(5 * prevalence, 0.2, 1)), ylim=(-0.2 * prevalence, 1.05 * prevalence))
    axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    return chart.picture(
        "decision_curve",
        f"{_named(run)}, where {percent(prevalence)} of people are {run.positive(run.tasks[0])}, "
        "with a 95% band. The method helps where its line is above both others.",
    )


def when_surest(answers: pd.DataFrame) -> Curve:
    """The share answered and the accuracy, as the cut-off falls. Equally sure ones go together."""
    columns = answers.filter(regex="^p_")
    given = columns.columns.to_numpy() == ("p_" + answers["prediction"]).to_numpy()[:, None]
    confidence = columns.where(given).sum(axis=1).round(6)
    right = (answers["label"] == answers["prediction"]).groupby(-confidence)
    sizes = right.size().cumsum().to_numpy()
    return sizes / len(answers), right.sum().cumsum().to_numpy() / sizes


def answered(run: Reading) -> Picture:
    shares, accuracies = when_surest(run.answers)
    chart = Chart(run, "Accuracy of the surest answers")
    axes = chart.square("share of subjects answered", "accuracy on those answered")
    axes.axhline(accuracies[-1], color=MUTED, linewidth=1, linestyle=":")
    axes.plot(shares, accuracies, color=colour(0), marker="." if len(shares) < 40 else "")
    return chart.picture(
        "answered",
        f"{_named(run)}, all repeats. The least sure subjects are left to a clinician. The dotted "
        "line is the accuracy when all are answered; the left end rests on few subjects.",
    )


def _named(run: Reading) -> str:
    return run.named(f"The method {run.primary}", run.tasks[0])


def _classes(curves: dict[str, pd.DataFrame]) -> str:
    return "each class" if len(curves) > 1 else shortened(next(iter(curves)), 24)


def _legend(run: Reading, curves: dict[str, pd.DataFrame]) -> dict[str, str]:
    return {shortened(label, 24): run.colour(label) for label in curves if len(curves) > 1}


def _ink(run: Reading, curves: dict[str, pd.DataFrame], label: str) -> str:
    return run.colour(label) if len(curves) > 1 else colour(0)
