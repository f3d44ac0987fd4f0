"""What a model may offer beyond scikit-learn's `fit` and `predict`.

Its `fit` may also take `groups`, each segment's subject, and `clusters`, each segment's family or
site where the cohort has such groups. A split inside a model must keep either whole. It may take
`blocks` too, which say which columns come from which of several views.
"""

from collections.abc import Sequence
from typing import Any, Protocol, runtime_checkable

import numpy as np
import pandas as pd

from neurodx.explanation import Reason, Words
from neurodx.models.swaps import Swaps

Dataset = tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray | None]  # X, y, groups, clusters


@runtime_checkable
class Sampled(Protocol):
    def predict_passes(self, X: np.ndarray) -> np.ndarray:
        """Pass × segment × class: the probabilities of each sampled model."""


@runtime_checkable
class Uncertain(Protocol):
    def predict_uncertainty(self, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each segment's data and model uncertainty, in bits."""


@runtime_checkable
class CrossFitted(Protocol):
    def out_of_fold_proba(self) -> np.ndarray:
        """For each training segment, probabilities from parts that never saw its subject.

        A model that has these is not fitted again for the inner folds.
        """


@runtime_checkable
class Pooling(Protocol):
    """A regressor that estimates whole recordings. Its `fit` takes each row's, as `recordings`."""

    def predict_recordings(self, X: np.ndarray, owners: np.ndarray) -> np.ndarray: ...

    def out_of_fold_estimates(self) -> np.ndarray:
        """For each training recording. Such a model is not fitted again for the inner folds."""


@runtime_checkable
class Explainer(Protocol):
    def explain(self, X: np.ndarray, words: Words) -> list[Reason]:
        """One reason for each row."""


@runtime_checkable
class Selective(Protocol):
    def leading_features(self, X: np.ndarray, count: int) -> np.ndarray:
        """For each row, the readable columns that are most likely to carry its answer."""

    def correlations(self, columns: np.ndarray) -> np.ndarray:
        """Between some of those columns, over the training subjects."""


@runtime_checkable
class PartlyReadable(Protocol):
    def predict_passes_and_unreadable(
        self, X: np.ndarray, starts: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray | None]:
        """And how much of each subject's answer rests on unnamed measures, if it reads any."""


@runtime_checkable
class Swapping(Protocol):
    def predict_swapped(self, X: np.ndarray, swaps: Swaps) -> np.ndarray:
        """A quicker way to the probabilities, or the estimates, of `swaps.applied(X)`."""


@runtime_checkable
class RuleBased(Protocol):
    def rules(self, words: Words) -> pd.DataFrame:
        """The whole model as a table of text and counts."""


@runtime_checkable
class Weighted(Protocol):
    class_weight: Any  # "balanced": its probabilities take all classes to be equally common


@runtime_checkable
class Network(Protocol):
    """Trained over epochs, perhaps on a GPU. Once fitted it has `history_`."""

    def uses_gpu(self) -> bool: ...

    def fit_together(self, estimators: Sequence[Any], datasets: Sequence[Dataset]) -> object:
        """Fit each estimator on its data set, side by side."""

    def predict_passes_and_plain(self, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The passes, and the probabilities with dropout off."""


def has_probabilities(model: Any) -> bool:
    """No Protocol can tell: scikit-learn hides this method where a setting rules it out."""
    return hasattr(model, "predict_proba")
