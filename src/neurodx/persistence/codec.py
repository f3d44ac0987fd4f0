"""Trained objects as JSON and safetensors. Reading them back calls no code that a file names.

An object is stored as its type and its fields. It is rebuilt without its constructor, and only if
that type is in our registry, is an estimator of scikit-learn or a layer of PyTorch, or is trusted
by the caller. A function is stored as its name, and must be harmless or trusted.
"""

import copyreg
import inspect
import math
import sys
from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import cache
from pathlib import PurePath
from pkgutil import resolve_name
from typing import Any

import numpy as np

from neurodx.errors import UserError
from neurodx.models.network import modules
from neurodx.persistence import scikit
from neurodx.persistence.functions import HARMLESS, name_of
from neurodx.persistence.registry import TYPES, type_id

Arrays = dict[str, np.ndarray]
Trust = Collection[str | Callable[..., Any]]  # a user's classes and functions, or their names


def encode(value: Any, arrays: Arrays) -> Any:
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
        case tuple() | range() if type(value) in (tuple, range):
            return {"tuple": encode(list(value), arrays)}
        case tuple() if scikit.is_trusted(type(value)):
            return {"type": _public_name(type(value)), "items": encode(list(value), arrays)}
        case set():
            return {"set": encode(sorted(value, key=str), arrays)}
        case slice():
            return {"slice": encode([value.start, value.stop, value.step], arrays)}
        case dict():
            return {"dict": [encode(list(pair), arrays) for pair in value.items()]}
        case np.ndarray() if value.dtype.kind in "OU":
            cells = [c if type(c) is str else encode(c, arrays) for c in value.ravel().tolist()]
            return {"cells": cells, "shape": value.shape, "text": value.dtype.kind == "U"}
        case np.ndarray() if value.dtype.names:
            return {"records": {name: encode(value[name], arrays) for name in value.dtype.names}}
        case np.ndarray():
            arrays[name := str(len(arrays))] = np.array(value, order="C")
            return {"array": name}
        case np.dtype() if not value.names:
            return {"dtype": value.str}
        case np.random.RandomState() | np.random.Generator():
            return None  # Only training draws from it.
    return _encode_object(value, arrays)


def _encode_object(value: Any, arrays: Arrays) -> dict[str, Any]:
    kind = type_id(type(value)) or _public_name(type(value))
    assert not kind.startswith("neurodx."), f"{kind} needs an id in persistence/registry.py"
    if kind == scikit.TREE:
        return {"tree": encode(scikit.fields_of(value), arrays)}
    if tensor := modules.tensor_fields(value):
        return {"tensor": encode(tensor, arrays)}
    if not _is_plain(value):
        if name := name_of(value):
            return {"function": name}
        raise UserError(_unsavable(value, kind))
    fields = modules.fields_of(value) if modules.is_module(value) else value.__getstate__() or {}
    if scikit.is_own(type(value)):
        fields = fields | dict.fromkeys(fields.keys() & scikit.LEFT_OUT)
    return {"type": kind, "fields": {name: encode(each, arrays) for name, each in fields.items()}}


def _unsavable(value: Any, kind: str) -> str:
    if inspect.isroutine(value):
        return (
            f"The model holds the function {value.__name__}, which cannot be saved. "
            "Define it with def, at the top level of a file."
        )
    return (
        f"The model holds a {kind}, which cannot be saved without pickle. "
        "Keep its fitted state in NumPy arrays, plain values and scikit-learn estimators."
    )


def decode(stored: Any, arrays: Arrays, trust: Trust = (), imported: bool = False) -> Any:
    """`imported` trusts the types, but not the functions, of modules that are in use already."""
    own = {
        each if isinstance(each, str) else name_of(each) or _public_name(each): each
        for each in trust
    }
    return _Decoder(arrays, own, imported).decoded(stored)


@dataclass(frozen=True)
class _Decoder:
    arrays: Arrays
    own: dict[str, Any]  # by name: the thing itself, or the name
    imported: bool

    def decoded(self, stored: Any) -> Any:
        inner = self.decoded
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
                return self.arrays[name]
            case {"cells": cells, "shape": shape, "text": text}:
                values = np.fromiter(inner(cells), dtype=object).reshape(shape)
                return values.astype(str) if text else values
            case {"tree": fields}:
                return scikit.tree_of(inner(fields))
            case {"type": kind, "fields": fields}:
                return _rebuilt(self._type(kind), {key: inner(fields[key]) for key in fields})
            case {"type": kind, "items": items}:
                return tuple.__new__(self._type(kind), inner(items))
            case {"set": items}:
                return set(inner(items))
            case {"slice": ends}:
                return slice(*inner(ends))
            case {"records": columns}:
                parts = {name: inner(each) for name, each in columns.items()}
                layout = np.dtype([(name, each.dtype) for name, each in parts.items()])
                return np.rec.fromarrays([*parts.values()], layout).view(layout, np.ndarray)
            case {"dtype": text}:
                return np.dtype(text)
            case {"tensor": fields}:
                return modules.tensor_of(**inner(fields))
            case {"function": name}:
                return _imported(name) if name in HARMLESS else self._own(name)
        return stored

    def _type(self, kind: str) -> Any:
        if kind in TYPES:
            return _imported(TYPES[kind])
        if kind.startswith("sklearn.") and scikit.is_trusted(_imported(kind)):
            return _imported(kind)
        if kind.startswith(modules.LAYERS) and modules.is_layer(_imported(kind)):
            return _imported(kind)
        if self.imported and kind.rpartition(".")[0] in sys.modules:
            return _imported(kind)
        return self._own(kind)

    def _own(self, name: str) -> Any:
        if name not in self.own:
            raise UserError(
                f"The model holds a {name}, which is not a trusted type. "
                f"If that code is your own, add 'trust=[{name}]'."
            )
        return _imported(name) if isinstance(self.own[name], str) else self.own[name]


def _rebuilt(kind: type, fields: dict[str, Any]) -> Any:
    made: Any = object.__new__(kind)
    if modules.is_module(made):
        modules.restore(made, fields)
        return made
    vars(made).update(_defaults(kind) | fields)
    if scikit.is_own(kind):
        scikit.restore(made)
    return made


def _is_plain(value: Any) -> bool:
    """Whether an object is nothing but its fields."""
    is_function = inspect.isroutine(value) or isinstance(value, type | np.ufunc)
    if is_function or not hasattr(value, "__dict__"):
        return False
    reduced = value.__reduce_ex__(2)
    is_bare = reduced[:2] == (copyreg.__newobj__, (type(value),))  # type: ignore[attr-defined]
    return is_bare and isinstance(reduced[2], dict | None)


def _public_name(kind: Any) -> str:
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


@cache
def _imported(path: str) -> Any:
    module, _, name = path.rpartition(".")
    return resolve_name(f"{module}:{name}")
