"""What each setting of the network may be."""

import math
from collections.abc import Callable, Mapping
from numbers import Integral, Real
from typing import Any

import numpy as np

from neurodx.errors import UserError
from neurodx.models.network.modules import is_module

OF_CNN_LSTM = ("dropout", "filters", "units")  # A user's module has its own.
Rule = tuple[str, Callable[[Any], bool]]


def _number(value: Any, kind: type = Real) -> bool:
    return isinstance(value, kind) and not isinstance(value, bool) and math.isfinite(value)  # type: ignore[arg-type]


def _whole(least: int, most: int) -> Rule:
    wanted = f"a whole number from {least} to {most}"
    return wanted, lambda value: _number(value, Integral) and least <= value <= most


def _optional(rule: Rule) -> Rule:
    wanted, allows = rule
    return f"null or {wanted}", lambda value: value is None or allows(value)


def _weights(value: Any) -> bool:
    if isinstance(value, Mapping):
        return all(_number(weight) and weight >= 0 for weight in value.values())
    return isinstance(value, str) and value == "balanced"


SEED, IS_SEED = _whole(0, 2**32 - 1)
RULES: dict[str, Rule] = {
    "max_epochs": _whole(1, 1_000_000),
    "batch_size": _whole(1, 1_000_000),
    "passes": _whole(1, 100_000),
    "filters": _whole(1, 4096),
    "units": _whole(1, 4096),
    "patience": _optional(_whole(1, 1_000_000)),
    "random_state": _optional(
        (SEED, lambda value: IS_SEED(value) or isinstance(value, np.random.RandomState))
    ),
    "accelerator": ("auto, cpu or gpu", lambda value: value in ("auto", "cpu", "gpu")),
    "scaling": ("standard or rank", lambda value: value in ("standard", "rank")),
    "learning_rate": ("a number above 0", lambda value: _number(value) and value > 0),
    "dropout": ("at least 0 and under 1", lambda value: _number(value) and 0 <= value < 1),
    "noise": ("a number of 0 or more", lambda value: _number(value) and value >= 0),
    "class_weight": _optional(("'balanced' or a weight of 0 or more for each class", _weights)),
    "progress": ("true or false", lambda value: isinstance(value, bool | np.bool_)),
    "module": _optional(("an instance of torch.nn.Module", is_module)),
}


def check_settings(settings: Mapping[str, Any]) -> None:
    for name, (wanted, allows) in RULES.items():
        if name in settings and not allows(settings[name]):
            raise UserError(f"The network's {name} is {settings[name]!r}; it must be {wanted}.")
