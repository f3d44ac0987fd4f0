"""What a cross-validation is asked to do. Whatever cannot work is refused before any training."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import joblib
import numpy as np

from neurodx.classifier.estimator import SubjectClassifier
from neurodx.classifier.profile import Profile
from neurodx.data.checks import check
from neurodx.data.cohort import Cohort
from neurodx.data.long import seen_by
from neurodx.data.marks import recognised
from neurodx.errors import UserError, require_count, require_share
from neurodx.evaluation.fold import Methods
from neurodx.evaluation.splits import TEST, Fold, Split
from neurodx.views.segments import Adaptive, View

LEARNING_SHARES = (0.25, 0.5, 0.75)


@dataclass(frozen=True)
class Plan:
    methods: Methods  # the first is the primary one
    cohort: Cohort
    split: Split
    repeats: int = 1
    seed: int = 0
    permutations: int = 0
    learning_curve: bool | Sequence[float] = False  # or the shares of the training subjects
    searched_on: Sequence[str] = ()  # the marks of subjects that a sweep chose the settings on
    _seen: list[tuple[View, Cohort]] = field(default_factory=list, init=False, repr=False)

    def __post_init__(self) -> None:
        require_count("seed", self.seed, least=0)
        require_count("repeats", self.repeats)
        require_count("permutations", self.permutations, least=0)
        if self.seed + self.repeats >= 2**32:
            raise UserError(f"seed={self.seed} is too large. Keep it under 4 billion.")
        for classifier in self.methods.values():
            classifier.check(self.cohort)
        check(self.cohort)
        for share in self.learning_shares:
            require_share("learning_curve", share)
        if (
            self.permutations or self.learning_curve
        ) and not self.classifier.method().scheme.answers(self.cohort.classes):
            raise UserError(
                "permutations and learning_curve need one answer. Set scheme.multiclass."
            )
        tested = np.any([fold.parts == TEST for fold in self.folds], axis=0)
        if self.searched_on and (known := recognised(self.searched_on, self.cohort)[tested].sum()):
            raise UserError(
                f"These settings were chosen on {known} of this run's test subjects, so "
                "its score would be too high. The sweep's own folder has the honest score and "
                "the model. Use these settings on other people, or sweep with this split."
            )
        for family in self.families:
            self.seen(self.view(family, self.saved))

    @property
    def primary(self) -> str:
        return next(iter(self.methods))

    @property
    def classifier(self) -> SubjectClassifier:
        return self.methods[self.primary]

    @property
    def learning_shares(self) -> Sequence[float]:
        """All the training subjects are a point of the curve anyway."""
        given = LEARNING_SHARES if self.learning_curve is True else self.learning_curve or ()
        return sorted({share for share in np.atleast_1d(given).tolist() if share != 1})

    @cached_property
    def folds(self) -> list[Fold]:
        cohort = self.cohort
        return list(self.split.folds(cohort.labels, self.seed, self.repeats, cohort.groups))

    @cached_property
    def profile(self) -> Profile:
        return Profile.of(self.cohort)

    @cached_property
    def families(self) -> list[Methods]:
        return families(self.methods)

    @property
    def saved(self) -> Fold:
        return next(fold for fold in self.folds if fold.saved)

    def view(self, family: Methods, fold: Fold) -> View:
        method = next(iter(family.values())).method()
        if not isinstance(method.view, Adaptive):
            return method.view
        return method.view_for(self.cohort.take(fold.learners))

    def seen(self, view: View) -> Cohort:
        """The cohort through a view. That looks at one subject at a time, so folds share it."""
        for earlier, seen in self._seen:
            if earlier == view:
                return seen
        # Workers need no reader, and might not be able to import a user's own.
        self._seen.append((view, seen := replace(seen_by(view, self.cohort), reader=None)))
        return seen


def families(methods: Methods) -> list[Methods]:
    """The methods, gathered by the segment models that they can share."""
    found: dict[str | None, dict[str, SubjectClassifier]] = {}
    for name, classifier in methods.items():
        method = classifier.method()
        shared = method.view, method.model, method.scheme, classifier.inner_folds
        found.setdefault(joblib.hash(shared), {})[name] = classifier
    return list(found.values())
