"""Convolution, ReLU and max pooling, twice, as a few matrix products.

The function is that of the usual layers, at half the multiplications, and nothing is moved
about for pooling. Two identities do this:

- Pooling: relu(max(even, odd)) = relu(relu(even - odd) + odd), and both terms are linear in the
  layer's input, so each comes straight from a product.
- Winograd's F(4, 3): a tile of 4 outputs of a 3-tap filter takes 6 multiplications in place of
  12. Evaluate filter and signal at 0, ±1, ±2 and infinity, multiply, and interpolate.
"""

import math
from functools import cache

import torch
from torch import Tensor
from torch.nn import functional

from neurodx.models.network.products import stacked_product

Layer = tuple[Tensor, Tensor]  # weight and bias, as in nn.Conv1d
KERNEL = 3
GPU_LANES = 8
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


def pooled_convolutions(segments: Tensor, first: Layer, second: Layer) -> Tensor:
    """Segment × channel × time in; step × segment × filter out."""
    count, _, length = segments.shape
    steps = max(1, (length - SHORTEST) // 4 + 1)
    tiles = (steps + 1) // 2
    before = max(0, SHORTEST - length)
    after = TILE_SAMPLES + TILE_STRIDE * (tiles - 1) - length - before
    signal = functional.pad(segments, (before, after)).unfold(2, TILE_SAMPLES, TILE_STRIDE)
    pooled = _second_layer(_first_layer(signal, *first), *second)
    in_order = pooled.view(2, tiles, count, -1).transpose(0, 1).flatten(0, 1)
    return in_order[:steps] if steps % 2 else in_order


def _first_layer(tiles: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    """Segment × channel × tile × sample in; (6 places × tile × segment) × filter out."""
    patches = tiles.unfold(3, KERNEL, 1).permute(3, 2, 0, 1, 4).flatten(3)
    patches = functional.pad(patches, (0, 1), value=1.0)  # The bias is one more tap.
    even, odd = patches[::2].flatten(0, 2), patches[1::2].flatten(0, 2)
    # Row by row in memory: the other order makes the gradient's product nine times slower.
    taps = torch.vstack([weight.flatten(1).T, bias])
    return _pool((even - odd) @ taps, odd, taps).relu_()


def _second_layer(signal: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    """(6 places × tile × segment) × filter in; (2 steps × tile × segment) × filter out."""
    filters = len(weight)
    of_filter, of_signal, to_lead, to_odd = _transforms(signal.device, filters)
    taps = (of_filter @ weight.permute(2, 1, 0).flatten(1)).view(6, filters, filters)
    points = of_signal @ signal.view(len(of_signal), -1)
    products = stacked_product(points.view(6, -1, filters), taps).view_as(points)
    return (_pool(to_lead @ products, to_odd, products).view(-1, filters) + bias).relu_()


def _pool(lead: Tensor, left: Tensor, right: Tensor) -> Tensor:
    """max(even, odd), given lead = even - odd and odd = left @ right."""
    lead.relu_()
    return lead.addmm(left, right) if lead.requires_grad else lead.addmm_(left, right)


@cache
@torch.inference_mode(False)
def _transforms(device: torch.device, filters: int) -> list[Tensor]:
    # A GPU is slow at products with so few rows, so there each row becomes several lanes.
    lanes = torch.eye(math.gcd(filters, GPU_LANES) if device.type == "cuda" else 1)
    outputs = torch.tensor(INTERPOLATION)
    wide = torch.tensor(SIGNAL_AT_POINTS), outputs[::2] - outputs[1::2], outputs[1::2].contiguous()
    matrices = torch.tensor(FILTER_AT_POINTS) / 24, *(torch.kron(each, lanes) for each in wide)
    return [each.to(device, torch.float32) for each in matrices]
