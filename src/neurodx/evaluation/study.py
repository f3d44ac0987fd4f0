"""A study: what a run is asked to find out, with no trace of the config that it came from."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from neurodx.data.cohort import Cohort
from neurodx.data.reader import Reader
from neurodx.diagnosis.method import Family
from neurodx.diagnosis.scheme import REST, Scheme, Task, answering
from neurodx.errors import UserError, require_count, require_share, suggest
from neurodx.evaluation.splits import FINAL, TEST, Fold, Split


@dataclass(frozen=True)
class Study:
    reader: Reader
    cohort: Cohort
    families: tuple[Family, ...]  # the first method of the first is the primary one
    scheme: Scheme
    split: Split
    seed: int = 0
    repeats: int = 1
    inner_folds: int = 5
    coverage: float | None = 0.9
    permutations: int = 0
    searched_on: Sequence[str] = ()  # the marks of subjects that a sweep chose the settings on
    tuned: dict[tuple[int, int], Family] = field(default_factory=dict)  # by repeat and fold

    def __post_init__(self) -> None:
        """Whatever cannot work is refused here, before any training."""
        require_count("seed", self.seed, least=0)
        require_count("repeats", self.repeats)
        require_count("inner_folds", self.inner_folds, least=2)
        require_count("permutations", self.permutations, least=0)
        if self.seed + self.repeats >= 2**32:
            raise UserError(f"seed={self.seed} is too large. Keep it under 4 billion.")
        if self.coverage is not None:
            require_share("coverage", self.coverage)
        if self.permutations and not self.scheme.multiclass:
            raise UserError("A permutation test needs a multiclass answer. Set scheme.multiclass.")
        for family in self.families:
            for name in set(family.class_weights) - {*self.cohort.classes, REST}:
                hint = suggest(name, self.cohort.classes)
                raise UserError(f"model.class_weight: there is no class '{name}'. {hint}")
            if hasattr(family.view, "check"):
                family.view.check(self.cohort)
        if self.searched_on:
            tested = np.any([fold.parts == TEST for fold in self.folds], axis=0)
            if known := set(self.searched_on) & set(self.cohort.take(tested).marks()):
                raise UserError(
                    f"These settings were chosen on {len(known)} of this run's test subjects, so "
                    "its score would be too high. The sweep's own folder has the honest score and "
                    "the model. Use these settings on other people, or sweep with this split."
                )
        _ = self.tasks, self.folds, self.seen

    @property
    def primary(self) -> str:
        return self.families[0].methods[0].name

    @cached_property
    def tasks(self) -> list[Task]:
        return self.scheme.tasks(self.cohort.classes)

    @cached_property
    def folds(self) -> list[Fold]:
        return list(self.split.folds(self.cohort.labels, self.seed, self.repeats))

    @cached_property
    def seen(self) -> list[Cohort]:
        """The cohort through each family's view. Views learn nothing, so once serves all folds."""
        seen: list[Cohort] = []
        views = [family.view for family in self.families]
        for number, view in enumerate(views):
            first = views.index(view)
            seen.append(view(self.cohort) if first == number else seen[first])
        return seen

    def shuffled(self, number: int) -> tuple[Family, list[Task], list[Fold]]:
        """The primary method's first repeat, with the labels dealt anew among the subjects."""
        labels = np.random.default_rng([self.seed, number]).permutation(self.cohort.labels)
        folds = self.split.folds(labels, self.seed, 1)
        return (
            replace(self.families[0], methods=self.families[0].methods[:1]),
            answering(self.tasks),
            [replace(fold, saved=False) for fold in folds if fold.repeat != FINAL],
        )
