"""Refusing settings that nothing reads. Hydra takes any `+key=value`, and it would seem used."""

import re
from collections.abc import Iterator
from typing import Any

import yaml

from neurodx.errors import UserError
from neurodx.presets import CONF
from neurodx.text.wording import suggest

BASELINE = ("model", "decision", "mc_dropout")


def refuse_unread(command: str, config: dict[str, Any]) -> None:
    """`config` is not yet resolved. What has a `_target_` is checked by its class."""
    own = _keys_of(command)
    places: dict[str, tuple[Any, set[str]]] = {"": (config, own)}
    for group, option in (("trainer", "default"), ("tracking", "local")):
        if group in own:
            places[f"{group}."] = (config.get(group), _keys_of(f"{group}/{option}"))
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
    if missing := sorted(own - set(config)):
        raise UserError(f"The setting '{missing[0]}' cannot be removed. Give it a value, or null.")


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


def keys_in(config: dict[str, Any], prefix: str = "") -> Iterator[str]:
    for key, value in config.items():
        if key not in ("_target_", "choices", "overrides"):
            yield f"{prefix}{key}"
            if isinstance(value, dict):
                yield from keys_in(value, f"{prefix}{key}.")
