"""Methods that share a model, fitted and tested on one fold. It touches no disk."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TypedDict

import numpy as np
import pandas as pd

from neurodx.data.cohort import Cohort
from neurodx.estimators.base import Fitting, SubjectEstimator
from neurodx.estimators.cache import part, profile_of, transformed
from neurodx.estimators.target import HeldOut, Rows, Test
from neurodx.estimators.training import fitting
from neurodx.evaluation.folds import modalities
from neurodx.evaluation.folds.plan import Methods
from neurodx.evaluation.splits import Split
from neurodx.splitter import TEST, VALIDATION, Fold


@dataclass(frozen=True)
class FoldJob:
    methods: Methods
    split: Split
    fold: Fold
    primary: str | None = None  # the method that a run keeps; None asks for answers alone
    shuffle: Sequence[int] | None = None  # for a permutation test, the seed that deals the truth
    clusters: np.ndarray | None = None  # of features, whose importance is wanted

    @property
    def first(self) -> SubjectEstimator:
        return next(iter(self.methods.values()))


class Outcome(TypedDict):
    answers: list[HeldOut]
    tables: list[tuple[str, Rows]]
    passes: dict[str, np.ndarray]  # the primary method's, by "task/part"
    estimator: SubjectEstimator | None  # the primary one, if this is the fold to save


def run_folds(jobs: Sequence[FoldJob], cohort: Cohort) -> list[Outcome]:
    """Several at once fill a GPU. The cohort is cached."""
    folds = [_Fold(job, cohort) for job in jobs]
    type(jobs[0].first).fit_together([each.fitting for each in folds])
    with fitting():
        # Each is dropped once tested, for its passes are large.
        return [folds.pop(0).outcome() for _ in jobs]


class _Fold:
    def __init__(self, job: FoldJob, whole: Cohort) -> None:
        self.job, fold, like = job, job.fold, None
        if job.shuffle is not None:
            like = job.first.target.permuted(whole, np.random.default_rng(job.shuffle))
        self.methods = {
            name: method.cloned(random_state=fold.seed) for name, method in job.methods.items()
        }
        self.training = part(whole, fold.learners, like)
        self.test = part(whole, fold.parts == TEST, like)
        self.aside = fold.parts[fold.learners] == VALIDATION

    @property
    def fitting(self) -> Fitting:
        is_told = self.aside.any() or self.job.first.validation
        return Fitting(list(self.methods.values()), self.training, self.aside if is_told else None)

    def outcome(self) -> Outcome:
        job, outcome = self.job, Outcome(answers=[], tables=[], passes={}, estimator=None)
        for name, fitted in self.methods.items():
            test, target = self._test(name, fitted), fitted.target
            tested = target.tested(test)
            outcome["answers"] += tested.answers
            outcome["tables"] += tested.tables
            outcome["passes"] |= tested.passes
            anyone_answered = test.predicted and not test.predicted.refused.all()
            if test.primary and job.clusters is not None and anyone_answered:
                for rows in self._importance(fitted, test, job.clusters):
                    outcome["tables"].append(("importance", {"method": name} | rows))
            if test.primary and test.predicted and fitted.members_:
                outcome["answers"] += modalities.trials(fitted, test)
            if job.primary is not None and job.fold.number == 0 and fitted.members_:
                people = self.training if len(self.training) else self.test
                outcome["tables"] += modalities.rules(fitted, test, people)
            if test.primary and job.fold.saved:
                outcome["estimator"] = fitted
        return outcome

    def _importance(self, fitted: SubjectEstimator, test: Test, clusters: np.ndarray) -> list[Rows]:
        if fitted.members_:
            return list(modalities.importance(fitted, test, self.training))
        return [fitted.target.importance(test, self._train(fitted), clusters)]

    def _test(self, name: str, fitted: SubjectEstimator) -> Test:
        job, cases = self.job, fitted.target.cases(self.test)
        shown = transformed(fitted.view_, cases)
        test = Test(
            name,
            fitted.chain_,
            job.fold,
            cases,
            shown,
            predicted=None,
            workings=job.primary is not None and not fitted.members_,
            first=name == next(iter(self.methods)),
            primary=name == job.primary,
        )
        if not len(self.test):
            return test
        answering = job.split.as_tested(fitted, partial(self._train, fitted), shown)
        predicted = answering.predict(self.test, as_frame=False)
        return replace(test, transformed=predicted.transformed, predicted=predicted)

    def _train(self, fitted: SubjectEstimator) -> Cohort:
        """Those whom the model learned from, as it saw them."""
        cases = fitted.target.cases(self.training)
        aside = pd.Index(cases.subjects).isin(self.training.subjects[self.aside])
        return transformed(fitted.view_, cases).take(~aside & profile_of(cases).measured)
