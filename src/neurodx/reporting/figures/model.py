"""How the model learned, what it made of the test subjects, and what its score rests on."""

import textwrap

import numpy as np
import pandas as pd
from matplotlib.ticker import PercentFormatter

from neurodx.classifier.scores.metrics import probabilities_of
from neurodx.reporting.estimates import in_a_sentence
from neurodx.reporting.figures.chart import BAND, SHARES, Chart, Picture
from neurodx.reporting.pages import INK, MUTED, colour, percent
from neurodx.reporting.reading import Reading
from neurodx.text.wording import shortened

MOST_SUBJECTS, MOST_GROUPS, MOST_BOXES = 4, 3, 4
FEWEST_BARS = 4


def first_of(run: Reading, table: str) -> pd.DataFrame:
    """A table's rows for one method and task: the primary and the first, where it has them."""
    rows = run.tables[table]
    for column, wanted in (("method", run.primary), ("task", run.tasks[0])):
        matching = rows[column] == wanted
        rows = rows[matching if matching.any() else rows[column] == rows[column].iloc[0]]
    return rows


def history(run: Reading) -> Picture:
    rows = first_of(run, "history")
    losses = {name: colour(n) for n, name in enumerate(rows.filter(regex="/loss$"))}
    chart = Chart(run, "Loss in training", {name.split("/")[0]: c for name, c in losses.items()})
    (axes,) = chart.axes("epoch", "loss")
    for _, fit in rows.groupby(["repeat", "fold"]):
        for name, ink in losses.items():
            marker = "." if len(fit) == 1 else ""
            axes.plot(fit["epoch"] + 1, fit[name], color=ink, linewidth=1, marker=marker)
    axes.locator_params("x", integer=True, min_n_ticks=1)
    return chart.picture(
        "loss", f"{_named(run, rows)}. A line is the network of one repeat or fold."
    )


def passes(run: Reading) -> Picture:
    rows = first_of(run, "passes").query("repeat == 0")
    row = {"task": rows["task"].iloc[0], "method": rows["method"].iloc[0], "repeat": 0}
    ensembles = run.rows("repeats", **row, level="segment", metric="accuracy").set_index("part")
    parts = dict(list(rows.groupby("part")["accuracy"])[::-1])
    legend = {"single passes": colour(4), "their ensemble": INK}
    chart = Chart(run, run.in_first_repeat("Accuracy of each pass"), legend)
    grid = chart.axes(f"accuracy on {run.segment}s", "passes", rows=len(parts))
    every = pd.concat([rows["accuracy"], ensembles["value"]])
    edges = np.linspace(every.min() - 0.005, every.max() + 0.005, 31)
    for axes, (part, accuracies) in zip(grid, parts.items(), strict=True):
        ensemble = ensembles.loc[part, "value"]
        axes.stairs(np.histogram(accuracies, edges)[0], edges, fill=True, color=colour(4))
        axes.axvline(ensemble, color=INK, linewidth=2)
        axes.set_title(f"{part}: mean {percent(accuracies.mean())}, ensemble {percent(ensemble)}")
        axes.locator_params("y", nbins=3, integer=True)
        axes.locator_params("x", nbins=6)
        axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=1))
    for axes in grid[:-1]:
        axes.set_xticks([])
    return chart.picture(
        "passes",
        f"{_named(run, rows)}, first repeat. Each of the {rows['pass'].nunique():,} passes is "
        f"{run.a_pass(row['method'])}. The ensemble averages their probabilities.",
    )


def boxes(run: Reading) -> Picture:
    """The SCA2 paper's view of a register: its segments, grouped by how they were judged."""
    rows = run.tables["segments"]
    firsts = rows.drop_duplicates("label").set_index("label")["subject"]
    classes, probabilities = probabilities_of(rows)
    drawn: list[tuple[float, ...]] = []
    labels, line = {}, 0
    for label, subject in firsts.reindex(run.classes).dropna()[:MOST_SUBJECTS].items():
        own = (rows["subject"] == subject).to_numpy()
        labels[line] = f"A subject of {shortened(label, 15)}", "bold"
        for answer, size in rows["prediction"][own].value_counts()[:MOST_GROUPS].items():
            line += 1
            labels[line] = f"{size:,} judged {shortened(answer, 15)}", "normal"
            group = probabilities[own & (rows["prediction"] == answer).to_numpy()]
            likeliest = np.sort(np.argsort(-group.mean(axis=0))[:MOST_BOXES])
            quartiles = np.quantile(group[:, likeliest], [0, 0.25, 0.5, 0.75, 1], axis=0).T
            offsets = (np.arange(len(likeliest)) - (len(likeliest) - 1) / 2) * 0.2
            drawn += zip(line + offsets, likeliest, *quartiles.T, strict=True)
        line += 1
    legend = {name: run.colour(name) for name in run.classes}
    title = f"The {run.segment}s of some test subjects"
    chart = Chart(run, title, legend, height=max(2.9, 0.6 + 0.27 * line))
    (axes,) = chart.axes("probability of each class", left=1.95)
    y, numbers, least, lower, median, upper, most = map(np.array, zip(*drawn, strict=True))
    inks = [run.colour(classes[number]) for number in numbers]
    axes.hlines(y, least, most, inks, linewidth=0.8)
    axes.hlines(y, lower, upper, inks, linewidth=3.4)
    axes.scatter(median, y, 22, inks, edgecolors="white", linewidths=0.5, zorder=3)
    axes.set(xlim=(-0.02, 1.02), ylim=(line - 0.4, -0.5), yticks=[])
    axes.set_xticks(**SHARES)
    axes.spines["left"].set_visible(False)
    for place, (text, weight) in labels.items():
        ink = INK if weight == "bold" else MUTED
        axes.text(-0.74, place, text, weight=weight, color=ink, va="center")
    return chart.picture(
        "boxes",
        f"Box plots for the first test subject of each class (at most {MOST_SUBJECTS}). A row is "
        f"the {run.segment}s that were judged alike (the {MOST_GROUPS} largest groups); a box is "
        f"their probability of one class (the {MOST_BOXES} likeliest), with median, "
        "quartiles and range.",
    )


def _named(run: Reading, rows: pd.DataFrame) -> str:
    return run.named(f"The method {rows['method'].iloc[0]}", rows["task"].iloc[0])


def importance(
    run: Reading,
    rows: pd.DataFrame,
    label: str = "fall in the probability of the true class, in points",
    scale: float = 100,
) -> Picture:
    """The rows come sorted. A bar too short to see is left to the table."""
    visible = (rows["importance"] > rows["importance"].max() / 50).sum()
    rows = rows[: max(visible, FEWEST_BARS)]
    chart = Chart(run, "Importance of the measures", height=0.8 + 0.34 * len(rows), width=8)
    (axes,) = chart.axes(label, left=4.4)
    places, fall = range(len(rows)), scale * rows["importance"]
    sd = scale * rows["sd"]
    axes.barh(places, fall, 0.6, color=colour(4))
    axes.hlines(places, fall - sd, fall + sd, INK, linewidth=1)
    axes.axvline(0, color=MUTED, linewidth=0.8)
    axes.set_yticks(places, [_wrapped(name) for name in rows["measures"]], size=8)
    axes.set_ylim(len(rows) - 0.4, -0.6)
    return chart.picture("importance", "The mean over folds, and one SD to each side.")


def _wrapped(name: str) -> str:
    return textwrap.fill(shortened(name, 110), 62, max_lines=2, placeholder=" …")


def learning(run: Reading, rows: pd.DataFrame, metric: str = "balanced_accuracy") -> Picture:
    chart = Chart(run, "Learning curve")
    (axes,) = chart.axes("training subjects", in_a_sentence(metric))
    axes.fill_between(rows["subjects"], rows["low"], rows["high"], **BAND)
    axes.plot(rows["subjects"], rows[metric], "o-", color=colour(0), markersize=4)
    axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    return chart.picture("learning", f"The method {run.primary} on test subjects, with a 95% band.")
