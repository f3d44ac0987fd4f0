"""What a notebook hands over: NumPy's values become Python's, and a wrong kind is refused.

The annotations say which kinds are right. Whether a value is in range is for its owner to say.
"""

from collections.abc import Callable, Collection, Mapping, Sequence, Set, ValuesView
from functools import wraps
from inspect import Parameter, signature
from numbers import Real
from os import PathLike, fspath
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, ParamSpec, TypeVar, Union, get_args, get_origin

from neurodx.errors import wrong_kind
from neurodx.text.wording import joined

Given = ParamSpec("Given")
Result = TypeVar("Result")
SINGLE = (str, bool, int, float, NoneType)
LISTS = (Sequence, Collection)
WORDS = {
    "str": "text",
    "bool": "True or False",
    "int": "a whole number",
    "float": "a number",
    "Path": "a path",
    "Sequence": "a list",
    "Collection": "a list",
    "Mapping": "a dict",
    "Callable": "a function, or an instance that can be called",
    "Cohort": "a cohort from neurodx.read",
    "SubjectEstimator": "an estimator, as in SubjectClassifier(model=yours)",
}


def plain(value: Any) -> Any:
    """A setting as JSON takes it. One that needs no change stays the same object, for `clone`."""
    if isinstance(value, PathLike):
        return fspath(value)
    if hasattr(value, "tolist") and not isinstance(value, type) and getattr(value, "ndim", 0) < 2:
        return value.tolist()
    if type(value) in (list, tuple) and any(plain(each) is not each for each in value):
        return type(value)(map(plain, value))
    if type(value) is dict and any(plain(pair) is not pair for pair in value.items()):
        return dict(map(plain, value.items()))
    return value


def checked(function: Callable[Given, Result]) -> Callable[Given, Result]:
    """For a public function."""

    @wraps(function)
    def call(*args: Given.args, **kwargs: Given.kwargs) -> Result:
        bound = signature(function).bind(*args, **kwargs)
        require_kinds(function, bound.arguments)
        bound.arguments.update(plain(dict(bound.arguments)))
        return function(*bound.args, **bound.kwargs)

    return call


def require_kinds(taker: Callable[..., Any], given: Mapping[str, Any]) -> None:
    """Of the arguments that this function or class names."""
    for name, parameter in signature(taker).parameters.items():
        kinds = _kinds(parameter.annotation)
        if name not in given or not kinds or parameter.kind is parameter.VAR_KEYWORD:
            continue
        values = given[name] if parameter.kind is parameter.VAR_POSITIONAL else [given[name]]
        for value in values:
            if not _fits(plain(value), kinds):
                names = [kind.__name__ for kind in kinds if kind is not NoneType]
                wanted = dict.fromkeys(WORDS.get(each, f"a {each}") for each in names)
                raise wrong_kind(name, value, joined(list(wanted), "or"))


def _kinds(annotation: Any) -> list[type]:
    """Empty where anything will do, or where a class is only named."""
    parts = get_args(annotation) if get_origin(annotation) in (Union, UnionType) else [annotation]
    kinds = [get_origin(part) or part for part in parts]
    is_known = all(isinstance(kind, type) and kind not in (Any, Parameter.empty) for kind in kinds)
    return kinds if is_known else []


def _fits(value: Any, kinds: list[type]) -> bool:
    """A class may be named 0, and one name stands for a list of one."""
    if isinstance(value, type):
        return False
    if isinstance(value, tuple(Sequence if kind is Collection else kind for kind in kinds)):
        return True
    if isinstance(value, str) and Path in kinds:
        return True
    if isinstance(value, Real | str | None):
        takes_plain_values = set(kinds) <= {*SINGLE, *LISTS, Mapping}
        return takes_plain_values and set(kinds) != {Mapping, NoneType}
    return isinstance(value, Set | ValuesView) and not set(kinds).isdisjoint(LISTS)
