"""Any scikit-learn classifier as a judge of segments, and the judgement that it gives."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.special import entr
from sklearn.base import clone
from sklearn.utils.validation import has_fit_parameter

from neurodx.data.cohort import Cohort

ABSTAINED = -1


@dataclass(frozen=True)
class Judgement:
    """What a model makes of each segment. Uncertainty is in bits, and NaN where unmeasured."""

    counts: np.ndarray  # segments per subject
    probabilities: np.ndarray  # segment × class
    votes: np.ndarray  # a class number per segment, or ABSTAINED
    data_uncertainty: np.ndarray  # what the segment leaves open: the mean entropy of the passes
    model_uncertainty: np.ndarray  # what the model does not know: how far its passes disagree
    passes: np.ndarray | None = None  # pass × segment × class
    without_dropout: "Judgement | None" = None

    @classmethod
    def of_passes(cls, counts: np.ndarray, passes: np.ndarray, **rest: Any) -> Self:
        mean = passes.mean(axis=0, dtype=np.float64)
        data = sum((entropy(each) for each in passes), np.zeros(len(mean))) / len(passes)
        model = np.maximum(entropy(mean) - data, 0)
        return cls(counts, mean, mean.argmax(axis=1), data, model, passes, **rest)

    @classmethod
    def of_one_pass(cls, counts: np.ndarray, scores: np.ndarray, votes: np.ndarray) -> Self:
        scores = scores.astype(np.float64)
        return cls(counts, scores, votes, entropy(scores), np.full(len(votes), np.nan))

    def total(self, values: np.ndarray) -> np.ndarray:
        """Per-segment values, summed within each subject."""
        firsts = np.cumsum(self.counts) - self.counts
        return np.add.reduceat(values, firsts, axis=0, dtype=np.float64)

    def mean(self, values: np.ndarray) -> np.ndarray:
        """Per-segment values, averaged within each subject."""
        return (self.total(values).T / self.counts).T


@dataclass(frozen=True)
class Judge:
    estimator: Any
    medians: np.ndarray  # of each column over the training segments: what fills a gap

    def inputs(self, cohort: Cohort) -> np.ndarray:
        gaps = np.isnan(cohort.values)
        return np.where(gaps, self.medians, cohort.values) if gaps.any() else cohort.values

    def __call__(self, cohort: Cohort) -> Judgement:
        model, X, counts = self.estimator, self.inputs(cohort), cohort.counts
        if hasattr(model, "predict_passes_and_plain"):
            passes, plain = model.predict_passes_and_plain(X)
            off = Judgement.of_one_pass(counts, plain, plain.argmax(axis=1))
            return Judgement.of_passes(counts, passes, without_dropout=off)
        if hasattr(model, "predict_passes"):
            return Judgement.of_passes(counts, model.predict_passes(X))
        votes = model.predict(X)
        if not hasattr(model, "predict_proba"):
            unmeasured = np.full(len(votes), np.nan)
            one_hot = np.eye(len(model.classes_))[votes]
            return Judgement(counts, one_hot, votes, unmeasured, unmeasured)
        if hasattr(model, "predict_uncertainty"):
            return Judgement(counts, model.predict_proba(X), votes, *model.predict_uncertainty(X))
        return Judgement.of_one_pass(counts, model.predict_proba(X), votes)


@dataclass(frozen=True)
class Assignment:
    """One fit: the subjects to learn from, as a class number for each, or -1 to leave one out."""

    estimator: Any
    cohort: Cohort
    targets: np.ndarray
    seed: int


def train_judges(assignments: Sequence[Assignment]) -> list[Judge]:
    """Fit a copy of each assignment's estimator: all at once, where their kind knows how."""
    together = getattr(assignments[0].estimator, "fit_together", None)
    judges, datasets = [], []
    for assignment in assignments:
        chosen = assignment.targets >= 0
        cohort = assignment.cohort.take(chosen)
        judge = Judge(seeded(assignment.estimator, assignment.seed), _medians(cohort.values))
        X, y = judge.inputs(cohort), assignment.targets[chosen][cohort.owners]
        if together:
            datasets.append((X, y, cohort.owners))
        elif has_fit_parameter(judge.estimator, "groups"):
            judge.estimator.fit(X, y, groups=cohort.owners)
        else:
            judge.estimator.fit(X, y)
        judges.append(judge)
    if together:
        together([judge.estimator for judge in judges], datasets)
    return judges


def seed_keys(estimator: Any) -> list[str]:
    return [key for key in estimator.get_params() if key.endswith("random_state")]


def seeded(estimator: Any, seed: int) -> Any:
    return clone(estimator).set_params(**dict.fromkeys(seed_keys(estimator), seed))


def entropy(probabilities: np.ndarray) -> np.ndarray:
    return entr(probabilities).sum(axis=-1) / np.log(2)


def _medians(values: np.ndarray) -> np.ndarray:
    median = np.nanmedian if np.isnan(values).any() else np.median
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # an empty column
        medians = median(values, axis=(0, *range(2, values.ndim)), keepdims=True)
    return np.nan_to_num(medians)
