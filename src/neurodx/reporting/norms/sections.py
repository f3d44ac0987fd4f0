"""The sections of the report on norms, each of which answers one question."""

from collections.abc import Iterable, Iterator

import numpy as np

from neurodx.normative.answers import NOTABLE, UNUSUAL
from neurodx.reporting import measures
from neurodx.reporting.blocks import Block, Details, Group, Note
from neurodx.reporting.estimates import Score
from neurodx.reporting.figures.chart import Chart, Picture
from neurodx.reporting.norms import headline
from neurodx.reporting.pages import INK, percent
from neurodx.reporting.questions import covariate_tests, external, paper, people, sites
from neurodx.reporting.reading import Reading
from neurodx.reporting.table import TextTable
from neurodx.text.wording import shortened

MOST_MEASURES, MOST_PEOPLE = 10, 15


def answers(run: Reading) -> dict[str, Iterable[Block]]:
    return {
        "Do they hold outside their own cohort?": external.held_up(run, headline.METRICS),
        "Who is unusual?": _unusual(run),
        "In which measures?": _measures(run),
        "Do they hold for every kind of control?": _false_alarms(run),
        "Do they hold at each site?": sites.plotted(run, ["false_alarms"]),
        "Can something else explain it?": covariate_tests.tested(run, "being a patient"),
        "Who took part?": people.took_part(run),
        "What goes in the paper?": paper.for_authors(run, headline.paragraph(run)),
    }


def _unusual(run: Reading) -> Iterator[Block]:
    yield headline.table(run)
    if len(classes := run.by_class("classes")) > 1:
        yield measures.side_by_side(headline.METRICS, classes).without_empty_columns()
    yield Note(
        f"Unusual is p ≤ {UNUSUAL}, which at most {percent(UNUSUAL, 0)} of new controls should "
        "reach. The AUC is the chance that a patient deviates more than a control."
    )
    rows = run.answers.query("repeat == 0").dropna(subset="deviation").fillna({"label": ""})
    if len(rows):
        yield Group([_deviations(run)])
        cells = [
            [row["subject"], row["label"], f"{row['deviation']:z.1f}", f"{row['p_value']:.2g}"]
            for row in rows.nlargest(MOST_PEOPLE, "deviation").to_dict("records")
        ]
        table = TextTable(["Subject", "Class", "Deviation", "p"], cells, words=2)
        yield Details([table, Note("z_scores.csv has everyone's z-scores.")], "The most unusual")


def _deviations(run: Reading) -> Picture:
    rows = run.answers.query("repeat == 0").dropna(subset="deviation").fillna({"label": ""})
    classes = list(rows.sort_values("control", ascending=False).groupby("label", sort=False))
    chart = Chart(run, "Deviation of each person", height=0.9 + 0.45 * len(classes))
    (axes,) = chart.axes("deviation, in SDs of the controls", left=1.1)
    for at, (label, own) in enumerate(classes):
        heights = at + np.random.default_rng(0).uniform(-0.25, 0.25, len(own))
        ink, filled = run.colour(str(label)), own["p_value"] <= UNUSUAL
        faces = np.where(filled, ink, "#ffffff")
        axes.scatter(own["deviation"], heights, s=14, c=faces, edgecolors=ink, linewidths=0.8)
        axes.vlines(own["deviation"].median(), at - 0.35, at + 0.35, color=INK)
    axes.set_yticks(range(len(classes)), [shortened(str(n) or "no label", 14) for n, _ in classes])
    axes.set_ylim(len(classes) - 0.5, -0.5)
    return chart.picture(
        "deviations",
        f"Test subjects of the first repeat. A filled dot has p ≤ {UNUSUAL}; a line is the median.",
    )


def _measures(run: Reading) -> Iterator[Block]:
    if not len(rows := run.rows("measures")):
        return
    rows = rows.fillna({"label": ""})
    largest = rows["z"].abs().groupby(rows["measure"]).max().nlargest(MOST_MEASURES).index
    cells = {
        (row["measure"], row["label"]): f"{row['z']:+z.1f} ({percent(row['beyond'], 0)})"
        for row in rows.to_dict("records")
    }
    labels = list(dict.fromkeys(rows["label"]))
    yield (
        f"Each class's median z-score, and in brackets the share of it that lies {NOTABLE} SD or "
        "more from the expected. measures.csv has all measures."
    )
    lines = [[name, *(cells.get((name, label), "") for label in labels)] for name in largest]
    yield TextTable(["", *(label or "no label" for label in labels)], lines)


def _false_alarms(run: Reading) -> Iterator[Block]:
    if rows := run.records("subgroups"):
        cells = [
            [f"{row['covariate']}: {row['level']}", f"{row['subjects']:,}", Score.of(row).share(0)]
            for row in rows
        ]
        yield TextTable(["", "Controls", "Called unusual"], cells)
