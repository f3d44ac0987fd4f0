"""What a classifier would say of subjects if some of their features had other values."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from neurodx.classifier.scheme import MULTICLASS, answering
from neurodx.data.cohort import Cohort

if TYPE_CHECKING:
    from neurodx.classifier.estimator import SubjectClassifier

CELLS_AT_ONCE, SEGMENTS_AT_ONCE = 4_000_000, 4096


class Swaps:
    """`seen` is the subjects as the view shows them. The answers are the final, calibrated ones."""

    def __init__(self, classifier: "SubjectClassifier", seen: Cohort) -> None:
        self.classifier, self.seen = classifier, seen
        self.unchanged = self._asked(seen.values[None])[0]  # subject × class

    def probabilities(self, others: np.ndarray, swapped: np.ndarray) -> np.ndarray:
        """Swap × subject × class. A swap is a mask of features, which take `others`' values."""
        values = self.seen.values
        at_once = max(min(CELLS_AT_ONCE // values.size, SEGMENTS_AT_ONCE // len(values)), 1)
        masks = swapped.reshape(len(swapped), 1, values.shape[1], *[1] * (values.ndim - 2))
        batches = (masks[start : start + at_once] for start in range(0, len(masks), at_once))
        return np.concatenate([self._asked(np.where(each, others, values)) for each in batches])

    def _asked(self, versions: np.ndarray) -> np.ndarray:
        """Each version of a subject stands as a subject of its own."""
        counts = np.tile(self.seen.counts, len(versions))
        stacked = replace(self.seen, values=np.concatenate(versions), counts=counts)
        tasks = answering([each.task for each in self.classifier.tasks_])
        models = (each for each in self.classifier.tasks_ if each.task in tasks)
        segments = {each.task: each.model.predict(stacked) for each in models}
        probabilities = self.classifier.decide(segments)[MULTICLASS].probabilities
        return probabilities.reshape(len(versions), len(self.seen.counts), -1)
