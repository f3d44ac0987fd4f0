"""The network behind scikit-learn's contract."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, assert_all_finite, check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from neurodx.errors import UserError
from neurodx.models.network.scaling import channel_quantiles, channel_scales, ranked
from neurodx.models.network.settings import check_settings
from neurodx.models.network.training_data import (
    TrainingData,
    dropout_masks,
    hold_out,
    loss_weights,
)

if TYPE_CHECKING:
    from neurodx.models.network.passes import Passes

Dataset = tuple[ArrayLike, ArrayLike, ArrayLike | None, ArrayLike | None]
ARRAYS: dict[str, Any] = {"allow_nd": True, "dtype": [np.float64, np.float32], "order": "C"}


class MCDropoutClassifier(ClassifierMixin, BaseEstimator):
    """A CNN-LSTM whose dropout stays on, so that each pass is one sampled network.

    X is segment × time, or segment × channel × time.

    Parameters
    ----------
    max_epochs, batch_size, learning_rate
        Of the training, with Adam.
    passes : int
        How many dropout masks a prediction is averaged over.
    random_state : int
        Fixes the weights, batches and masks, on any device.
    accelerator : str
        "auto" takes a GPU where there is one; or "cpu", or "gpu".
    dropout, filters, units
        The dropout rate, the width of both convolutions, and that of the LSTM.
    patience : int, optional
        Stop after this many epochs without gain on subjects set aside from training.
    class_weight : "balanced" or dict, optional
    progress : bool
        Show a bar on a terminal.
    scaling : str
        "standard" standardises each channel; "rank" takes its rank in the training data first.
    noise : float
        In training, each channel of a segment is shifted at random by about this many SDs.

    Examples
    --------
    >>> X, y = np.random.default_rng(0).normal(size=(8, 32)), [0, 1] * 4
    >>> network = MCDropoutClassifier(max_epochs=1, passes=5, filters=4, units=4).fit(X, y)
    >>> network.predict_passes(X).shape
    (5, 8, 2)
    """

    weights_: dict[str, np.ndarray]
    history_: dict[str, list[float]]
    quantiles_: np.ndarray | None = None

    def __init__(
        self,
        max_epochs: int = 30,
        batch_size: int = 32,
        passes: int = 500,
        random_state: int | np.random.RandomState | None = 0,
        accelerator: str = "auto",
        learning_rate: float = 1e-3,
        dropout: float = 0.5,
        filters: int = 128,
        units: int = 100,
        patience: int | None = None,
        class_weight: str | dict | None = None,
        progress: bool = False,
        scaling: str = "standard",
        noise: float = 0.0,
    ) -> None:
        self.max_epochs = max_epochs
        self.batch_size = batch_size
        self.passes = passes
        self.random_state = random_state
        self.accelerator = accelerator
        self.learning_rate = learning_rate
        self.dropout = dropout
        self.filters = filters
        self.units = units
        self.patience = patience
        self.class_weight = class_weight
        self.progress = progress
        self.scaling = scaling
        self.noise = noise

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        groups: ArrayLike | None = None,
        clusters: ArrayLike | None = None,
    ) -> Self:
        """Train. `groups` names each segment's subject, and `clusters` its family or site.

        Early stopping holds out whole clusters, or else whole groups.
        """
        self.fit_together([self], [(X, y, groups, clusters)])
        return self

    @staticmethod
    def fit_together(
        estimators: Sequence["MCDropoutClassifier"], datasets: Sequence[Dataset]
    ) -> Sequence["MCDropoutClassifier"]:
        """Fit each estimator on its (X, y, groups, clusters), as `fit` would."""
        pairs = zip(estimators, datasets, strict=True)
        prepared = [each._training_data(*dataset) for each, dataset in pairs]
        from neurodx.models.network.training import train

        outcomes = train(prepared, progress=any(each.progress for each in estimators))
        for each, (weights, history) in zip(estimators, outcomes, strict=True):
            each.weights_, each.history_ = weights, history
        return estimators

    def uses_gpu(self) -> bool:
        """Whether `fit` would train on a GPU. Bad settings are refused here."""
        check_settings(self.get_params())
        if self.accelerator == "gpu" and not self._finds_gpu():
            raise UserError("accelerator is 'gpu', but PyTorch finds no CUDA GPU. Use auto or cpu.")
        return self._finds_gpu()

    def predict_passes_and_plain(self, X: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
        """Probabilities of each pass (pass × segment × class), and with dropout off."""
        passes, masks = self._passes(X), self._masks()
        probabilities = passes.under(np.vstack([masks, np.ones_like(masks[0])]))
        return probabilities[:-1], probabilities[-1].copy()

    def predict_passes(self, X: ArrayLike) -> np.ndarray:
        """Probabilities as float32, pass × segment × class."""
        return self.predict_passes_and_plain(X)[0]

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        """The mean over the passes."""
        return self._passes(X).under(self._masks(), average=True)[0]

    def predict(self, X: ArrayLike) -> np.ndarray:
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "weights_")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = True
        return tags

    def _finds_gpu(self) -> bool:
        if self.accelerator == "cpu":
            return False
        import torch

        return torch.cuda.is_available()

    def _training_data(
        self,
        X: ArrayLike,
        y: ArrayLike,
        groups: ArrayLike | None,
        clusters: ArrayLike | None = None,
    ) -> TrainingData:
        """Fit all that needs no training, and say what is left to learn."""
        on_gpu = self.uses_gpu()
        if self.__sklearn_is_fitted__():
            del self.weights_  # A failed fit must not leave old weights with new labels.
        values, labels = validate_data(self, X, y, **ARRAYS)
        check_classification_targets(labels)
        self.classes_, targets = np.unique(labels, return_inverse=True)
        if len(self.classes_) < 2:
            raise UserError("The training segments hold one class only; the network needs two.")
        segments = _with_channels(values)
        self.segment_shape_ = segments.shape[1:]
        self.quantiles_ = channel_quantiles(segments) if self.scaling == "rank" else None
        segments = self._ranked(segments)
        self.mean_, self.scale_ = channel_scales(segments)
        source = np.random.RandomState() if self.random_state is None else self.random_state
        self.seed_ = int(check_random_state(source).randint(2**31))
        random = np.random.default_rng([self.seed_, 0])
        held_out = np.zeros_like(targets, bool)
        if self.patience:
            held_out = hold_out(targets, groups if clusters is None else clusters, random)
        return TrainingData(
            segments=((segments - self.mean_) / self.scale_).astype(np.float32),
            targets=targets,
            held_out=held_out,
            class_weights=loss_weights(self.class_weight, self.classes_, targets[~held_out]),
            random=random,
            on_gpu=on_gpu,
            settings=self.get_params(),
        )

    def _ranked(self, segments: np.ndarray) -> np.ndarray:
        return segments if self.quantiles_ is None else ranked(segments, self.quantiles_)

    def _masks(self) -> np.ndarray:
        check_settings(self.get_params())
        units = self.weights_["head_weight"].shape[1]
        random = np.random.default_rng([self.seed_, 1])
        return dropout_masks(random, self.passes, units, self.dropout)

    def _passes(self, X: ArrayLike) -> "Passes":
        check_is_fitted(self)
        on_gpu = self._finds_gpu()
        values = validate_data(self, X, reset=False, ensure_all_finite=not on_gpu, **ARRAYS)
        segments = _with_channels(values)
        if segments.shape[1:] != self.segment_shape_:
            raise UserError(
                f"The network was trained on segments of (channels, samples) = "
                f"{self.segment_shape_}, but these have {segments.shape[1:]}."
            )
        from neurodx.models.network.passes import Passes

        standard = np.stack([self.mean_, self.scale_])
        passes = Passes(self.weights_, self._ranked(segments), standard, on_gpu)
        if on_gpu:  # This costs nothing while the GPU works.
            assert_all_finite(values, input_name="X")
        return passes


def _with_channels(values: np.ndarray) -> np.ndarray:
    if values.ndim > 3 or not values.size:
        raise UserError(
            f"X has shape {values.shape}; give segment × time, or segment × channel × time."
        )
    return values.reshape(len(values), -1, values.shape[-1])
