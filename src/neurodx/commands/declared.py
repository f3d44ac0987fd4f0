"""The settings that a command has. No config needs to list them all.

A project's copy of a config lacks the settings that later releases add. Each can still be given,
and otherwise has its default: that of the class which `_target_` names, or else the shipped file's.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from inspect import signature
from pkgutil import resolve_name
from typing import Any

import yaml

from neurodx.errors import UserError
from neurodx.persistence.registry import current_path
from neurodx.presets import CONF
from neurodx.text.wording import suggest

BASELINE = ("model", "decision", "mc_dropout", "inner_folds")
_WITHOUT_CLASS = {"trainer": "default", "tracking": "local"}  # groups, and their shipped option


def lacking(command: str, config: dict[str, Any]) -> list[str]:
    """The keys that only the shipped files have."""
    return [
        f"{prefix}{key}"
        for prefix, (node, known) in _places(command, config).items()
        if isinstance(node, dict)
        for key in sorted(known - set(node))
    ]


def of_classes(node: Any, key: str, prefix: str = "") -> Iterator[str]:
    """The keys that the classes above this key take. No other class is imported."""
    if not (isinstance(node, dict) and key.startswith(prefix)):
        return
    if "_target_" in node:
        with suppress(ImportError, AttributeError, TypeError, ValueError):  # Building it says why.
            taken = signature(resolve_name(current_path(str(node["_target_"])))).parameters
            yield from (prefix + name for name in taken)
    for name, value in node.items():
        yield from of_classes(value, key, f"{prefix}{name}.")


def refuse_unread(command: str, config: dict[str, Any]) -> None:
    """`config` is not yet resolved. What has a `_target_` is checked by its class."""
    places = _places(command, config)
    if not isinstance(baselines := config.get("baselines") or {}, dict):
        raise UserError("baselines holds methods by name. Write it in an experiment, or give null.")
    for name, baseline in baselines.items():
        if baseline:
            places[f"baselines.{name}."] = (baseline, set(BASELINE))
    named = set(re.findall(r"\$\{([\w.]+)", str(config)))
    for prefix, (node, known) in places.items():
        if not isinstance(node, dict):
            raise UserError(f"{prefix[:-1]} holds several settings. Write {prefix}KEY=VALUE.")
        for key in (f"{prefix}{each}" for each in node if each not in known):
            if not any(f"{name}.".startswith(f"{key}.") for name in named):
                hint = suggest(key, [prefix + each for each in known])
                raise UserError(f"Nothing reads the setting '{key}'. {hint}")


def _places(command: str, config: dict[str, Any]) -> dict[str, tuple[Any, set[str]]]:
    """By their prefix, the parts of a config that no class reads, and the keys that they have."""
    own = _keys_of(command)
    places: dict[str, tuple[Any, set[str]]] = {"": (config, own)}
    for group, option in _WITHOUT_CLASS.items():
        if group in own and group in config:
            places[f"{group}."] = (config[group], _keys_of(f"{group}/{option}"))
    return places


def _keys_of(name: str) -> set[str]:
    """The keys of a shipped config, with the groups and configs that it takes in."""
    config = yaml.safe_load((CONF / f"{name}.yaml").read_bytes())
    keys = set(config) - {"defaults"}
    for each in config.get("defaults", []):
        if isinstance(each, dict):
            keys |= {group.split()[-1] for group in each}
        elif each != "_self_":
            keys |= _keys_of(each)
    return keys
