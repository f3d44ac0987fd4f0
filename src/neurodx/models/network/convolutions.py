"""Convolution, ReLU and max pooling, twice, as a few matrix products.

The function is that of the usual layers, at half the multiplications, and nothing is moved
about for pooling. Two identities do this:

- Pooling: relu(max(even, odd)) = relu(relu(even - odd) + odd), and both terms are linear in the
  layer's input, so each comes straight from a product.
- Winograd's F(4, 3): a tile of 4 outputs of a 3-tap filter takes 6 multiplications in place of
  12. Evaluate filter and signal at 0, ±1, ±2 and infinity, multiply, and interpolate.
"""

from typing import cast

import torch
from torch import Tensor, nn
from torch.nn import functional

KERNEL = 3
SHORTEST = 10  # samples behind one output step
TILE_SAMPLES, TILE_STRIDE = 14, 8  # A tile gives two output steps.

FILTER_AT_POINTS = [[6, 0, 0], [-4, -4, -4], [-4, 4, -4], [1, 2, 4], [1, -2, 4], [0, 0, 24]]
SIGNAL_AT_POINTS = [
    [4, 0, -5, 0, 1, 0],
    [0, -4, -4, 1, 1, 0],
    [0, 4, -4, -1, 1, 0],
    [0, -2, -1, 2, 1, 0],
    [0, 2, -1, -2, 1, 0],
    [0, 4, 0, -5, 0, 1],
]
INTERPOLATION = [[1, 1, 1, 1, 1, 0], [0, 1, -1, 2, -2, 0], [0, 1, 1, 4, 4, 0], [0, 1, -1, 8, -8, 1]]


class PooledConvolutions(nn.Module):
    """Segment × channel × time in; step × segment × filter out."""

    def __init__(self, channels: int, filters: int) -> None:
        super().__init__()
        self.first = nn.Conv1d(channels, filters, KERNEL, device="meta")
        self.second = nn.Conv1d(filters, filters, KERNEL, device="meta")
        outputs = torch.tensor(INTERPOLATION, dtype=torch.float32)
        self.filter_at_points = _constant(torch.tensor(FILTER_AT_POINTS) / 24)
        self.signal_at_points = _constant(torch.tensor(SIGNAL_AT_POINTS))
        self.to_lead = _constant(outputs[::2] - outputs[1::2])
        self.to_odd = _constant(outputs[1::2])

    def forward(self, segments: Tensor) -> Tensor:
        count, _, length = segments.shape
        steps = max(1, (length - SHORTEST) // 4 + 1)
        tiles = (steps + 1) // 2
        before = max(0, SHORTEST - length)
        after = TILE_SAMPLES + TILE_STRIDE * (tiles - 1) - length - before
        signal = functional.pad(segments, (before, after)).unfold(2, TILE_SAMPLES, TILE_STRIDE)
        pooled = self._second_layer(self._first_layer(signal))
        in_order = pooled.view(2, tiles, count, -1).transpose(0, 1).flatten(0, 1)
        return in_order[:steps] if steps % 2 else in_order

    def _first_layer(self, tiles: Tensor) -> Tensor:
        """Segment × channel × tile × sample in; (6 places × tile × segment) × filter out."""
        patches = tiles.unfold(3, KERNEL, 1).permute(3, 2, 0, 1, 4).flatten(3)
        patches = functional.pad(patches, (0, 1), value=1.0)  # The bias is one more tap.
        even, odd = patches[::2].flatten(0, 2), patches[1::2].flatten(0, 2)
        # Row by row in memory: the other order makes this product's gradient nine times slower.
        taps = torch.vstack([self.first.weight.flatten(1).T, cast(Tensor, self.first.bias)])
        return torch.addmm(((even - odd) @ taps).relu_(), odd, taps).relu_()

    def _second_layer(self, signal: Tensor) -> Tensor:
        """(6 places × tile × segment) × filter in; (2 steps × tile × segment) × filter out."""
        filters = signal.shape[1]
        taps = self.filter_at_points @ self.second.weight.view(-1, KERNEL).T
        points = self.signal_at_points @ signal.view(6, -1)
        products = (points.view(6, -1, filters) @ taps.view(6, filters, filters).mT).view(6, -1)
        pooled = torch.addmm((self.to_lead @ products).relu_(), self.to_odd, products)
        return (pooled.view(-1, filters) + self.second.bias).relu_()


def _constant(values: Tensor) -> Tensor:
    return nn.Buffer(values.float().contiguous(), persistent=False)
