"""What a cross-validation is asked to do. Whatever cannot work is refused before any training."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import joblib
import numpy as np

from neurodx.data.cohort import Cohort
from neurodx.data.joining import by_visit
from neurodx.errors import UserError, require_count, require_share
from neurodx.estimators.base import SubjectEstimator
from neurodx.estimators.cache import cached, is_checked, transformed
from neurodx.estimators.target import Target
from neurodx.estimators.training import Method
from neurodx.evaluation.same_people import recognised
from neurodx.evaluation.splits import Split
from neurodx.splitter import TEST, Fold
from neurodx.views.segments import Adaptive, View

LEARNING_SHARES = (0.25, 0.5, 0.75)
Methods = Mapping[str, SubjectEstimator]


@dataclass
class Plan:
    methods: Methods  # the first is the primary one
    cohort: Cohort
    split: Split
    repeats: int = 1
    seed: int = 0
    permutations: int = 0
    learning_curve: bool | Sequence[float] = False  # or the shares of the training subjects
    searched_on: Sequence[str] = ()  # the fingerprints of those whom a sweep chose the settings on

    def __post_init__(self) -> None:
        require_count("seed", self.seed, least=0)
        require_count("repeats", self.repeats)
        require_count("permutations", self.permutations, least=0)
        if self.seed + self.repeats >= 2**32:
            raise UserError(f"seed={self.seed} is too large. Keep it under 4 billion.")
        if isinstance(self.cohort, Cohort):
            self.cohort = by_visit(self.cohort)
        for name, estimator in self.methods.items():
            if not isinstance(estimator, SubjectEstimator) or estimator.target is not self.target:
                raise UserError(f"'{name}' is another kind of estimator than '{self.primary}'.")
            estimator.check(self.cohort)
        if not is_checked(self.cohort):
            self.cohort = cached(self.target.checked(self.cohort))
        for share in self.learning_shares:
            require_share("learning_curve", share)
        needs_one_answer = self.permutations or self.learning_curve
        if needs_one_answer and not self.estimator.has_one_answer(self.cohort):
            raise UserError(
                "permutations and learning_curve need one answer. Set scheme.multiclass."
            )
        self._refuse_searched_subjects()
        for family in self.families:  # A view may refuse the cohort too.
            transformed(self.view(next(iter(family)), self.saved), self.cases)

    @property
    def primary(self) -> str:
        return next(iter(self.methods))

    @property
    def estimator(self) -> SubjectEstimator:
        return self.methods[self.primary]

    @property
    def target(self) -> Target:
        return self.estimator.target

    @property
    def cases(self) -> Cohort:
        return self.target.cases(self.cohort)

    @property
    def learning_shares(self) -> Sequence[float]:
        """All the training subjects are a point of the curve anyway."""
        given = LEARNING_SHARES if self.learning_curve is True else self.learning_curve or ()
        return sorted({share for share in np.atleast_1d(given).tolist() if share != 1})

    @cached_property
    def strata(self) -> np.ndarray:
        return np.asarray(self.target.strata(self.cohort))

    @cached_property
    def folds(self) -> list[Fold]:
        return list(self.split.folds(self.strata, self.seed, self.repeats, self.cohort.groups))

    @cached_property
    def built(self) -> dict[str, Method]:
        return {name: each.method() for name, each in self.methods.items()}

    @cached_property
    def families(self) -> list[Methods]:
        return families(self.methods)

    @property
    def saved(self) -> Fold:
        return next(fold for fold in self.folds if fold.saved)

    def view(self, name: str, fold: Fold, shuffled: Cohort | None = None) -> View:
        """The one that this method's `fit` will choose, to be computed once for all folds."""
        method = self.built[name]
        if not (isinstance(method.view, Adaptive) or self.cohort.parts):
            return method.view
        people = (self.cohort if shuffled is None else shuffled).take(fold.learners)
        training = self.target.cases(people)
        return method.view_for(training, self.target.strata(training))

    def _refuse_searched_subjects(self) -> None:
        tested = np.any([fold.parts == TEST for fold in self.folds], axis=0)
        if self.searched_on and (known := recognised(self.searched_on, self.cohort)[tested].sum()):
            raise UserError(
                f"These settings were chosen on {known} of this run's test subjects, so "
                "its score would be too high. The sweep's own folder has the honest score and "
                "the model. Use these settings on other people, or sweep with this split."
            )


def families(methods: Methods) -> list[Methods]:
    """The methods, gathered by the trained models that they can share."""
    found: dict[tuple[type, str | None], dict[str, SubjectEstimator]] = {}
    for name, each in methods.items():
        shared = joblib.hash((*each.method().shared, each.inner_folds))
        found.setdefault((type(each), shared), {})[name] = each
    return list(found.values())
