"""The network with a head for classes, and with one for a number."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.utils.multiclass import check_classification_targets

from neurodx.errors import UserError
from neurodx.models.network.base import MCDropoutNetwork
from neurodx.models.network.training_data import Head, loss_weights


class MCDropoutClassifier(ClassifierMixin, MCDropoutNetwork):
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
    module : torch.nn.Module, optional
        Your own network in the CNN-LSTM's place. `dropout`, `filters` and `units` then go unused.

    Examples
    --------
    >>> X, y = np.random.default_rng(0).normal(size=(8, 32)), [0, 1] * 4
    >>> network = MCDropoutClassifier(max_epochs=1, passes=5, filters=4, units=4).fit(X, y)
    >>> network.predict_passes(X).shape
    (5, 8, 2)
    """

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
        module: Any = None,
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
        self.module = module

    def predict_passes(self, X: ArrayLike) -> np.ndarray:
        """Probabilities as float32, pass × segment × class."""
        return self.predict_passes_and_plain(X)[0]

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        """The mean over the passes."""
        return self._outputs(X, average=True)[0]

    def predict(self, X: ArrayLike) -> np.ndarray:
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    def _strata(self, y: np.ndarray) -> np.ndarray:
        check_classification_targets(y)
        self.classes_, targets = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2:
            raise UserError("The training segments hold one class only; the network needs two.")
        return targets

    def _head(self, y: np.ndarray, groups: ArrayLike | None, held_out: np.ndarray) -> Head:
        targets = self.classes_.searchsorted(y)
        weights = loss_weights(self.class_weight, self.classes_, targets[~held_out])
        return Head(len(self.classes_), targets, weights)


class MCDropoutRegressor(RegressorMixin, MCDropoutNetwork):
    """The same network with one linear output, trained by Huber's loss.

    Its settings are those of `MCDropoutClassifier`, but for `class_weight`. Each of the `groups`
    weighs the same in the loss.
    """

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
        progress: bool = False,
        scaling: str = "standard",
        noise: float = 0.0,
        module: Any = None,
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
        self.progress = progress
        self.scaling = scaling
        self.noise = noise
        self.module = module

    def predict_passes_and_plain(self, X: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
        """The estimates of each pass (pass × segment), and with dropout off."""
        passes, plain = super().predict_passes_and_plain(X)
        return self._in_units(passes), self._in_units(plain)

    def predict(self, X: ArrayLike) -> np.ndarray:
        """The mean over the passes."""
        return self._in_units(self._outputs(X, average=True)[0])

    def _in_units(self, outputs: np.ndarray) -> np.ndarray:
        return self.middle_ + self.spread_ * outputs[..., 0]

    def _strata(self, y: np.ndarray) -> np.ndarray:
        return np.zeros(len(y), dtype=int)

    def _head(self, y: np.ndarray, groups: ArrayLike | None, held_out: np.ndarray) -> Head:
        scores = y.astype(float)
        people = np.arange(len(y)) if groups is None else pd.factorize(np.asarray(groups))[0]
        weights = 1 / np.bincount(people)[people]
        self.middle_ = float(np.average(scores, weights=weights))
        self.spread_ = float(scores.std()) or 1.0
        targets = ((scores - self.middle_) / self.spread_).astype(np.float32)
        return Head(1, targets, (weights / weights.mean()).astype(np.float32))
