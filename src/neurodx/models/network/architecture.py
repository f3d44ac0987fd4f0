"""The paper's CNN-LSTM."""

import numpy as np
import torch
from torch import Tensor, nn

from neurodx.models.network.convolutions import KERNEL, PooledConvolutions

Weights = dict[str, np.ndarray]


def initial_weights(
    random: np.random.Generator, channels: int, filters: int, units: int, classes: int
) -> Weights:
    """PyTorch's default distributions, drawn without its global generator."""
    layout = {
        "convolutions.first.weight": ((filters, channels, KERNEL), channels * KERNEL),
        "convolutions.first.bias": ((filters,), channels * KERNEL),
        "convolutions.second.weight": ((filters, filters, KERNEL), filters * KERNEL),
        "convolutions.second.bias": ((filters,), filters * KERNEL),
        "lstm.weight_ih_l0": ((4 * units, filters), units),
        "lstm.weight_hh_l0": ((4 * units, units), units),
        "lstm.bias_ih_l0": ((4 * units,), units),
        "lstm.bias_hh_l0": ((4 * units,), units),
        "head.weight": ((classes, units), units),
        "head.bias": ((classes,), units),
    }
    return {
        name: (random.uniform(-1, 1, shape) / fan_in**0.5).astype(np.float32)
        for name, (shape, fan_in) in layout.items()
    }


class CnnLstm(nn.Module):
    """Two pooled convolutions, an LSTM, dropout and a dense layer."""

    def __init__(self, weights: Weights, device: torch.device) -> None:
        super().__init__()
        filters, channels, _ = weights["convolutions.first.weight"].shape
        classes, units = weights["head.weight"].shape
        # Layers on the meta device draw no weights of their own.
        self.convolutions = PooledConvolutions(channels, filters)
        self.lstm = nn.LSTM(filters, units, device="meta")
        self.head = nn.Linear(units, classes, device="meta")
        tensors = {name: torch.tensor(values) for name, values in weights.items()}
        self.load_state_dict(tensors, assign=True)
        self.to(device)

    def trunk(self, segments: Tensor) -> Tensor:
        """All that comes before dropout: segment × channel × time in, segment × unit out."""
        _, (last, _) = self.lstm(self.convolutions(segments))
        return last[0]

    def forward(self, segments: Tensor, masks: Tensor | float = 1.0) -> Tensor:
        """Logits, under one dropout mask for each segment."""
        return self.head(self.trunk(segments) * masks)

    def passes(self, segments: Tensor, masks: Tensor) -> Tensor:
        """Logits as pass × class × segment, under one dropout mask for each pass."""
        heads = masks[:, None] * self.head.weight
        logits = heads.flatten(0, 1) @ self.trunk(segments).T
        return logits.view(*heads.shape[:2], -1).add_(self.head.bias[:, None])

    def weights(self) -> Weights:
        return {name: value.numpy(force=True).copy() for name, value in self.state_dict().items()}
