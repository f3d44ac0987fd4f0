"""A user's `torch.nn.Module`: how it is known and stored. Asking imports no PyTorch."""

import sys
from typing import Any

import numpy as np

from neurodx.errors import UserError

LAYERS = "torch.nn.modules."


def is_module(value: Any) -> bool:
    return isinstance(value, getattr(sys.modules.get("torch.nn"), "Module", ()))


def is_layer(kind: Any) -> bool:
    """Whether it is one of PyTorch's own classes of module."""
    from torch import nn

    is_own = isinstance(kind, type) and kind.__module__.startswith(LAYERS)
    return is_own and issubclass(kind, nn.Module)


def reads_time(module: Any) -> bool:
    """Whether it has a layer that slides or steps along a series."""
    from torch import nn

    kinds = nn.modules.conv._ConvNd, nn.RNNBase, nn.RNNCellBase, nn.MultiheadAttention
    return any(isinstance(layer, kinds) for layer in module.modules())


def fields_of(module: Any) -> dict[str, Any]:
    """Without the bookkeeping that every module starts with, which changes between releases."""
    from torch import nn

    if any(map(nn.parameter.is_lazy, module.parameters(recurse=False))):
        raise UserError(
            f"The module's {type(module).__name__} has no shape yet, so it cannot be saved. "
            "Give that layer its sizes."
        )
    blank, state = vars(nn.Module()), module.__getstate__()
    return {name: each for name, each in state.items() if name not in blank or each != blank[name]}


def restore(module: Any, fields: dict[str, Any]) -> None:
    from torch import nn

    nn.Module.__init__(module)
    module.__setstate__(vars(module) | fields)


def tensor_fields(value: Any) -> dict[str, Any] | None:
    """None for what is neither a tensor nor its place. A loaded one lies on the CPU."""
    if not type(value).__module__.startswith("torch"):
        return None
    import torch

    if isinstance(value, torch.device):
        return {"values": None}
    if not isinstance(value, torch.Tensor):
        return None
    learns = value.requires_grad if isinstance(value, torch.nn.Parameter) else None
    return {"values": value.numpy(force=True), "learns": learns}


def tensor_of(values: np.ndarray | None, learns: bool | None = None) -> Any:
    import torch

    if values is None:
        return torch.device("cpu")
    tensor = torch.tensor(values)
    return tensor if learns is None else torch.nn.Parameter(tensor, learns)
