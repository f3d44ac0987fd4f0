"""What is learned about a method's answers from subjects that it did not learn from."""

from dataclasses import dataclass, replace

import numpy as np

from neurodx.classifier.predictions import SubjectPredictions


@dataclass(frozen=True)
class Calibration:
    cutoffs: np.ndarray | float | None = None  # a class this probable is in the prediction set

    def apply(self, predictions: SubjectPredictions) -> SubjectPredictions:
        if self.cutoffs is None:
            return predictions
        p = predictions.probabilities
        sets = p >= np.minimum(self.cutoffs - 1e-8, p.max(axis=1, keepdims=True))
        return replace(predictions, sets=sets)


def conformal_cutoff(scores: np.ndarray, rate: float) -> float:
    """The score that at least this share of new cases reach; 0 where there are too few to tell."""
    rank = int((len(scores) + 1) * (1 - rate) + 1e-9)
    return float(np.sort(scores)[rank - 1]) if rank else 0.0
