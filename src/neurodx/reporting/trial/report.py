"""The page: a section for each question that the data can answer."""

import math
from collections.abc import Callable, Iterator
from pathlib import Path

import pandas as pd

from neurodx.measures.part import EVERYONE
from neurodx.measures.results import Measures
from neurodx.reporting.blocks import Block, Bullets, Details, Group, Note, Section, flattened
from neurodx.reporting.figures import chart
from neurodx.reporting.pages import render
from neurodx.reporting.table import TextTable
from neurodx.reporting.trial import answers, figures
from neurodx.reporting.trial.answers import Row, estimate, leading, named, people
from neurodx.stats.summaries import present, quantiles
from neurodx.text.wording import counted

FIRST_ROWS, MOST_ROWS = 10, 100  # of a table: those that show at once, and those on the page
IN_A_FOREST, MOST_FORESTS, MOST_PLOTS = 12, 6, 4


def write_report(measures: Measures, folder: Path) -> None:
    """Write `report.html`, and each of its figures to `figures/` as PNG and SVG."""
    found = answers.answers(measures, with_notes=False)
    with chart.style():
        blocks = [list(each(measures)) for each in (_differences, _reliability, _change)]
    sections = [Section(own, question) for own, question in zip(blocks, found, strict=True) if own]
    sections.append(Section(list(_measured(measures)), "What was measured?"))
    for block in flattened(sections):
        if isinstance(block, chart.Picture):
            block.write(folder / "figures")
    page = render(
        "measures.html",
        simulated=measures.summary["simulated"],
        data=measures.summary["data"],
        overview=answers.overview(measures),
        answers=found,
        sections=sections,
    )
    (folder / "report.html").write_text(page, encoding="utf-8")


def _differences(measures: Measures) -> Iterator[Block]:
    tested = measures.differences.dropna(subset="g")
    if tested.empty:
        return
    pairs = [leading(rows, "g") for _, rows in tested.groupby(["label", "reference"], sort=False)]
    yield from measures.summary["notes"]["differences"]
    drawn = filter(None, (_chosen(measures, rows, IN_A_FOREST) for rows in pairs[:MOST_FORESTS]))
    yield Group([figures.forest(measures, rows, number) for number, rows in enumerate(drawn, 1)])
    for rows in pairs:
        first = rows[0]
        columns: dict[str, Callable[[Row], str]] = {
            "g": lambda row: estimate(row, "g"),
            "Corrected p": lambda row: _p(row["p_corrected"]),
            "Adjusted g": lambda row: estimate(row, "g_adjusted", "low_adjusted", "high_adjusted"),
            "Its corrected p": lambda row: _p(row["p_corrected_adjusted"]),
            f"{first['label']}, mean (SD)": lambda row: _mean(row["mean"], row["sd"]),
            f"{first['reference']}, mean (SD)": lambda row: _mean(
                row["mean_reference"], row["sd_reference"]
            ),
        }
        size, others = (max(row[key] for row in rows) for key in ("people", "people_reference"))
        title = f"{first['label']} ({size:,} people) against {first['reference']} ({others:,})"
        yield from _tables(rows, columns, title, "differences")
        if covariates := {row["adjusted_for"] for row in rows if pd.notna(row["adjusted_for"])}:
            yield Note(f"Adjusted for {'; or for '.join(sorted(covariates))}.")
    yield Note(
        "A person counts once, by the mean of their recordings. g is the difference in pooled "
        "SDs, and p is Welch’s, corrected by Holm’s method for all comparisons. "
        "Adjusted, they are of people alike in the covariates. The largest of many differences "
        "tends to be smaller in a new cohort."
    )


def _reliability(measures: Measures) -> Iterator[Block]:
    rows = measures.reliability.dropna(subset="icc").sort_values("icc", ascending=False)
    if rows.empty:
        return
    yield from measures.summary["notes"]["reliability"]
    columns: dict[str, Callable[[Row], str]] = {
        "ICC": lambda row: estimate(row, "icc"),
        "SEM": lambda row: _number(row["sem"], row["sem"]),
        "MDC": lambda row: _number(row["mdc"], row["sem"]),
        "Second less first": lambda row: estimate(
            row, "learning", "learning_low", "learning_high", _digits(row["sem"])
        ),
        "People": lambda row: people(row["people"]),
    }
    yield from _tables(rows.to_dict("records"), columns, "", "reliability")
    yield Note(
        "The ICC is for absolute agreement of single values, with its 95% interval. The SEM is the "
        "SD of one person’s values. A change beyond the MDC is unlikely to be noise."
    )
    by_class = measures.tables["reliability_by_class"].dropna(subset="icc")
    tables: list[Block] = []
    for label, own in by_class.sort_values("icc", ascending=False).groupby("label"):
        tables += _tables(own.to_dict("records"), columns, str(label), "reliability_by_class")
    if tables:
        yield Details(tables, "Within each class, where no difference of classes raises the ICC")
    paired = rows.dropna(subset="learning_low").to_dict("records")
    drawn = enumerate(_chosen(measures, paired, MOST_PLOTS), 1)
    yield Group([figures.agreement(measures, row, number) for number, row in drawn])


def _change(measures: Measures) -> Iterator[Block]:
    rows = measures.change.dropna(subset="slope")
    if rows.empty:
        return
    yield from measures.summary["notes"]["change"]
    best: dict[str, Callable[[Row], str]] = {
        "Class": lambda row: "" if row["label"] == EVERYONE else row["label"],
        "Best of": lambda row: people(row["candidates"]),
        "As seen": lambda row: people(row["people_per_arm"]),
        "To expect": lambda row: people(row["people_expected"]),
        "At worst": lambda row: people(row["people_at_worst"]),
        "With the score": lambda row: people(row["people_by_score"]),
    }
    if len(measures.endpoints):
        yield from _tables(
            measures.endpoints.to_dict("records"), best, "People per arm", "endpoints"
        )
        yield Note(
            f"{answers.trial(measures)} The best of many looks better than it is: “to expect” is "
            "from people who had no part in picking it, and “at worst” is a 95% bound that allows "
            "for all the measures. Nobody is assumed to drop out."
        )
    columns: dict[str, Callable[[Row], str]] = {
        "People per arm": lambda row: "{} ({} to {})".format(
            *(people(row[f"people_{end}"]) for end in ("per_arm", "low", "high"))
        ),
        "SRM": lambda row: f"{row['srm']:z.2f}",
        "Slope per year": lambda row: estimate(
            row, "slope", digits=_digits(row["high"] - row["low"])
        ),
        "Corrected p": lambda row: _p(row["p_corrected"]),
        "People": lambda row: people(row["people"]),
    }
    scores, ranked = rows[rows["rank"].isna()].sort_values("people"), rows.dropna(subset="rank")
    control = measures.summary["settings"]["control"]
    for label in sorted(rows["label"].unique(), key=lambda name: name == control):
        own = leading(ranked[ranked["label"] == label], "srm")
        own[:0] = scores[scores["label"] == label].to_dict("records")
        title = (
            "Endpoints, best first" if label == EVERYONE else f"Endpoints in {label}, best first"
        )
        yield from _tables(own, columns, title, "change")
    yield Note(
        "Slopes are from a mixed model of each class, with a level and a slope for each person. "
        "The SRM is the mean change during the trial over the SD of that change. Intervals are 95%."
    )
    yield Group(list(_courses(measures, scores, ranked)))


def _courses(measures: Measures, scores: pd.DataFrame, ranked: pd.DataFrame) -> Iterator[Block]:
    by_measure: dict[str, list[Row]] = {}
    for row in leading(ranked, "srm"):
        by_measure.setdefault(named(row), []).append(row)
    firsts = _chosen(measures, [own[0] for own in by_measure.values()], MOST_PLOTS)
    drawn = [by_measure[named(row)] for row in firsts]
    if len(scores):
        drawn.insert(0, scores.to_dict("records")[::-1])
    return (figures.course(measures, rows, number) for number, rows in enumerate(drawn, 1))


def _measured(measures: Measures) -> Iterator[Block]:
    rows = []
    for part in measures.parts:
        q1, median, q3 = quantiles(part.values, [0.25, 0.5, 0.75])
        own = part.rows(recordings=present(part.values), q1=q1, median=median, q3=q3)
        rows += (own.assign(modality=part.modality) if part.modality else own).to_dict("records")
    columns: dict[str, Callable[[Row], str]] = {
        "Median (quartiles)": lambda row: estimate(
            row, "median", "q1", "q3", _digits(row["q3"] - row["q1"] or row["median"])
        ),
        "Recordings": lambda row: people(row["recordings"]),
    }
    yield from _tables(rows, columns, "", "table")
    yield Note(
        "table.csv has each recording’s measures and repairs. A measure is missing from an "
        "analysis where it does not vary, or fewer than three people have it."
    )
    if notes := measures.summary["data"]["notes"]:
        yield Bullets("What reading and cleaning found", notes)


def _chosen(measures: Measures, rows: list[Row], most: int) -> list[Row]:
    """Those to draw."""
    if wanted := measures.summary["settings"]["plot"]:
        return [row for row in rows if row["measure"] in wanted]
    return rows[:most]


def _tables(
    rows: list[Row], columns: dict[str, Callable[[Row], str]], title: str, file: str
) -> Iterator[Block]:
    """The first rows, and behind them the others."""

    def table(some: list[Row], title: str = "") -> TextTable:
        cells = [[_with_unit(row), *(cell(row) for cell in columns.values())] for row in some]
        return TextTable(["Measure", *columns], cells, title=title).without_empty_columns()

    first = len(rows) if len(rows) <= 1.5 * FIRST_ROWS else FIRST_ROWS
    yield table(rows[:first], title)
    if others := rows[first:MOST_ROWS]:
        more = counted(len(others), "more measure")
        yield Details([table(others)], more + (f"; {file}.csv has all" if rows[MOST_ROWS:] else ""))


def _with_unit(row: Row) -> str:
    if pd.isna(row.get("rank", 0)):
        return f"{row['measure']}, the score to beat"
    return f"{named(row)} ({row['unit']})" if row.get("unit") else named(row)


def _digits(scale: float) -> int:
    """The decimals that show two digits of a spread."""
    return max(1 - math.floor(math.log10(abs(scale))), 0) if 1e-12 < abs(scale) < math.inf else 2


def _number(value: float, scale: float) -> str:
    return f"{value:z.{_digits(scale)}f}"


def _mean(mean: float, sd: float) -> str:
    return f"{_number(mean, sd or mean)} ({_number(sd, sd)})"


def _p(value: float) -> str:
    return "" if math.isnan(value) else "< 0.001" if value < 0.001 else f"{value:.3f}"
