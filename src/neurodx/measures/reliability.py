"""Which measures give the same value again."""

import re
from typing import NamedTuple

import numpy as np
import pandas as pd

from neurodx.measures.part import Finding, Part
from neurodx.measures.settings import Settings
from neurodx.stats.agreement import agreement
from neurodx.stats.differences import FEWEST_PEOPLE, mean_of
from neurodx.text.wording import counted

RECORDINGS, DAYS, VISITS = "recordings", "days", "visits"
ENOUGH_PEOPLE = 10  # with a retest, even among many more whose visits lie far apart
CELLS_AT_ONCE = 1 << 18
EARLIER = re.compile(r"test|pre|before|base|first|screen", re.IGNORECASE)  # than retest or post
COLUMNS = ["measure", "icc", "low", "high", "sem", "mdc", "learning", "learning_low"]
COLUMNS += ["learning_high", "learning_p", "learning_p_corrected", "people", "over", "unit"]


class Repeats(NamedTuple):
    """The values that were measured again."""

    over: str  # RECORDINGS, DAYS or VISITS
    values: np.ndarray  # measure × value
    owners: np.ndarray
    occasions: np.ndarray  # from 0
    days: np.ndarray  # since the owner's first recording

    @property
    def people(self) -> np.ndarray:
        return np.unique(self.owners)

    def grid(self, measures: np.ndarray | list[int]) -> np.ndarray:
        """Measure × person × occasion."""
        people, rows = np.unique(self.owners, return_inverse=True)
        grid = np.full((len(measures), len(people), self.occasions.max() + 1), np.nan)
        grid[:, rows, self.occasions] = self.values[measures]
        return grid


def reliability(part: Part, settings: Settings) -> Finding:
    repeats = repeats_of(part, settings.retest_days)
    if repeats is None:
        return Finding({}, [])
    tables = {"reliability": _table(part, repeats, slice(None))}
    labels = part.labels[repeats.people]
    large = [name for name in part.classes if np.sum(labels == name) >= FEWEST_PEOPLE]
    if len(set(labels)) > 1 and large:
        by_class = [_table(part, repeats, labels == name).assign(label=name) for name in large]
        tables["reliability_by_class"] = pd.concat(by_class)
    return Finding(tables, [_basis(part, repeats, settings.retest_days)])


def repeats_of(part: Part, retest_days: float) -> Repeats | None:
    """The best retest that enough people have: on near days, else on one day, else far apart.

    Only each person's first retest is used, so that neither disease nor practice blurs it.
    """
    owners, visits = part.recordings.owners, part.visits
    if not len(visits.owners):
        kinds = [_of_undated(part)]
    else:
        days = (365.25 * visits.years).round()
        kinds = [
            _first_run(DAYS, visits.values, visits.owners, days, retest_days),
            _first_run(RECORDINGS, part.values, owners, part.days, 0),
            _first_run(VISITS, visits.values, visits.owners, days, np.inf),
        ]
    most = max(len(each.people) for each in kinds)
    enough = np.clip(most / 2, FEWEST_PEOPLE, ENOUGH_PEOPLE)
    return next((each for each in kinds if len(each.people) >= enough), None)


def _first_run(
    over: str, values: np.ndarray, owners: np.ndarray, days: np.ndarray, reach: float
) -> Repeats:
    """Each person's values from the first that has another within `reach` days, and so far on."""
    times = pd.Series(days)
    is_followed = times.groupby(owners).shift(-1) - times <= reach
    since = times - times.where(is_followed).groupby(owners).transform("min")
    kept = since.between(0, reach).to_numpy()
    return Repeats(over, values[:, kept], owners[kept], _places(owners[kept]), days[kept])


def _of_undated(part: Part) -> Repeats:
    """Where someone has every name, the names are the occasions, and others have skipped some."""
    owners, names = part.recordings.owners, part.recordings.names
    counts = np.bincount(owners)
    kept, occasions = counts[owners] > 1, _places(owners)
    fullest = sorted(names[owners == counts.argmax()], key=lambda name: not EARLIER.match(name))
    if set(names[kept]) <= set(fullest):
        occasions = pd.Index(fullest).get_indexer(names)
    return Repeats(RECORDINGS, part.values[:, kept], owners[kept], occasions[kept], part.days[kept])


def _places(owners: np.ndarray) -> np.ndarray:
    return np.arange(len(owners)) - owners.searchsorted(owners)


def _table(part: Part, repeats: Repeats, who: np.ndarray | slice) -> pd.DataFrame:
    occasions, measures = repeats.occasions.max() + 1, len(part.features)
    cells = measures * occasions * (len(repeats.people) + occasions)
    found = []
    for some in np.array_split(np.arange(measures), min(cells // CELLS_AT_ONCE + 1, measures)):
        grid = repeats.grid(some)[:, who]
        fit, learning = agreement(grid), mean_of(grid[..., 1] - grid[..., 0])
        numbers = np.array([*fit.icc, fit.sem, fit.mdc, *learning.interval(), learning.p_value])
        found.append([*np.where(fit.people >= FEWEST_PEOPLE, numbers, np.nan), fit.people])
    *rows, people = np.hstack(found)
    columns = dict(zip(COLUMNS[1:], rows, strict=False))
    return part.rows(**columns, people=people.astype(int), over=repeats.over)


def _basis(part: Part, repeats: Repeats, retest_days: float) -> str:
    if np.isnan(repeats.days).all():
        return (
            "Recordings have no dates, and are taken as retests in the order of their names. "
            "If they lie months apart, set data.when."
        )
    gap = np.median(np.diff(repeats.days)[repeats.occasions[1:] > 0])
    apart = f"typically {counted(round(gap), 'day')} apart"
    if repeats.over == VISITS:
        return (
            f"The visits, {apart}, lie too far apart to be a retest. Real change counts as error, "
            "so the ICC is too low, and the SEM and MDC too high."
        )
    basis = "Reliability is between the recordings of one day."
    if repeats.over == DAYS:
        basis = f"Reliability is between the means of days, {apart}."
    if (part.days > retest_days).any():
        basis += (
            f" Visits over {retest_days:g} days apart are too far apart to be a retest, so only "
            "each person's first retest is used."
        )
    return basis
