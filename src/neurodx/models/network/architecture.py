"""The paper's CNN-LSTM."""

import math
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from neurodx.models.network.convolutions import KERNEL, Layer, pooled_convolutions
from neurodx.models.network.devices import quickest_float, single_threaded

Weights = dict[str, np.ndarray]
WORTH_ROUNDING = 2**20  # steps × input weights of an LSTM


def initial_weights(
    random: np.random.Generator, channels: int, filters: int, units: int, classes: int
) -> Weights:
    """Glorot's weights, an orthogonal recurrence and open forget gates, as Keras starts.

    From PyTorch's defaults the LSTM forgets mid-segment events, and many seeds never learn.
    """

    def glorot(*shape: int) -> np.ndarray:
        fans = (shape[0] + shape[1]) * math.prod(shape[2:])
        return random.uniform(-1, 1, shape) * math.sqrt(6 / fans)

    with single_threaded():
        q, r = torch.linalg.qr(torch.from_numpy(random.normal(size=(4 * units, units))))
    weights = {
        "lstm_weight_ih": glorot(4 * units, filters),
        "lstm_weight_hh": q.numpy() * np.sign(r.numpy().diagonal()),
        "lstm_bias_ih": np.repeat([0, 1, 0, 0], units),  # input, forget, cell and output gates
        "lstm_bias_hh": np.zeros(4 * units),
        "first_weight": glorot(filters, channels, KERNEL),
        "first_bias": np.zeros(filters),
        "second_weight": glorot(filters, filters, KERNEL),
        "second_bias": np.zeros(filters),
        "head_weight": glorot(classes, units),
        "head_bias": np.zeros(classes),
    }
    return {name: values.astype(np.float32, order="C") for name, values in weights.items()}


class CnnLstm(nn.Module):
    """Two pooled convolutions, an LSTM, dropout and a dense layer."""

    def __init__(self, weights: Weights, device: torch.device) -> None:
        super().__init__()
        # One block is one transfer, and cuDNN takes an LSTM at its start without a copy.
        block = np.concatenate([values.ravel() for values in weights.values()])
        parts = torch.tensor(block, device=device).split([each.size for each in weights.values()])
        for (name, values), part in zip(weights.items(), parts, strict=True):
            self.register_parameter(name, nn.Parameter(part.view(values.shape)))

    def trunk(self, segments: Tensor) -> Tensor:
        """All that comes before dropout: segment × channel × time in, segment × unit out."""
        steps = pooled_convolutions(segments, self._layer("first"), self._layer("second"))
        lstm = [value for name, value in self.named_parameters() if name.startswith("lstm")]
        return last_state(steps, lstm)

    def forward(self, segments: Tensor, masks: Tensor | float = 1.0) -> Tensor:
        """Logits, under one dropout mask for each segment."""
        return functional.linear(self.trunk(segments) * masks, *self._layer("head"))

    def passes(self, features: Tensor, masks: Tensor) -> Tensor:
        """The trunk's features in; logits as pass × class × segment out, with a mask per pass."""
        weight, bias = self._layer("head")
        logits = (masks[:, None] * weight).flatten(0, 1) @ features.T
        return logits.view(len(masks), len(bias), -1).add_(bias[:, None])

    def weights(self) -> Weights:
        return {name: value.numpy(force=True).copy() for name, value in self.named_parameters()}

    def _layer(self, name: str) -> Layer:
        return getattr(self, f"{name}_weight"), getattr(self, f"{name}_bias")


def last_state(steps: Tensor, lstm: Sequence[Tensor]) -> Tensor:
    """What nn.LSTM gives for its last step: step × segment × filter in, segment × unit out."""
    training = torch.is_grad_enabled()
    if training and steps.is_cpu and len(steps) * lstm[0].numel() >= WORTH_ROUNDING:
        # Mixed precision, as cuDNN's on a GPU. The weights and all predictions stay in float32.
        steps, *lstm = (each.to(quickest_float()) for each in (steps, *lstm))
    from_input, from_state, *biases = lstm
    state = cell = steps.new_zeros(steps.shape[1], from_state.shape[1])
    if steps.is_cuda and not training:
        # cuDNN rounds to TF32, and takes twice as long over thousands of segments.
        for gates in steps @ from_input.T:
            recurrent = functional.linear(state, from_state)
            state, cell, _ = torch.ops.aten._thnn_fused_lstm_cell(gates, recurrent, cell, *biases)
        return state
    return torch.lstm(
        steps,
        (state[None], cell[None]),
        list(lstm),
        has_biases=True,
        num_layers=1,
        dropout=0.0,
        train=training,
        bidirectional=False,
        batch_first=False,
    )[1][0].float()
