"""The input check: what is implausible counts as missing, and no answer may rest on what is.

An answer rests on some channels if it would change, were they typical of one stratum or another.
What is only unusual stays, for it may be grave illness. An answer that rests on it is in doubt.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from itertools import combinations
from typing import Self

import numpy as np

from neurodx.data.cohort import Cohort
from neurodx.data.long import transformed_by
from neurodx.estimators.checks.limits import FACTOR, Limits
from neurodx.estimators.checks.profile import Profile, as_channels
from neurodx.estimators.checks.sifting import sifted, spliced, suspects
from neurodx.estimators.target import Chain
from neurodx.stats.summaries import median
from neurodx.text.wording import counted, listed
from neurodx.views.segments import View
from neurodx.views.statistics.readable import FEWEST_FOR_SERIES

DIFFERENT, CONTRARY = 1, 2  # as `Chain.distance` has them
ENOUGH = 64  # segments of a stratum, to tell what is typical


@dataclass(frozen=True)
class InputCheck:
    limits: Limits
    channels: tuple[str, ...]
    typical: np.ndarray  # for each stratum, a segment as the model sees it
    sets_aside: bool = True  # or else what is implausible stays too, and is a doubt

    @classmethod
    def around(cls, cohort: Cohort, profile: Profile, shown: Cohort) -> Self:
        strata = profile.strata[shown.owners]
        members = (np.flatnonzero(strata == name) for name in sorted(set(strata)))
        typical = [median(shown.values[rows[:: len(rows) // ENOUGH or 1]].T).T for rows in members]
        limits = Limits.of(profile.take(profile.measured))
        return cls(limits, as_channels(cohort).features, np.array(typical))

    def screened(
        self, cohort: Cohort, profile: Profile, view: View, shown: Cohort, chain: Chain
    ) -> tuple[Cohort, list[str]]:
        """What the model is to see in place of `shown`; and why each gets no answer, or ""."""
        objections = np.full(len(cohort), "", dtype=object)
        scant = (profile.counts < self._fewest) | ~profile.measured
        if (chosen := scant | (suspects(self.limits, profile) & self.sets_aside)).any():
            people = cohort.take(chosen)
            # A long recording is read whole only for the view.
            anew = transformed_by(lambda each: view(sifted(self.limits, each)[0]), people)
            objections[chosen] = list(self._objections(sifted(self.limits, people)[0], anew, chain))
            shown = spliced(shown, chosen, anew)
        return shown, objections.tolist()

    def remarks(
        self,
        cohort: Cohort,
        profile: Profile,
        shown: Cohort,
        chain: Chain,
        shifted: np.ndarray,
        cited: np.ndarray,
    ) -> Iterator[tuple[list[str], list[str]]]:
        """For each subject, sentences on what was set aside, and clauses on why to doubt the rest.

        Another unit can pass for illness in one person, and shows in the batch as `shifted`.
        """
        gaps = np.where(profile.gaps > self.limits.gaps, profile.gaps, 0)
        notes = {"Missing: {}.": gaps}
        kept = {}
        if (chosen := suspects(self.limits, profile)).any():
            rest, causes = sifted(self.limits, cohort.take(chosen))
            for cause, shares in causes.items():
                of_all = np.zeros_like(profile.gaps)
                of_all[chosen] = shares
                if self.sets_aside:
                    notes[f"Set aside as {cause}: {{}}."] = of_all
                else:
                    kept[f"values of {{}} seem {cause}"] = of_all > 0
            profile = Profile.of(spliced(cohort, chosen, rest))
        unusual = np.any(self.limits.passed(profile)[0], axis=1)
        batch = np.zeros_like(unusual) if cohort.waveform else shifted & ~unusual
        amiss = {
            **kept,
            "{} is missing": profile.gaps if self.sets_aside else gaps,
            "{} lies far outside all training subjects": unusual,
            "this batch as a whole is unlike the training cohort in {}": batch,
        }
        weights = np.max(list(amiss.values()), axis=0)
        rests = (cited & batch).any(axis=1) | (self._reliance(shown, weights, chain) >= DIFFERENT)
        if not shown.channels:  # Of a series that no view has measured, no one value is typical.
            rests |= (weights > 0.5).any(axis=1) & (profile.known.max(axis=1) >= FEWEST_FOR_SERIES)
        for at, count in enumerate(profile.counts):
            doubts = self._worded(amiss, at) if rests[at] else []
            if count < max(self.limits.short, cohort.counts[at]) * 2 / 3:
                doubts.append(f"it rests on only {counted(count, cohort.segment)}")
            yield self._worded(notes, at), doubts

    @property
    def _fewest(self) -> int:
        return int(np.ceil(self.limits.short / FACTOR))

    def _objections(self, rest: Cohort, shown: Cohort, chain: Chain) -> Iterator[str]:
        profile = Profile.of(rest)
        lost = profile.gaps > (1 + self.limits.gaps) / 2  # half of the least that training had
        rests = (lost.mean(axis=1) > 0.5) | (self._reliance(shown, lost, chain) >= CONTRARY)
        for at, (count, measured) in enumerate(zip(rest.counts, profile.measured, strict=True)):
            if not measured:
                yield f"No {rest.segment} was found, or none has any usable value."
            elif count < self._fewest:
                yield f"Too few {rest.segment}s: {count}, where the model needs {self._fewest}."
            elif rests[at]:
                yield f"No answer can be given without {self._named(lost[at])}."
            else:
                yield ""

    def _reliance(self, shown: Cohort, weights: np.ndarray, chain: Chain) -> np.ndarray:
        """How far each answer can move, as each channel goes by its weight to a stratum's own."""
        found, asked = np.zeros(len(shown)), weights.max(axis=1) > 0
        if not asked.any():
            return found
        people, weights = shown.take(asked), weights[asked]
        places = {name: at for at, name in enumerate(self.channels)}

        @cache
        def weight(channels: tuple[str, ...]) -> np.ndarray:
            sources = [places[name] for name in channels if name in places]
            return weights[:, sources or slice(None)].max(axis=1)

        columns = range(len(people.features))
        moved = np.array([weight(people.feature(column).channels) for column in columns]).T
        moved = np.expand_dims(moved[people.owners], tuple(range(2, people.values.ndim)))
        versions = [people.values]
        for typical in self.typical:
            own = np.where(np.isnan(people.values) & (moved > 0), typical, people.values)
            versions.append(np.where(moved > 0, own + moved * (typical - own), own))
        nobody = np.zeros(len(people), dtype=bool)
        answers = [chain.predict(replace(people, values=each), nobody) for each in versions]
        found[asked] = np.max([chain.distance(*pair) for pair in combinations(answers, 2)], axis=0)
        return found

    def _worded(self, shares: dict[str, np.ndarray], subject: int) -> list[str]:
        found = ((text, each[subject]) for text, each in shares.items())
        return [text.format(self._named(own)) for text, own in found if own.any()]

    def _named(self, shares: np.ndarray) -> str:
        """The channels that have a share, the largest first."""
        order = np.argsort(1 - shares, kind="stable")[: np.count_nonzero(shares)]
        return listed(_part_of(self.channels[at], shares[at]) for at in order)


def _part_of(name: str, share: float) -> str:
    return name if share == 1 else f"{np.clip(share, 0.01, 0.99):.0%} of {name}"
