"""All passes for the price of one: dropout follows the trunk, which therefore runs once."""

from collections.abc import Callable
from contextlib import nullcontext

import numpy as np
import torch

from neurodx.models.network.architecture import CnnLstm, Weights
from neurodx.models.network.devices import chunk_size, cores, device_for, full_precision

ALL = slice(None)
LOGITS_AT_ONCE = {"cpu": 2**17, "cuda": 2**24}


class Passes:
    """Segments that have been through the trunk, ready for any dropout masks."""

    def __init__(
        self, weights: Weights, segments: np.ndarray, standard: np.ndarray, on_gpu: bool
    ) -> None:
        self.device = device = device_for(on_gpu)
        self.network = CnnLstm(weights, device)
        self.classes, units = weights["head_weight"].shape
        self.features = torch.empty(len(segments), units, dtype=torch.float32, device=device)
        mean, scale = torch.tensor(standard, device=device)

        def fill(rows: slice) -> None:
            chunk = (torch.tensor(segments[rows], device=device) - mean) / scale
            self.features[rows] = self.network.trunk(chunk.float())

        self._each(fill, len(segments), chunk_size(device, segments.shape[2]))

    def under(self, masks: np.ndarray, average: bool = False) -> np.ndarray:
        """Probabilities as pass × segment × class; with `average`, their mean as the only pass.

        A head with one output gives that number.
        """
        shape = 1 if average else len(masks), len(self.features), self.classes
        dtype = torch.float64 if average else torch.float32
        result = torch.empty(shape, dtype=dtype, pin_memory=self.features.is_cuda)
        kept = torch.from_numpy(masks).to(self.device, non_blocking=True)

        def fill(passes: slice, rows: slice) -> None:
            found = self.network.passes(self.features[rows], kept[passes])
            found = found.softmax(1, dtype) if self.classes > 1 else found.to(dtype)
            result[passes, rows] = (found.mean(dim=0, keepdim=True) if average else found).mT

        room = LOGITS_AT_ONCE[self.device.type] // self.classes
        if self.features.is_cuda and not average:  # Whole passes come back in one piece.
            self._each(lambda passes: fill(passes, ALL), len(masks), room // len(self.features))
        else:
            self._each(lambda rows: fill(ALL, rows), len(self.features), room // len(masks))
        return result.numpy()

    def _each(self, fill: Callable[[slice], None], count: int, size: int) -> None:
        """Cover range(count) with slices of this size."""
        size = max(1, size)

        def quietly(start: int) -> None:
            with torch.inference_mode():  # It holds for one thread only.
                fill(slice(start, start + size))

        with full_precision(), nullcontext(map) if self.features.is_cuda else cores() as each:
            list(each(quietly, range(0, count, size)))
