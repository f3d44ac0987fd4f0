"""All passes for the price of one: dropout follows the trunk, which therefore runs once."""

from contextlib import nullcontext

import numpy as np
import torch
from torch.backends import cuda, cudnn

from neurodx.errors import UserError
from neurodx.models.network.architecture import CnnLstm, Weights
from neurodx.models.network.devices import chunk_size, cores, device_for, full_precision

LOGITS_AT_ONCE = 2**24


def run_passes(
    weights: Weights,
    segments: np.ndarray,
    standard: tuple[np.ndarray, np.ndarray],
    masks: np.ndarray,
    average: bool,
    on_gpu: bool,
) -> np.ndarray:
    """Probabilities as pass × segment × class; with `average`, their mean as the only pass."""
    device = device_for(on_gpu)
    network = CnnLstm(weights, device)
    mean, scale, kept = (torch.tensor(values, device=device) for values in (*standard, masks))
    classes = network.head.out_features
    size = min(chunk_size(device, segments.shape[2]), LOGITS_AT_ONCE // (len(masks) * classes) + 1)
    shape = 1 if average else len(masks), len(segments), classes
    dtype = torch.float64 if average else torch.float32
    result = torch.empty(shape, dtype=dtype, pin_memory=on_gpu)

    @torch.no_grad()
    def fill(start: int) -> None:
        chunk = torch.tensor(segments[start : start + size], device=device)
        passes = network.passes(((chunk - mean) / scale).float(), kept).softmax(1, dtype)
        if passes[0].isnan().any():
            raise UserError(
                "Some segments are too far from the training data's scale for the network to "
                "compute. Check their units."
            )
        passes = passes.mean(dim=0, keepdim=True) if average else passes
        result[:, start : start + size] = passes.mT

    with full_precision(cuda.matmul, cudnn.rnn), nullcontext(map) if on_gpu else cores() as each:
        list(each(fill, range(0, len(segments), size)))
    return result.numpy()
