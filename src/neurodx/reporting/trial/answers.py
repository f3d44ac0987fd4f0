"""The answers of `measure` in sentences, for the console and the top of the report."""

import math
import textwrap
from collections.abc import Iterator
from typing import Any

import pandas as pd

from neurodx.measures.part import EVERYONE
from neurodx.measures.reliability import VISITS
from neurodx.measures.results import GOOD_ICC, LEVEL, Measures
from neurodx.reporting.table import WIDTH
from neurodx.text.wording import counted

Row = dict[Any, Any]
SIMULATED = "Simulated data: these measures say nothing about real people."
MOST_LINES = 6  # for one question
MOST_PEOPLE = 100_000  # in an arm; no trial is larger


def brief(measures: Measures) -> str:
    lines = [overview(measures)]
    for question, sentences in answers(measures).items():
        lines.append(f"\n{question}")
        for each in sentences:
            lines.append(textwrap.fill(each, WIDTH, initial_indent="  ", subsequent_indent="  "))
    if measures.summary["simulated"]:
        lines.append(f"\n{SIMULATED}")
    return "\n".join(lines)


def overview(measures: Measures) -> str:
    data, parts = measures.summary["data"], len(measures.parts)
    kinds = f", in {parts} modalities" if parts > 1 else ""
    counts = {"measure": len(measures.units)} | {n: data[f"{n}s"] for n in ("recording", "subject")}
    return " of ".join(counted(count, noun) for noun, count in counts.items()) + f"{kinds}."


def answers(measures: Measures, with_notes: bool = True) -> dict[str, list[str]]:
    """Each question has an answer, or else says what it would take."""
    notes = measures.summary["notes"]
    found = {
        "Which measures differ?": (_differences, "differences", "two classes (data.label)"),
        "Which are reliable?": (_reliability, "reliability", "repeats (data.recording)"),
        "Which would show a drug's effect?": (_change, "change", "dated visits (data.when)"),
    }
    sentences = {}
    for question, (answer, analysis, needed) in found.items():
        lines = list(answer(measures))
        if len(lines) > MOST_LINES:
            lines[MOST_LINES - 1 :] = [f"The tables have {len(lines) - MOST_LINES + 1} more."]
        if with_notes or not lines:
            lines += notes[analysis]
        sentences[question] = lines or [f"That needs {needed} of at least three people."]
    return sentences


def _differences(measures: Measures) -> Iterator[str]:
    tested = measures.differences.dropna(subset="g")
    for (label, reference), rows in tested.groupby(["label", "reference"], sort=False):
        clear, best = (rows["p_corrected"] < LEVEL).sum(), leading(rows, "g")[0]
        line = f"{label} against {reference}: {clear} of {len(rows)} differ after correction"
        if rows["g_adjusted"].notna().any():
            line += f", and {(rows['p_corrected_adjusted'] < LEVEL).sum()} when adjusted"
        yield f"{line}. The largest is in “{named(best)}”: g = {estimate(best, 'g')}."


def _reliability(measures: Measures) -> Iterator[str]:
    rows = measures.reliability.dropna(subset="icc")
    if rows.empty:
        return
    good, best = (rows["icc"] >= GOOD_ICC).sum(), rows.nlargest(1, "icc").to_dict("records")[0]
    far = ", between visits too far apart to be a retest" if (rows["over"] == VISITS).any() else ""
    yield (
        f"{good} of {len(rows)} have an ICC of {GOOD_ICC} or more{far}. The highest is that of "
        f"“{named(best)}”: {estimate(best, 'icc')}."
    )
    if learned := ((rows["learning_p_corrected"] < LEVEL) & (rows["over"] != VISITS)).sum():
        yield f"In {learned}, the second value differs from the first, as with a learning effect."


def _change(measures: Measures) -> Iterator[str]:
    endpoints, control = measures.endpoints, measures.summary["settings"]["control"]
    if (endpoints["label"] != control).any():  # No drug is tried on controls.
        endpoints = endpoints[endpoints["label"] != control]
    rows = endpoints.sort_values("people_expected", kind="stable").to_dict("records")
    for row in rows:
        whose = "" if row["label"] == EVERYONE else f"{row['label']}: "
        line = f"{whose}“{named(row)}” needs {people(row['people_per_arm'])} people per arm"
        if row["p_corrected"] >= LEVEL:
            line += ", but its change is not clear after correction"
        if row["candidates"] > 1:
            expected = people(row["people_expected"])
            line += f". As it is the best of {row['candidates']}, expect {expected}"
        if not math.isnan(row["people_by_score"]):
            line += f". {measures.summary['data']['target']} needs {people(row['people_by_score'])}"
        yield f"{line}."
    if rows:
        yield trial(measures)


def trial(measures: Measures) -> str:
    settings = measures.summary["settings"]
    years = "one year" if settings["trial_years"] == 1 else f"{settings['trial_years']:g} years"
    return (
        f"That is to find a slowing by {100 * settings['slowing']:g}% over {years}, with "
        f"{100 * settings['power']:g}% power."
    )


def leading(rows: pd.DataFrame, column: str) -> list[Row]:
    """The rows by the size of a column, whatever its sign."""
    return rows.sort_values(column, key=abs, ascending=False, kind="stable").to_dict("records")


def named(row: Row) -> str:
    return f"{row['measure']} [{row['modality']}]" if "modality" in row else row["measure"]


def estimate(row: Row, name: str, low: str = "low", high: str = "high", digits: int = 2) -> str:
    """As in 0.82 (0.61 to 0.93)."""
    if math.isnan(row[low]):
        return ""
    value, *ends = (f"{row[key]:z.{digits}f}" for key in (name, low, high))
    return "{} ({} to {})".format(value, *ends)


def people(count: float) -> str:
    if math.isnan(count):
        return ""
    return f"over {MOST_PEOPLE:,}" if count > MOST_PEOPLE else f"{count:,.0f}"
