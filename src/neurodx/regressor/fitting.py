"""The models of one training set. Nothing here ever sees a test subject.

Intervals must come from people whom the model did not learn from: the validation subjects or,
where there are none, the training subjects, each estimated by an out-of-fold model.
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from neurodx.data.cohort import Cohort
from neurodx.errors import UserError
from neurodx.estimators.training import Training
from neurodx.models.protocols import Dataset, Network, Pooling
from neurodx.models.segments import seeded
from neurodx.regressor.chain import Outputs, SegmentRegressor
from neurodx.splitter import dealt_by_score

Fit = tuple[SegmentRegressor, Cohort]


def scores_of(cases: Cohort) -> np.ndarray:
    assert cases.recordings is not None and cases.recordings.scores is not None
    return cases.recordings.scores


def person_weights(cases: Cohort) -> np.ndarray:
    """Each person's cases weigh 1 together."""
    people = pd.factorize(cases.subjects)[0]
    return 1 / np.bincount(people)[people]


class ScoreModels:
    """A model, and what tells its errors. Several methods may share them."""

    def __init__(self, model: Any, training: Training, inner_folds: int, seed: int) -> None:
        # A view may forget the recordings, and with them the scores.
        own = training.cohort.recordings
        assert own is not None
        counts = training.transformed.counts
        shown = replace(training.transformed, recordings=own._replace(counts=counts))
        self.train, self.validation = shown.take(training.learners), shown.take(training.validators)
        if len(set(self.train.subjects)) < 2:
            raise UserError(
                "Nothing was measured in the training subjects. Check their recordings."
            )
        self.model = SegmentRegressor(seeded(model, seed))
        self.inner_folds, self.seed = inner_folds, seed
        self._out_of_fold: list[tuple[SegmentRegressor, np.ndarray]] = []

    @property
    def calibration(self) -> Cohort:
        return self.validation if len(self.validation) else self.train

    def fits(self, calibrated: bool) -> Iterator[Fit]:
        yield self.model, self.train
        has_own = isinstance(self.model.estimator, Pooling)
        if calibrated and not has_own and not len(self.validation):
            random, units = np.random.default_rng(self.seed), _never_parted(self.train)
            for out in dealt_by_score(scores_of(self.train), units, self.inner_folds, random):
                self._out_of_fold.append((SegmentRegressor(clone(self.model.estimator)), out))
                yield self._out_of_fold[-1][0], self.train.take(~out)

    @cached_property
    def unseen(self) -> Outputs:
        """For each calibration case, from a model that never saw its person."""
        if len(self.validation):
            return self.model.predict(self.validation)
        if isinstance(self.model.estimator, Pooling):
            return Outputs(self.model.estimator.out_of_fold_estimates())
        means, plain = np.empty((2, len(self.train)))
        for model, out in self._out_of_fold:
            outputs = model.predict(self.train.take(out))
            means[out], plain[out] = outputs.means, outputs.under(dropout=False).means
        return Outputs(means, plain=plain)


def fit_all(fits: Iterable[Fit]) -> None:
    """Fit each in place. Networks train side by side, which is what fills a GPU."""
    networks: list[Any] = []
    datasets: list[Dataset] = []
    for regressor, cases in fits:
        regressor.learn_gaps(cases)
        model, X, owners = regressor.estimator, regressor.inputs(cases), cases.owners
        y, people = scores_of(cases)[owners], pd.factorize(cases.subjects)[0][owners]
        clusters = None if cases.groups is None else _never_parted(cases)[owners]
        if isinstance(model, Network):
            networks.append(model)
            datasets.append((X, y, people, clusters))
            continue
        offered = {"groups": people, "clusters": clusters, "recordings": owners}
        offered |= {"blocks": cases.blocks}
        taken = {name: each for name, each in offered.items() if has_fit_parameter(model, name)}
        if weighed_by := _weights_keyword(model):
            weights = (person_weights(cases) / cases.counts)[owners]
            taken[weighed_by] = weights / weights.mean()
        model.fit(X, y, **taken)
    if networks:
        networks[0].fit_together(networks, datasets)


def _never_parted(cases: Cohort) -> np.ndarray:
    """A number for each case's group or, where there is only one, for its person."""
    is_grouped = cases.groups is not None and len(set(cases.groups)) > 1
    return pd.factorize(cases.groups if is_grouped else cases.subjects)[0]


def _weights_keyword(model: Any) -> str | None:
    if isinstance(model, Pipeline):
        name, last = model.steps[-1]
        return (inner := _weights_keyword(last)) and f"{name}__{inner}"
    return "sample_weight" if has_fit_parameter(model, "sample_weight") else None
