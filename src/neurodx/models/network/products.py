"""Matrix products by the quickest way that PyTorch has on each device."""

from typing import Any

import torch
from torch import Tensor

from neurodx.models.network.devices import quickest_float

WORTH_A_CALL = 2**21  # multiplications; smaller products are quicker all in one call


def stacked_product(left: Tensor, right: Tensor) -> Tensor:
    """left @ right for stacks of matrices. On AMD's CPUs oneDNN takes half the time of MKL."""
    large = left.shape[1] * right.shape[1] * right.shape[2] >= WORTH_A_CALL
    if large and left.is_cpu and torch.backends.mkldnn.is_available():
        return _OneDnnProduct.apply(left, right)
    return left @ right


class _OneDnnProduct(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, left: Tensor, right: Tensor) -> Tensor:
        context.save_for_backward(left, right)
        return _by_onednn(left, right)

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor, Tensor]:
        # Gradients stand the rounding, for a batch's own noise is far larger.
        left, right, gradient = (
            each.to(quickest_float()) for each in (*context.saved_tensors, *gradients)
        )
        if gradient.dtype == torch.bfloat16:
            return (gradient @ right.mT).float(), (left.mT @ gradient).float()
        return _by_onednn(gradient, right.mT), _by_onednn(left.mT, gradient)


def _by_onednn(left: Tensor, right: Tensor) -> Tensor:
    linear = torch.ops.mkldnn._linear_pointwise
    pairs = zip(left, right.mT, strict=True)
    return torch.stack([linear(rows, weight, None, "none", [], "") for rows, weight in pairs])
