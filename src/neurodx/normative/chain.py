"""Fitted norms, from a view's columns on. Each person is set against controls known as they are."""

from dataclasses import dataclass
from itertools import product
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from neurodx.data.cohort import Cohort
from neurodx.errors import UserError
from neurodx.evaluation.tables.covariates import age_and_sex
from neurodx.models.norms import LARGEST, LEAST_FREEDOM, Controls, Norms
from neurodx.stats.intervals import are_sites

CURVED_FROM = 20  # controls, for the square of age


class Deviations(NamedTuple):
    """For each subject. All numbers are NaN where the answer is withheld."""

    values: np.ndarray
    p_values: np.ndarray
    by_pattern: np.ndarray
    z: np.ndarray  # subject × measure, as are the next three
    measured: np.ndarray
    expected: np.ndarray
    spreads: np.ndarray
    references: np.ndarray  # the position of each one's `Peers` in the chain


class People(NamedTuple):
    age: np.ndarray  # NaN where it is not known
    sex: np.ndarray  # "" where it is not

    @classmethod
    def of(cls, cohort: Cohort) -> Self:
        return cls(*age_and_sex(cohort))

    def take(self, chosen: np.ndarray) -> Self:
        return type(self)(self.age[chosen], self.sex[chosen])


@dataclass(frozen=True)
class Adjustment:
    """What norms allow for, and the controls' range in it."""

    ages: tuple[float, float, float, float] | None  # mean, SD, lowest and highest
    sexes: tuple[str, ...] | None
    curved: bool

    @classmethod
    def of(cls, controls: People, by_age: bool, by_sex: bool) -> Self:
        known = controls.age[~np.isnan(controls.age)]
        ages = None
        if by_age and len(known) and np.ptp(known) > 0:
            ages = known.mean(), known.std(), known.min(), known.max()
        sizes = pd.Series(controls.sex[controls.sex != ""]).value_counts()
        sexes = tuple(sorted(sizes.index[sizes > 1])) if by_sex else ()
        return cls(ages, sexes or None, len(known) >= CURVED_FROM and len(set(known)) > 2)

    @property
    def names(self) -> list[str]:
        return [name for name, each in (("age", self.ages), ("sex", self.sexes)) if each]

    def applies(self, people: People) -> np.ndarray:
        has_age = ~np.isnan(people.age) | (self.ages is None)
        return has_age if self.sexes is None else has_age & np.isin(people.sex, self.sexes)

    def design(self, people: People) -> tuple[np.ndarray, np.ndarray]:
        """Person × term, and the standardised age."""
        age = np.zeros(len(people.age))
        terms = [age + 1, *(people.sex == each for each in (self.sexes or ())[1:])]
        if self.ages is not None:
            age = (people.age - self.ages[0]) / self.ages[1]
            terms += [age, age**2] if self.curved else [age]
        return np.column_stack(terms), age


@dataclass(frozen=True)
class Peers:
    """The controls under one adjustment, by all their recordings or by their first."""

    adjustment: Adjustment
    rows: int  # that a person needs, to be as steadily measured
    norms: Norms
    controls: Controls


@dataclass(frozen=True)
class NormChain:
    control: str  # their label, or ""
    peers: tuple[Peers, ...]  # a person gets the first that fit them; the last fit everyone
    features: tuple[str, ...]
    plain: int  # so many of them, from the first, are in the table of answers

    @classmethod
    def of(cls, controls: Cohort, control: str, adjust: bool) -> Self:
        people, families = People.of(controls), _families(controls)
        choices = product((True, False) if adjust else (False,), repeat=2)
        adjustments = dict.fromkeys(Adjustment.of(people, *each) for each in choices)
        peers = []
        for adjustment, (rows, values) in product(adjustments, _versions(controls).items()):
            who = adjustment.applies(people)
            design, age = adjustment.design(people.take(who))
            if who.mean() >= 0.5 and who.sum() >= design.shape[1] + LEAST_FREEDOM:
                norms, z = Norms.of(values[who], design, age)
                peers.append(Peers(adjustment, rows, norms, Controls.of(z, design, families[who])))
        if not peers:
            raise UserError(
                f"A fold has only {len(controls)} controls. Raise split.k, or add some."
            )
        plain = controls.blocks[0].size if controls.blocks else len(controls.features)
        return cls(control, tuple(peers), controls.features, plain)

    @property
    def controls(self) -> int:
        """Behind the norms of a person whose age and sex are known."""
        return len(self.peers[0].controls)

    @property
    def adjusted_for(self) -> list[str]:
        return self.peers[0].adjustment.names

    def held_out(self, controls: Cohort) -> np.ndarray:
        """The deviation of each of its own controls from the others."""
        people, found = People.of(controls), np.full(len(controls), np.nan)
        for peers in reversed(self.peers):
            who = peers.adjustment.applies(people)
            z = Norms.of(
                _versions(controls)[peers.rows][who], *peers.adjustment.design(people.take(who))
            )[1]
            fits = controls.counts >= peers.rows
            found[who & fits] = peers.controls.held_out(z)[fits[who]]
        return found

    @np.errstate(all="ignore")
    def predict(self, cohort: Cohort, refused: np.ndarray | None = None) -> Deviations:
        people, measured = People.of(cohort), _means(cohort)
        fits = [e.adjustment.applies(people) & (cohort.counts >= e.rows) for e in self.peers]
        references = np.argmax(fits, axis=0)
        expected, spreads, z = np.full((3, *measured.shape), np.nan)
        found = np.full((3, len(cohort)), np.nan)
        for at, peers in enumerate(self.peers):
            who = references == at if refused is None else (references == at) & ~refused
            if who.any():
                design = peers.adjustment.design(people.take(who))
                expected[who], spreads[who] = peers.norms.expected(*design)
                z[who] = ((measured[who] - expected[who]) / spreads[who]).clip(-LARGEST, LARGEST)
                found[:, who] = peers.controls.deviation(z[who])
        values, p_values, by_pattern = found
        return Deviations(
            values, p_values, by_pattern == 1, z, measured, expected, spreads, references
        )

    def distance(self, first: Deviations, second: Deviations) -> np.ndarray:
        """In SDs of the controls' deviations."""
        return np.nan_to_num(np.abs(first.values - second.values))

    def answering(self) -> Self:
        return self


def _versions(controls: Cohort) -> dict[int, np.ndarray]:
    """Their measures, by the rows that a person needs to be set against these."""
    versions = {int(np.median(controls.counts)): _means(controls)}
    versions.setdefault(1, controls.values[controls.starts])
    return versions


def _means(cohort: Cohort) -> np.ndarray:
    """Subject × measure, over the rows that have it."""
    sums = np.add.reduceat(np.nan_to_num(cohort.values), cohort.starts)
    counts = np.add.reduceat(~np.isnan(cohort.values), cohort.starts, dtype=float)
    return sums / np.where(counts > 0, counts, np.nan)


def _families(controls: Cohort) -> np.ndarray:
    if controls.groups is None or are_sites(controls.groups):
        return np.arange(len(controls))
    return controls.groups
