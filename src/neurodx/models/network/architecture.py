"""The paper's CNN-LSTM."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from neurodx.models.network.convolutions import KERNEL, Layer, pooled_convolutions

Weights = dict[str, np.ndarray]


def initial_weights(
    random: np.random.Generator, channels: int, filters: int, units: int, classes: int
) -> Weights:
    """PyTorch's default distributions, drawn without its global generator."""
    layout = {  # shape and fan-in
        "lstm_weight_ih": ((4 * units, filters), units),
        "lstm_weight_hh": ((4 * units, units), units),
        "lstm_bias_ih": ((4 * units,), units),
        "lstm_bias_hh": ((4 * units,), units),
        "first_weight": ((filters, channels, KERNEL), channels * KERNEL),
        "first_bias": ((filters,), channels * KERNEL),
        "second_weight": ((filters, filters, KERNEL), filters * KERNEL),
        "second_bias": ((filters,), filters * KERNEL),
        "head_weight": ((classes, units), units),
        "head_bias": ((classes,), units),
    }
    return {
        name: (random.uniform(-1, 1, shape) / fan_in**0.5).astype(np.float32)
        for name, (shape, fan_in) in layout.items()
    }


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
    from_input, from_state, *biases = lstm
    state = cell = steps.new_zeros(steps.shape[1], from_state.shape[1])
    training = torch.is_grad_enabled()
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
    )[1][0]
