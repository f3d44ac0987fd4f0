"""The forest plot, Bland–Altman plots, and each person's course."""

import textwrap

import numpy as np
import pandas as pd
from matplotlib.collections import LineCollection

from neurodx.measures.part import Part
from neurodx.measures.reliability import repeats_of
from neurodx.measures.results import LEVEL, Measures
from neurodx.reporting.figures.agreement import bland_altman
from neurodx.reporting.figures.chart import Chart, Picture
from neurodx.reporting.pages import INK, MUTED, RULE, colour
from neurodx.reporting.trial.answers import Row, estimate, named
from neurodx.stats.agreement import limits_of_agreement
from neurodx.text.wording import figure, shortened

LINE = 0.3  # inches for a measure in a forest plot
LETTERS = 27  # in a line of its name
MOST_SHAPES = 200  # more people's lines than these are one image in an SVG


def forest(measures: Measures, rows: list[Row], number: int) -> Picture:
    """The rows are of one class and its reference."""
    label, reference = rows[0]["label"], rows[0]["reference"]
    legend = {"as measured": _ink(measures, label)}
    if any(pd.notna(row["g_adjusted"]) for row in rows):
        legend["adjusted for covariates"] = MUTED
    title = f"{label} against {reference}"
    chart = Chart(measures, title, legend if len(legend) > 1 else None, LINE * len(rows) + 0.8)
    (axes,) = chart.axes("Hedges’ g", left=1.95)
    table, places = pd.DataFrame(rows), np.arange(len(rows))
    for order, (end, ink) in enumerate(zip(("", "_adjusted"), legend.values(), strict=False)):
        y = places + 0.3 * (order - (len(legend) - 1) / 2)
        axes.hlines(y, table[f"low{end}"], table[f"high{end}"], ink, linewidth=1.2)
        fills = np.where(table[f"p_corrected{end}"] < LEVEL, ink, "#ffffff")
        axes.scatter(table[f"g{end}"], y, s=18, c=fills, edgecolors=ink, zorder=3)
    axes.axvline(0, color=MUTED, linewidth=0.8, zorder=0)
    axes.set_yticks(places, [_wrapped(named(row)) for row in rows], fontsize=8, linespacing=0.95)
    axes.set_ylim(len(rows) - 0.4, -0.6)
    axes.tick_params("y", length=0)
    axes.grid(axis="y", color=RULE, linewidth=0.4)
    return chart.picture(
        f"forest{number}",
        f"With 95% intervals. To the right, {label} is higher. A filled dot is clear after "
        "correction.",
    )


def agreement(measures: Measures, row: Row, number: int) -> Picture:
    """`row` is of the table of reliability."""
    part, at = _found(measures, row)
    repeats = repeats_of(part, measures.summary["settings"]["retest_days"])
    assert repeats
    first, second, *_ = repeats.grid([at])[0].T
    limits, labels = limits_of_agreement(second - first), part.labels[repeats.people]
    chart = Chart(measures, named(row), _legend(measures, labels), height=2.5)
    unit = f" ({row['unit']})" if row["unit"] else ""
    (axes,) = chart.axes(f"mean of both{unit}", f"second less first{unit}", left=0.85)
    inks = {name: _ink(measures, name) for name in set(labels)}
    bland_altman(axes, first, second, limits, [inks[name] for name in labels])
    return chart.picture(
        f"bland_altman{number}",
        f"ICC {estimate(row, 'icc')}. A dot is a person’s first two values. The lines are their "
        "mean difference, {}, and its limits of agreement, {} to {}.".format(*map(figure, limits)),
    )


def course(measures: Measures, rows: list[Row], number: int) -> Picture:
    """`rows` are one measure's, or the score's, in the table of change."""
    part, at = _found(measures, rows[0])
    visits = part.visits
    values = visits.values[at] if pd.notna(rows[0]["rank"]) else visits.scores
    known = ~np.isnan(values)
    points, owners = np.c_[visits.years, values][known], visits.owners[known]
    labels, slopes = part.labels[owners], {row["label"]: row["slope"] for row in rows}
    chart = Chart(measures, named(rows[0]), _legend(measures, labels), height=2.5)
    (axes,) = chart.axes("years since the first visit", rows[0]["unit"], left=0.85)
    people = len(set(owners))
    faint = {"alpha": np.clip(3 / np.sqrt(people), 0.1, 0.6), "rasterized": people > MOST_SHAPES}
    for label in dict.fromkeys(labels):
        own, ink = points[labels == label], _ink(measures, label)
        lines = np.split(own, np.flatnonzero(np.diff(owners[labels == label])) + 1)
        axes.add_collection(LineCollection(lines, colors=ink, linewidths=0.7, **faint))
        axes.plot(*own.T, ".", color=ink, markersize=3, markeredgewidth=0, **faint)
        if label in slopes:
            # Through the mean of the people's own levels, so that each weighs the same.
            levels = [np.mean(line[:, 1] - slopes[label] * line[:, 0]) for line in lines]
            ends = np.array([0, own[:, 0].max()])
            for shade, width in (INK, 3.6), (ink, 2):
                axes.plot(ends, np.mean(levels) + slopes[label] * ends, c=shade, lw=width, zorder=3)
    return chart.picture(
        f"course{number}", "A thin line is one person, and a thick one has the mixed model’s slope."
    )


def _found(measures: Measures, row: Row) -> tuple[Part, int]:
    """A measure's part, and its place there; -1 for the score."""
    part = next(each for each in measures.parts if each.modality == row.get("modality", ""))
    return part, pd.Index(part.names).get_indexer([row["measure"]])[0]


def _legend(measures: Measures, labels: np.ndarray) -> dict[str, str] | None:
    names = sorted(set(labels))
    return {name: _ink(measures, name) for name in names} if len(names) > 1 else None


def _ink(measures: Measures, label: str) -> str:
    classes = measures.summary["data"]["classes"]
    return colour(classes.index(label) if label in classes else len(classes))


def _wrapped(name: str) -> str:
    first, *rest = textwrap.wrap(shortened(name, 4 * LETTERS), LETTERS) or [""]
    return f"{first}\n{shortened(' '.join(rest), LETTERS)}".strip()
