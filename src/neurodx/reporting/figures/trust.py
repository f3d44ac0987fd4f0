"""How far the primary method's probabilities for test subjects can be trusted."""

import numpy as np
import pandas as pd
from sklearn.metrics import auc, roc_curve

from neurodx.evaluation import metrics
from neurodx.reporting.figures.chart import Chart, Picture
from neurodx.reporting.pages import INK, MUTED, RULE, colour
from neurodx.reporting.reading import Reading, shortened, task_name

Curve = tuple[np.ndarray, np.ndarray]


def roc_curves(answers: pd.DataFrame) -> tuple[dict[str, Curve], Curve, Curve]:
    """False and true positive rates: of each class against the rest, their micro and macro mean."""
    classes, probabilities = metrics.probabilities_of(answers)
    truth = answers["label"].to_numpy()[:, None] == np.array(classes, dtype=object)
    curves = {
        name: roc_curve(truth[:, n], probabilities[:, n])[:2] for n, name in enumerate(classes)
    }
    micro = roc_curve(truth.ravel(), probabilities.ravel())[:2]
    # A curve rises in vertical steps, so each rate is read just before its place and at it.
    places = np.unique(np.concatenate([false for false, _ in curves.values()]))
    places = np.column_stack([places - 1e-9, places]).ravel()
    mean = np.mean([np.interp(places, x, y, left=0) for x, y in curves.values()], axis=0)
    return curves, micro, (places, mean)


def roc(run: Reading) -> Picture:
    curves, micro, macro = roc_curves(run.answers[run.answers["repeat"] == 0])
    lines = [(shortened(name, 16), curve, run.colour(name), "-") for name, curve in curves.items()]
    lines += [("micro average", micro, INK, "--"), ("macro average", macro, "#9aa3af", ":")]
    chart = Chart(run, "ROC", {f"{name}: {auc(*curve):.2f}": ink for name, curve, ink, _ in lines})
    axes = chart.square("false positive rate", "true positive rate")
    axes.plot([0, 1], [0, 1], color=RULE, linewidth=1)
    for _, curve, ink, dashes in lines:
        axes.plot(*curve, dashes, color=ink, linewidth=1.4 if dashes == "-" else 2)
    return chart.picture(
        "roc", f"{_named(run)}, first repeat. Each class against the others, with its area."
    )


def reliability(run: Reading) -> Picture:
    bins = metrics.reliability(run.answers)
    chart = Chart(run, "Calibration of the answer")
    axes = chart.square("probability of the likeliest class", "answers that were right")
    axes.plot([0, 1], [0, 1], color=MUTED, linewidth=1, linestyle=":")
    axes.plot(bins["confidence"], bins["accuracy"], color=colour(0), linewidth=1)
    areas = 10 + 150 * bins["subjects"] / bins["subjects"].max()
    axes.scatter(bins["confidence"], bins["accuracy"], areas, color=colour(0), clip_on=False)
    return chart.picture(
        "reliability",
        f"{_named(run)}, all repeats. A dot's size shows its number of answers. Below the dotted "
        "line the method is too sure of itself; above it, too modest.",
    )


def when_surest(answers: pd.DataFrame) -> Curve:
    """The share answered and the accuracy, as the bar falls. Equally sure answers come together."""
    confidence = metrics.probabilities_of(answers)[1].max(axis=1).round(6)
    right = (answers["label"] == answers["prediction"]).groupby(-confidence)
    given = right.size().cumsum().to_numpy()
    return given / len(answers), right.sum().cumsum().to_numpy() / given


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
    return f"{run.primary}, {task_name(run.tasks[0])}"
