"""Any scikit-learn classifier as a classifier of a cohort's segments."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.utils.validation import has_fit_parameter

from neurodx.data.cohort import Cohort
from neurodx.models.predictions import SegmentPredictions
from neurodx.models.protocols import (
    Dataset,
    Network,
    PartlyReadable,
    Sampled,
    Uncertain,
    has_probabilities,
)
from neurodx.splitter import inner_groups
from neurodx.stats.summaries import median


@dataclass(eq=False)
class SegmentModel:
    """An estimator of segments, which gets them with their gaps filled."""

    estimator: Any
    medians: np.ndarray = field(default_factory=lambda: np.zeros(0))  # of each column, in training

    def inputs(self, cohort: Cohort) -> np.ndarray:
        gaps = np.isnan(cohort.values)
        return np.where(gaps, self.medians, cohort.values) if gaps.any() else cohort.values

    def learn_gaps(self, training: Cohort) -> None:
        values = training.values
        by_feature = np.moveaxis(values, 1, 0).reshape(values.shape[1], -1)
        self.medians = np.nan_to_num(median(by_feature)).reshape(1, -1, *[1] * (values.ndim - 2))


class SegmentClassifier(SegmentModel):
    """It learns each subject's class from its segments."""

    def predict(self, cohort: Cohort) -> SegmentPredictions:
        model, X, counts = self.estimator, self.inputs(cohort), cohort.counts
        if isinstance(model, Network):
            passes, plain = model.predict_passes_and_plain(X)
            off = SegmentPredictions.of_one_pass(counts, plain)
            return SegmentPredictions.of_passes(counts, passes, without_dropout=off)
        if isinstance(model, PartlyReadable):
            passes, shares = model.predict_passes_and_unreadable(X, cohort.starts)
            return SegmentPredictions.of_passes(counts, passes, unreadable=shares)
        if isinstance(model, Sampled):
            return SegmentPredictions.of_passes(counts, model.predict_passes(X))
        votes = model.predict(X)
        if not has_probabilities(model):
            unmeasured = np.full(len(votes), np.nan)
            one_hot = np.eye(len(model.classes_))[votes]
            return SegmentPredictions(counts, one_hot, votes, unmeasured, unmeasured)
        probabilities = model.predict_proba(X)
        if isinstance(model, Uncertain):
            return SegmentPredictions(counts, probabilities, votes, *model.predict_uncertainty(X))
        return SegmentPredictions.of_one_pass(counts, probabilities, votes)


# What to fit, on whom, and each subject's class number, or -1 to leave that subject out.
Fit = tuple[SegmentClassifier, Cohort, np.ndarray]


def fit_all(fits: Iterable[Fit]) -> None:
    """Fit each in place. Networks train side by side, which is what fills a GPU."""
    networks: list[Any] = []
    datasets: list[Dataset] = []
    for classifier, everyone, targets in fits:
        cohort, targets = everyone.take(targets >= 0), targets[targets >= 0]
        classifier.learn_gaps(cohort)
        model, X, owners = classifier.estimator, classifier.inputs(cohort), cohort.owners
        groups = inner_groups(targets, cohort.groups)
        clusters = None if groups is None else groups[owners]
        if isinstance(model, Network):
            networks.append(model)
            datasets.append((X, targets[owners], owners, clusters))
        else:
            offered = {"groups": owners, "clusters": clusters, "blocks": cohort.blocks}
            taken = {name: each for name, each in offered.items() if has_fit_parameter(model, name)}
            model.fit(X, targets[owners], **taken)
    if networks:
        networks[0].fit_together(networks, datasets)


def seed_keys(estimator: Any) -> list[str]:
    return [key for key in estimator.get_params() if key.endswith("random_state")]


def seeded(estimator: Any, seed: int) -> Any:
    return clone(estimator).set_params(**dict.fromkeys(seed_keys(estimator), seed))
