"""The sections of a score's report, each of which answers one question."""

from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd

from neurodx.evaluation.tables.rows import last_fit
from neurodx.regressor.evidence import OF_A_PART
from neurodx.reporting import measures
from neurodx.reporting.blocks import Block, Details, Group, Note
from neurodx.reporting.estimates import Score, metric_name
from neurodx.reporting.figures import model
from neurodx.reporting.figures.agreement import bland_altman
from neurodx.reporting.figures.chart import Chart, Picture
from neurodx.reporting.pages import INK, MUTED, colour
from neurodx.reporting.questions import covariate_tests, external, paper, people, sites, sweep
from neurodx.reporting.reading import Reading, for_modality
from neurodx.reporting.severity import headline
from neurodx.reporting.table import TextTable
from neurodx.stats.agreement import limits_of_agreement
from neurodx.text.wording import figure, shortened

MOST_MEASURES = 10


def answers(run: Reading) -> dict[str, Iterable[Block]]:
    return {
        "Does it hold outside its own cohort?": external.held_up(run, headline.METRICS),
        "What was searched, and what won?": sweep.searched(run),
        "How close are the estimates?": _closeness(run),
        "Is it just the diagnosis?": _within_classes(run),
        "Does it see a person change?": _change(run),
        "Can something else explain it?": _confounders(run),
        "Does it hold at each site?": _sites(run),
        "Which measures matter?": _measures(run),
        "How does it estimate?": _workings(run),
        "Would more people help?": _learning(run),
        "Who took part?": people.took_part(run),
        "What goes in the paper?": paper.for_authors(run, headline.paragraph(run)),
    }


def _closeness(run: Reading) -> Iterator[Block]:
    mean = f", as the mean of {run.repeats} repeats" if run.repeats > 1 else ""
    yield f"Test subjects{mean}. Each person weighs the same. Brackets hold 95% intervals."
    table = measures.by_method(run, [*headline.METRICS, "coverage", "interval_width"])
    for row in table.rows:
        row[0] = row[0].replace(metric_name("coverage"), "Intervals that hold the true score")
    yield table
    yield Note(
        "Guessing gives everyone the training subjects' median. The ICC is for absolute agreement "
        "of single measurements, and kappa has quadratic weights."
    )
    if len(rows := _recordings(run)):
        yield Group([_against_truth(run, rows), _agreement(run, rows)])


def _recordings(run: Reading) -> pd.DataFrame:
    """Those of the first repeat that got an estimate, with the colour of each one's class."""
    rows = run.answers.query("repeat == 0").dropna(subset="prediction")
    labels = run.tables["split"].drop_duplicates("subject").set_index("subject")["label"]
    inks = rows["subject"].map(labels).map(run.colour) if run.classes else colour(0)
    return rows.assign(ink=inks, weight=1 / rows.groupby("subject")["target"].transform("size"))


def _legend(run: Reading) -> dict[str, str]:
    return {name: run.colour(name) for name in run.classes if len(run.classes) > 1}


def _against_truth(run: Reading, rows: pd.DataFrame) -> Picture:
    name = shortened(run.summary["score"], 24)
    chart = Chart(run, run.in_first_repeat("Estimate against truth"), _legend(run))
    (axes,) = chart.axes(f"true {name}", "estimate")
    ends = [
        rows[["target", "prediction"]].min(axis=None),
        rows[["target", "prediction"]].max(axis=None),
    ]
    axes.plot(ends, ends, color=MUTED, linewidth=1, linestyle=":")
    many = len(rows) > 500
    dots = {"s": 5 if many else 12, "alpha": 0.7, "linewidths": 0, "rasterized": many}
    axes.scatter(rows["target"], rows["prediction"], c=rows["ink"].tolist(), **dots)
    return chart.picture(
        "estimates",
        f"The method {run.primary}. A dot is a test recording in the first repeat. On the dotted "
        "line, its estimate is right.",
    )


def _agreement(run: Reading, rows: pd.DataFrame) -> Picture:
    truth, estimates = rows["target"].to_numpy(), rows["prediction"].to_numpy()
    limits = limits_of_agreement(estimates - truth, rows["weight"].to_numpy())
    chart = Chart(run, run.in_first_repeat("Bland–Altman plot"), _legend(run))
    (axes,) = chart.axes("mean of estimate and truth", "estimate less truth")
    bland_altman(axes, truth, estimates, limits, rows["ink"].tolist())
    bias, low, high = (figure(each, 3) for each in limits)
    return chart.picture(
        "bland_altman",
        f"The same recordings. The mean difference is {bias}, and 95% of differences lie from "
        f"{low} to {high}. A falling trend shows estimates drawn towards the typical score.",
    )


def _by_part(rows: pd.DataFrame, *keys: str) -> TextTable:
    table = TextTable(["", "Subjects", *map(metric_name, OF_A_PART)])
    for names, own in rows.groupby(list(keys), sort=False):
        scores = {row["metric"]: Score.of(row) for row in own.to_dict("records")}
        cells = [scores.get(metric, Score()).text(metric, 0) for metric in OF_A_PART]
        table.rows.append([": ".join(map(str, names)), f"{own['subjects'].iloc[0]:,}", *cells])
    return table.without_empty_columns()


def _within_classes(run: Reading) -> Iterator[Block]:
    if len(rows := run.rows("within_class")):
        yield (
            "Where controls are rated too, telling them from patients gives a high correlation by "
            "itself. Here each class is scored apart, against guessing its own median."
        )
        yield _by_part(rows, "label")
        for label, own in run.by_class("within_class").items():
            if "saving" not in own:
                yield Note(f"All of {label} have one score.")


def _change(run: Reading) -> Iterator[Block]:
    if not (scores := run.by_metric("change")):
        return
    yield (
        "A model can follow the differences between people, and see nobody change. Here each later "
        "recording is set against the person's first."
    )
    names = {
        "mae": "Mean absolute error of the change",
        "mae_guess": "The same, by carrying the first score forward",
        "saving": "Saving",
        "spearman": "Spearman's correlation of estimated and true change",
        "slope_within": "Rise of the estimate for each point, within a person",
        "slope_between": "The same, between people",
    }
    rows = [[name, scores[key].text(key)] for key, name in names.items() if key in scores]
    yield TextTable(["", run.primary], rows)
    yield Note("Noise in the score itself lowers the rise within a person, whatever the model.")
    if noise := run.summary.get("noise"):
        yield Note(
            f"Without a true change, 95% of changes in an estimate stay under {figure(noise, 2)}."
        )


def _confounders(run: Reading) -> Iterator[Block]:
    yield from covariate_tests.tested(run, "the score")
    if len(levels := run.rows("subgroups")):
        yield Details([_by_part(levels, "covariate", "level")], "Scores in each subgroup")


def _sites(run: Reading) -> Iterator[Block]:
    yield from sites.plotted(run, headline.compared(run))
    if len(rows := run.sites):
        yield _by_part(rows, "group")


def _measures(run: Reading) -> Iterator[Block]:
    if len(rows := run.rows("importance")):
        yield (
            f"How far the error of {run.primary} on held-out people grows, when a measure is "
            "swapped for another person's. Measures that move together are swapped together."
        )
        rows = rows.nlargest(MOST_MEASURES, "importance")
        yield Group([model.importance(run, rows, "growth of the mean absolute error", scale=1)])


def _workings(run: Reading) -> Iterator[Block]:
    for method in run.methods:
        rows = run.rows("rules", method=method)
        if not len(rows) or "points" not in rows:
            continue
        for of, own in rows[rows["repeat"] == last_fit(rows)].groupby("of", sort=False):
            yield from _sum(method + for_modality(str(of)), own)
    if "history" in run.tables:
        yield Group([*([_passes(run)] if "passes" in run.tables else []), model.history(run)])


def _sum(name: str, rows: pd.DataFrame) -> Iterator[Block]:
    start, *terms = rows.to_dict("records")
    fit = "on all subjects" if start["repeat"] < 0 else "in the first fold"
    yield f"The sum of {name}, as fitted {fit}, starts at {figure(start['points'], 3)}."
    cells = [
        [
            row["measure"],
            f"{figure(row['points'], 3)} per {row['for each']} above {figure(row['above'])}",
            f"{figure(row['from'])} to {figure(row['up to'])}",
        ]
        for row in terms
    ]
    yield (
        TextTable(["Measure", "Adds", "Counted from"], cells, words=3)
        if cells
        else "No measure adds to that."
    )


def _passes(run: Reading) -> Picture:
    rows = model.first_of(run, "passes")
    method = rows["method"].iloc[0]
    together = run.estimates(run.headline_task, method)["mae"].value
    chart = Chart(run, "Error of each pass", {"single passes": colour(4), "their mean": INK})
    (axes,) = chart.axes("mean absolute error", "passes")
    axes.stairs(*np.histogram(rows["mae"], 30), fill=True, color=colour(4))
    axes.axvline(together, color=INK, linewidth=2)
    return chart.picture(
        "passes",
        f"The method {method}, in all repeats. A pass is the network with one dropout mask.",
    )


def _learning(run: Reading) -> Iterator[Block]:
    if len(rows := run.rows("learning")):
        yield "Where the curve still rises at its right end, more people are likely to help."
        yield Group([model.learning(run, rows, "saving")])
