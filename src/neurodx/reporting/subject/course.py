"""A person's estimated scores over their visits, and whether they have changed."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from neurodx.data.cohort import YEAR
from neurodx.regressor.chain import ScoreChain
from neurodx.regressor.estimates import Estimate
from neurodx.reporting.subject.drawings import Axis, Drawing


def by_person(answers: Sequence[Estimate]) -> Iterator[list[Estimate]]:
    """In the order of time, as far as that is known."""
    people: dict[str, list[Estimate]] = {}
    for each in answers:
        people.setdefault(each.subject, []).append(each)
    for visits in people.values():
        yield sorted(visits, key=lambda each: each.when) if _are_dated(visits) else visits


def latest(visits: Sequence[Estimate]) -> Estimate:
    """That got an estimate, if any did."""
    return next((each for each in reversed(visits) if each.is_given), visits[-1])


def name_of(visit: Estimate) -> str:
    if isinstance(visit.when, np.datetime64) and not np.isnat(visit.when):
        day = str(visit.when.astype("datetime64[D]"))
        if day not in visit.recording:
            return f"{visit.recording} ({day})" if visit.recording else day
    return visit.recording


def change(visits: Sequence[Estimate], chain: ScoreChain) -> str:
    """Between the first and the last estimate; "" for a single one."""
    given = [each for each in visits if each.is_given]
    if len(given) < 2:
        return ""
    first, last, shown = given[0], given[-1], chain.scale.shown
    size = abs(last.prediction - first.prediction)
    direction = "higher" if last.prediction > first.prediction else "lower"
    said = [
        f"The estimate for {name_of(last)} is {shown(size)} {direction} than for {name_of(first)}.",
        _beside_noise(first, last, chain),
    ]
    if not _are_dated(visits):
        said.append("Not every recording has a date, so their order may not be that of time.")
    return " ".join(said)


def _beside_noise(first: Estimate, last: Estimate, chain: ScoreChain) -> str:
    if first.noise is not None and first.noise == last.noise:  # Each choice of tests has its own.
        side = "larger than" if abs(last.prediction - first.prediction) > first.noise else "within"
        return (
            f"That is {side} the model's own noise: without a true change, 95% of such "
            f"differences stay under {chain.scale.shown(first.noise)}."
        )
    if chain.margin is None:
        return "The model's own noise is not known."
    are_apart = first.low > last.high or last.low > first.high
    found = "do not overlap, so it is larger than" if are_apart else "overlap, so it may be only"
    why = "Training had too few repeated recordings to tell that noise more closely."
    if first.noise != last.noise:
        why = "That noise is not known more closely, as not all tests were done both times."
    return f"The two intervals {found} the model's own noise. {why}"


def drawing(visits: Sequence[Estimate], chain: ScoreChain) -> Drawing | None:
    """Each estimate with its interval, on the training subjects' whole range."""
    if len(visits) < 2:
        return None
    places: Any = np.arange(len(visits))
    if _are_dated(visits):
        places = np.array([(each.when - visits[0].when) / YEAR for each in visits])
    values = np.array([(each.prediction, each.low, each.high, each.target) for each in visits])
    across, up = Axis.around(places), Axis.around(values, chain.scale.lowest, chain.scale.highest)
    points = np.column_stack([across(places), 100 - up(values)]).round(1)
    line = " ".join(f"{x},{y}" for x, y, *_ in points if not np.isnan(y))
    ends = name_of(visits[0]), name_of(visits[-1])
    return {"axis": up, "points": points.tolist(), "line": line, "ends": ends}


def _are_dated(visits: Sequence[Estimate]) -> bool:
    return all(pd.notna(each.when) for each in visits)
