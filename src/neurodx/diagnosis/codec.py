"""Trained objects as JSON and safetensors. Reading them back calls no code that a file names.

An object is stored as its type's name and its fields. It is rebuilt without its constructor, and
only if that type is a scikit-learn estimator, one of our pipeline's own, or trusted by the caller.
"""

import copyreg
import dataclasses
import inspect
import math
from collections.abc import Collection
from importlib import import_module
from pathlib import PurePath
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator

from neurodx.errors import UserError

TRUSTED_PACKAGES = (
    "neurodx.data.",
    "neurodx.views.",
    "neurodx.models.",
    "neurodx.decisions.",
    "neurodx.diagnosis.",
    "neurodx.explanation.",
    "sklearn.",
)
TREE = "sklearn.tree._tree.Tree"


def encode(value: Any, arrays: dict[str, np.ndarray]) -> Any:
    """The JSON form of a value. Its numeric arrays go into `arrays`."""
    match value:
        case np.generic():
            return encode(value.item(), arrays)
        case float() if not math.isfinite(value):
            return {"float": str(value)}
        case None | bool() | int() | float() | str():
            return value
        case PurePath():
            return str(value)
        case list():
            return [encode(each, arrays) for each in value]
        case tuple():
            return {"tuple": encode(list(value), arrays)}
        case dict():
            return {"dict": [encode(list(pair), arrays) for pair in value.items()]}
        case np.ndarray() if value.dtype.names:
            return {"records": encode({name: value[name] for name in value.dtype.names}, arrays)}
        case np.ndarray() if value.dtype.kind in "OU":
            cells = encode(value.ravel().tolist(), arrays)
            return {"cells": cells, "shape": value.shape, "text": value.dtype.kind == "U"}
        case np.ndarray():
            arrays[name := str(len(arrays))] = np.array(value, order="C")
            return {"array": name}
        case np.random.RandomState():
            return None  # Only training draws from it.
    kind = f"{type(value).__module__}.{type(value).__qualname__}"
    if kind == TREE:
        _, sizes, state = value.__reduce__()
        return {"tree": encode(sizes, arrays), "state": encode(state, arrays)}
    if inspect.isroutine(value) or value.__reduce_ex__(2)[0] is not copyreg.__newobj__:  # type: ignore[attr-defined]
        raise UserError(
            f"The model holds a {kind}, which cannot be saved without pickle. "
            "Keep its fitted state in NumPy arrays, plain values and scikit-learn estimators."
        )
    return {"type": kind, "state": encode(value.__getstate__() or {}, arrays)}


def decode(stored: Any, arrays: dict[str, np.ndarray], trust: Collection[str] = ()) -> Any:
    def inner(part: Any) -> Any:
        return decode(part, arrays, trust)

    match stored:
        case list():
            return [inner(each) for each in stored]
        case {"float": text}:
            return float(text)
        case {"tuple": items}:
            return tuple(inner(items))
        case {"dict": pairs}:
            return dict(inner(pairs))
        case {"array": name}:
            return arrays[name]
        case {"records": columns}:
            fields = inner(columns)
            layout = [(name, column.dtype) for name, column in fields.items()]
            return np.asarray(np.rec.fromarrays(fields.values(), dtype=layout))
        case {"cells": cells, "shape": shape, "text": text}:
            values = np.fromiter(inner(cells), dtype=object).reshape(shape)
            return values.astype(str) if text else values
        case {"tree": sizes, "state": state}:
            return _tree(inner(sizes), inner(state))
        case {"type": kind, "state": state}:
            made: Any = object.__new__(_trusted(kind, trust))
            vars(made).update(inner(state))
            return made
    return stored


def _trusted(kind: str, trust: Collection[str]) -> type:
    module, _, name = kind.rpartition(".")
    if kind in trust:
        return getattr(import_module(module), name)
    if kind.startswith(TRUSTED_PACKAGES):
        found = getattr(import_module(module), name)
        own = isinstance(found, type) and f"{found.__module__}.".startswith(TRUSTED_PACKAGES)
        if own and (issubclass(found, BaseEstimator) or dataclasses.is_dataclass(found)):
            return found
    raise UserError(
        f"The model holds a {kind}, which is not a trusted type. "
        f"If that code is your own, add 'trust=[{kind}]'."
    )


def _tree(sizes: tuple[Any, ...], state: dict[str, Any]) -> Any:
    """scikit-learn follows a tree's indices unchecked, so they are checked here."""
    from sklearn.tree._tree import NODE_DTYPE, Tree

    nodes = state["nodes"].astype(NODE_DTYPE)
    forks = np.flatnonzero(nodes["left_child"] != -1)
    children = np.array([nodes["left_child"][forks], nodes["right_child"][forks]])
    features = nodes["feature"][forks]
    if not (
        state["node_count"] == len(nodes) > 0
        and np.all((children > forks) & (children < len(nodes)))
        and np.all((features >= 0) & (features < sizes[0]))
    ):
        raise ValueError("a tree points outside itself")
    tree = Tree(*sizes)
    tree.__setstate__(state | {"nodes": nodes})
    return tree
