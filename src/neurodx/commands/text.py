"""Settings that are the user's own text: paths, addresses, patterns, names of columns and classes.

Hydra would read `007` as 7, `no` as false and `[a-z]` as a list. Text is taken as typed instead.
"""

import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from difflib import get_close_matches
from pathlib import Path
from pkgutil import resolve_name
from types import NoneType, UnionType
from typing import Any, Union, cast, get_args, get_origin, get_type_hints

from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from neurodx.commands.overrides import is_list, items, unquoted
from neurodx.errors import UserError
from neurodx.persistence.registry import current_path
from neurodx.text.wording import suggest

# A reader declares the types of its own settings. These belong to no class.
TEXT = re.compile(
    r"output_dir|input|storage|study|method|positive|control|class_names\..+|workers\.cluster"
    r"|tracking\.(?!tags$).+"
)
OF_A_MODEL = ("predict", "evaluate", "serve")  # the commands that take a saved one
TABLES = "neurodx.data.table.TableReader"  # stands for the reader inside a saved model
INTERPOLATION = re.compile(r"\$\{([^{}]*)\}")


def is_text(command: str, key: str) -> bool:
    """Whether this is text whatever the rest of the config says."""
    names_a_model = key == "model" and command in OF_A_MODEL
    return names_a_model or key == "data.source" or bool(TEXT.fullmatch(key))


def reader_takes(config: DictConfig, key: str) -> type | None:
    """`str` or `list`, if the reader declares this setting as a text or as several."""
    try:
        reader = resolve_name(current_path(str(config.data.get("_target_", TABLES))))
        declared = get_type_hints(reader.__init__)[key.partition(".")[2]]
    except (ImportError, AttributeError, KeyError, NameError, ValueError):
        return None
    kinds = set(get_args(declared) if get_origin(declared) in (Union, UnionType) else [declared])
    kinds -= {NoneType, Path}
    if kinds <= {str}:
        return str
    return list if all(map(_holds_texts, kinds - {str})) else None


def _holds_texts(kind: Any) -> bool:
    is_collection = isinstance(origin := get_origin(kind), type) and issubclass(origin, Collection)
    return is_collection and get_args(kind) in ((str,), (str, ...))


def as_typed(value: str, kind: type, config: DictConfig) -> Any:
    if value == "null":
        return None
    if kind is list and is_list(value):
        return [_interpolated(each, config) for each in items(value)]
    return _interpolated(unquoted(value), config)


def _interpolated(text: str, config: DictConfig) -> str:
    """`out/${seed}` gets the seed. A `${…}` that is nothing like a setting is part of the text."""

    def resolved(found: re.Match[str]) -> str:
        with suppress(OmegaConfBaseException):
            return str(DictConfig({"value": found[0]}, parent=config).value)
        known = list(keys_in(cast(dict[str, Any], OmegaConf.to_container(config))))
        if found[1].startswith(("hydra", "oc.")) or get_close_matches(found[1], known, cutoff=0.8):
            raise UserError(f"{found[0]} cannot be filled in. {suggest(found[1], known)}")
        return found[0]

    return INTERPOLATION.sub(resolved, text)


def keys_in(config: dict[str, Any], prefix: str = "") -> Iterator[str]:
    for key, value in config.items():
        if key not in ("_target_", "choices", "overrides"):
            yield f"{prefix}{key}"
            if isinstance(value, dict):
                yield from keys_in(value, f"{prefix}{key}.")
