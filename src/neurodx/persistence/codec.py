"""Trained objects as JSON and safetensors. Reading them back calls no code that a file names.

An object is stored as its type and its fields. It is rebuilt without its constructor, and only if
that type is in our registry, is a scikit-learn estimator, or is trusted by the caller.
"""

import copyreg
import inspect
import math
import sys
from collections.abc import Container
from functools import cache
from pathlib import PurePath
from pkgutil import resolve_name
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator

from neurodx.errors import UserError
from neurodx.persistence.registry import TYPES, type_id

TREE = "sklearn.tree._tree.Tree"
NODE_FIELDS = (
    *("left_child", "right_child", "feature", "threshold", "missing_go_to_left"),
    *("impurity", "n_node_samples", "weighted_n_node_samples"),
)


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
        case tuple() if type(value) is tuple:
            return {"tuple": encode(list(value), arrays)}
        case dict():
            return {"dict": [encode(list(pair), arrays) for pair in value.items()]}
        case np.ndarray() if value.dtype.kind in "OU":
            cells = [c if type(c) is str else encode(c, arrays) for c in value.ravel().tolist()]
            return {"cells": cells, "shape": value.shape, "text": value.dtype.kind == "U"}
        case np.ndarray() if not value.dtype.names:
            arrays[name := str(len(arrays))] = np.array(value, order="C")
            return {"array": name}
        case np.random.RandomState():
            return None  # Only training draws from it.
    return _encode_object(value, arrays)


def _encode_object(value: Any, arrays: dict[str, np.ndarray]) -> dict[str, Any]:
    kind = type_id(type(value)) or _public_name(type(value))
    assert not kind.startswith("neurodx."), f"{kind} needs an id in persistence/registry.py"
    if kind == TREE:
        return {"tree": encode(fields_of(value), arrays)}
    if not _is_plain(value):
        raise UserError(
            f"The model holds a {kind}, which cannot be saved without pickle. "
            "Keep its fitted state in NumPy arrays, plain values and scikit-learn estimators."
        )
    fields = value.__getstate__() or {}
    return {"type": kind, "fields": {name: encode(each, arrays) for name, each in fields.items()}}


def decode(stored: Any, arrays: dict[str, np.ndarray], trust: Container[str] = ()) -> Any:
    def inner(part: Any) -> Any:
        return decode(part, arrays, trust)

    match stored:
        case str():
            return stored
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
        case {"cells": cells, "shape": shape, "text": text}:
            values = np.fromiter(inner(cells), dtype=object).reshape(shape)
            return values.astype(str) if text else values
        case {"tree": fields}:
            return tree_of(inner(fields))
        case {"type": kind, "fields": fields}:
            made: Any = object.__new__(_trusted(kind, trust))
            vars(made).update(
                _defaults(made.__class__) | {name: inner(each) for name, each in fields.items()}
            )
            return made
    return stored


def _is_plain(value: Any) -> bool:
    """Whether an object is nothing but its fields."""
    if inspect.isroutine(value) or isinstance(value, type) or not hasattr(value, "__dict__"):
        return False
    return value.__reduce_ex__(2)[:2] == (copyreg.__newobj__, (type(value),))  # type: ignore[attr-defined]


def _public_name(kind: type) -> str:
    """sklearn.svm.SVC for sklearn.svm._classes.SVC: private modules move between releases."""
    public = kind.__module__.partition("._")[0]
    exported = getattr(sys.modules.get(public), kind.__qualname__, None) is kind
    return f"{public if exported else kind.__module__}.{kind.__qualname__}"


@cache
def _defaults(kind: type) -> dict[str, Any]:
    """A setting that a later release adds to a type takes its default."""
    settings = inspect.signature(kind).parameters.values()
    plain = (type(None), bool, int, float, str, tuple)
    return {each.name: each.default for each in settings if isinstance(each.default, plain)}


def _trusted(kind: str, trust: Container[str]) -> type:
    if kind in TYPES or kind in trust:
        return _imported(TYPES.get(kind, kind))
    if kind.startswith("sklearn."):
        found = _imported(kind)
        is_own = isinstance(found, type) and found.__module__.startswith("sklearn.")
        if is_own and issubclass(found, BaseEstimator):
            return found
    raise UserError(
        f"The model holds a {kind}, which is not a trusted type. "
        f"If that code is your own, add 'trust=[{kind}]'."
    )


@cache
def _imported(path: str) -> Any:
    module, _, name = path.rpartition(".")
    return resolve_name(f"{module}:{name}")


def fields_of(tree: Any) -> dict[str, Any]:
    """A scikit-learn tree as plain arrays, for its own layout changes between releases."""
    state = tree.__getstate__()
    nodes = {name: state["nodes"][name] for name in NODE_FIELDS}
    return nodes | {"values": state["values"], "depth": tree.max_depth, "columns": tree.n_features}


def tree_of(fields: dict[str, Any]) -> Any:
    """scikit-learn follows a tree's indices unchecked, so they are checked here."""
    size, outputs, classes = fields["values"].shape
    kind, (columns, _, _, *newer), state = _blank(fields["columns"])
    nodes = np.zeros(size, state["nodes"].dtype)
    for name in NODE_FIELDS:
        nodes[name] = fields[name]
    forks = np.flatnonzero(nodes["left_child"] != -1)
    children = np.array([nodes["left_child"][forks], nodes["right_child"][forks]])
    features = nodes["feature"][forks]
    if not (
        0 <= fields["depth"] < size
        and np.all((children > forks) & (children < size))
        and np.all((features >= 0) & (features < columns))
    ):
        raise ValueError("a tree points outside itself")
    tree = kind(columns, np.full(outputs, classes, np.intp), outputs, *newer)
    sizes = {"node_count": size, "max_depth": fields["depth"]}
    tree.__setstate__(state | sizes | {"nodes": nodes, "values": fields["values"]})
    return tree


@cache
def _blank(columns: int) -> tuple[Any, ...]:
    """How the installed scikit-learn builds a tree over so many columns of numbers."""
    from sklearn.tree import DecisionTreeRegressor

    return DecisionTreeRegressor().fit(np.zeros((1, columns)), [0]).tree_.__reduce__()
