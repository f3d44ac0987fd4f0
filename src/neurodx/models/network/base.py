"""The network behind scikit-learn's contract, whatever its head."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils import Tags, assert_all_finite, check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from neurodx.errors import UserError
from neurodx.models.network.modules import reads_time
from neurodx.models.network.scaling import channel_quantiles, channel_scales, ranked
from neurodx.models.network.settings import check_settings
from neurodx.models.network.training_data import (
    Head,
    TrainingData,
    dropout_masks,
    hold_out,
)

Dataset = tuple[ArrayLike, ArrayLike, ArrayLike | None, ArrayLike | None]
ARRAYS: dict[str, Any] = {"allow_nd": True, "dtype": [np.float64, np.float32], "order": "C"}


class MCDropoutNetwork(BaseEstimator, ABC):
    passes: int
    random_state: int | np.random.RandomState | None
    accelerator: str
    dropout: float
    patience: int | None
    progress: bool
    scaling: str
    module: Any

    weights_: dict[str, np.ndarray]
    history_: dict[str, list[float]]
    quantiles_: np.ndarray | None = None
    flat_ = False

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
        estimators: Sequence["MCDropoutNetwork"], datasets: Sequence[Dataset]
    ) -> Sequence["MCDropoutNetwork"]:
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
        outputs = self._outputs(X, average=False)
        return outputs[:-1], outputs[-1].copy()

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
        strata = self._strata(labels)
        self.flat_ = values.ndim == 2 and self.module is not None and not reads_time(self.module)
        segments = self._with_channels(values)
        self.segment_shape_ = segments.shape[1:]
        self.quantiles_ = channel_quantiles(segments) if self.scaling == "rank" else None
        segments = self._ranked(segments)
        self.mean_, self.scale_ = channel_scales(segments)
        source = np.random.RandomState() if self.random_state is None else self.random_state
        self.seed_ = int(check_random_state(source).randint(2**31))
        random = np.random.default_rng([self.seed_, 0])
        held_out = np.zeros(len(labels), bool)
        if self.patience:
            held_out = hold_out(strata, groups if clusters is None else clusters, random)
        head = self._head(labels, groups, held_out)
        self.outputs_ = head.outputs
        return TrainingData(
            segments=((segments - self.mean_) / self.scale_).astype(np.float32),
            head=head,
            held_out=held_out,
            random=random,
            on_gpu=on_gpu,
            settings=self.get_params(),
            flat=self.flat_,
        )

    @abstractmethod
    def _strata(self, y: np.ndarray) -> np.ndarray:
        """Check the truth, and give a number for each segment that early stopping balances."""

    @abstractmethod
    def _head(self, y: np.ndarray, groups: ArrayLike | None, held_out: np.ndarray) -> Head: ...

    def _ranked(self, segments: np.ndarray) -> np.ndarray:
        return segments if self.quantiles_ is None else ranked(segments, self.quantiles_)

    def _masks(self) -> np.ndarray:
        units = self.weights_["head_weight"].shape[1]
        random = np.random.default_rng([self.seed_, 1])
        return dropout_masks(random, self.passes, units, self.dropout)

    def _outputs(self, X: ArrayLike, average: bool) -> np.ndarray:
        """Of each pass and then with dropout off or, with `average`, of their mean alone."""
        check_is_fitted(self)
        check_settings(self.get_params())
        on_gpu = self._finds_gpu()
        values = validate_data(self, X, reset=False, ensure_all_finite=not on_gpu, **ARRAYS)
        segments = self._with_channels(values)
        if segments.shape[1:] != self.segment_shape_:
            raise UserError(
                f"The network was trained on segments of (channels, samples) = "
                f"{self.segment_shape_}, but these have {segments.shape[1:]}."
            )
        run = self._of_cnn_lstm if self.module is None else self._of_module
        outputs = run(segments, on_gpu, average)
        if np.isnan(outputs[0]).any():
            raise UserError(
                "Some segments are too far from the training data's scale for the network to "
                "compute. Check their units."
            )
        return outputs

    def _of_cnn_lstm(self, segments: np.ndarray, on_gpu: bool, average: bool) -> np.ndarray:
        from neurodx.models.network.passes import Passes

        standard = np.stack([self.mean_, self.scale_])
        passes = Passes(self.weights_, self._ranked(segments), standard, on_gpu)
        if on_gpu:  # This costs nothing while the GPU works.
            assert_all_finite(segments, input_name="X")
        masks = self._masks()
        if not average:
            masks = np.vstack([masks, np.ones_like(masks[0])])
        return passes.under(masks, average)

    def _of_module(self, segments: np.ndarray, on_gpu: bool, average: bool) -> np.ndarray:
        from neurodx.models.network.own import OwnNetwork, own_passes

        assert_all_finite(segments, input_name="X")
        network = OwnNetwork(self.module, self.outputs_, self.flat_)
        standard = (self._ranked(segments) - self.mean_) / self.scale_
        outputs = own_passes(network, self.weights_, standard, self.passes, self.seed_, on_gpu)
        return outputs[:-1].mean(axis=0, dtype=float, keepdims=True) if average else outputs

    def _with_channels(self, values: np.ndarray) -> np.ndarray:
        if values.ndim > 3 or not values.size:
            raise UserError(
                f"X has shape {values.shape}; give segment × time, or segment × channel × time."
            )
        if self.flat_ and values.ndim == 2:
            return values[:, :, None]
        return values.reshape(len(values), -1, values.shape[-1])
