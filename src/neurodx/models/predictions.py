"""What a model makes of each segment."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.special import entr

ABSTAINED = -1


@dataclass(frozen=True)
class SegmentPredictions:
    """Uncertainty is in bits, and NaN where the model cannot measure it."""

    counts: np.ndarray  # segments per subject
    probabilities: np.ndarray  # segment × class
    votes: np.ndarray  # a class number per segment, or ABSTAINED
    data_uncertainty: np.ndarray  # what the segment leaves open: the mean entropy of the passes
    model_uncertainty: np.ndarray  # what the model does not know: how far its passes disagree
    passes: np.ndarray | None = None  # pass × segment × class
    without_dropout: "SegmentPredictions | None" = None
    unreadable: np.ndarray | None = None  # of each subject's answer, as `PartlyReadable` has it

    @classmethod
    def of_passes(cls, counts: np.ndarray, passes: np.ndarray, **rest: Any) -> Self:
        mean = passes.mean(axis=0, dtype=np.float64)
        data = sum((entropy(each) for each in passes), np.zeros(len(mean))) / len(passes)
        model = np.maximum(entropy(mean) - data, 0)
        return cls(counts, mean, mean.argmax(axis=1), data, model, passes, **rest)

    @classmethod
    def of_one_pass(
        cls, counts: np.ndarray, probabilities: np.ndarray, votes: np.ndarray | None = None
    ) -> Self:
        exact = probabilities.astype(np.float64)
        votes = exact.argmax(axis=1) if votes is None else votes
        return cls(counts, exact, votes, entropy(exact), np.full(len(votes), np.nan))

    @classmethod
    def of_folds(cls, counts: np.ndarray, folds: np.ndarray, parts: Sequence[Any]) -> Self:
        """Put together in the cohort's order, from a part for each fold's mask of subjects."""
        places = np.concatenate([np.flatnonzero(np.repeat(fold, counts)) for fold in folds])
        order = np.argsort(places)
        columns = zip(
            *((p.probabilities, p.votes, p.data_uncertainty, p.model_uncertainty) for p in parts),
            strict=True,
        )
        probabilities, votes, data, model = (np.concatenate(each)[order] for each in columns)
        plain = [part.without_dropout for part in parts if part.without_dropout]
        without_dropout = cls.of_folds(counts, folds, plain) if plain else None
        return cls(counts, probabilities, votes, data, model, None, without_dropout)

    def under(self, dropout: bool) -> "SegmentPredictions":
        return self if dropout else self.without_dropout or self

    def total(self, values: np.ndarray) -> np.ndarray:
        """Per-segment values, summed within each subject."""
        firsts = np.cumsum(self.counts) - self.counts
        return np.add.reduceat(values, firsts, axis=0, dtype=np.float64)

    def mean(self, values: np.ndarray) -> np.ndarray:
        """Per-segment values, averaged within each subject."""
        return (self.total(values).T / self.counts).T


def entropy(probabilities: np.ndarray) -> np.ndarray:
    return entr(probabilities).sum(axis=-1) / np.log(2)
