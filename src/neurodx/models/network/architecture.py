"""The paper's CNN-LSTM."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

Weights = dict[str, np.ndarray]
KERNEL = 3
SHORTEST = 10


def initial_weights(
    random: np.random.Generator, channels: int, filters: int, units: int, classes: int
) -> Weights:
    """PyTorch's default distributions, drawn without its global generator."""
    layout = {
        "first.weight": ((filters, channels, KERNEL), channels * KERNEL),
        "first.bias": ((filters,), channels * KERNEL),
        "second.weight": ((filters, filters, KERNEL), filters * KERNEL),
        "second.bias": ((filters,), filters * KERNEL),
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
    def __init__(self, weights: Weights, device: str) -> None:
        super().__init__()
        filters, channels, _ = weights["first.weight"].shape
        classes, units = weights["head.weight"].shape
        self.first = nn.Conv1d(channels, filters, KERNEL, device="meta")
        self.second = nn.Conv1d(filters, filters, KERNEL, device="meta")
        self.lstm = nn.LSTM(filters, units, device="meta")
        self.head = nn.Linear(units, classes, device="meta")
        self.load_state_dict({k: torch.tensor(v) for k, v in weights.items()}, assign=True)
        self.to(device)

    def trunk(self, segments: Tensor) -> Tensor:
        signal = functional.pad(segments, (max(0, SHORTEST - segments.shape[2]), 0))
        for convolution in self.first, self.second:
            signal = functional.max_pool1d(convolution(signal), 2).relu()
        return self.lstm(signal.permute(2, 0, 1))[0][-1]

    def forward(self, segments: Tensor, masks: Tensor | float = 1.0) -> Tensor:
        return self.head(self.trunk(segments) * masks)

    def weights(self) -> Weights:
        return {name: value.numpy(force=True).copy() for name, value in self.state_dict().items()}
