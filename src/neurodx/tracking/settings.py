"""A run's parameters: few and flat. `config.yaml`, among its files, has all settings."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml

from neurodx.presets import CONF, preset

WHOLE = ("model", "decision", "split", "seed", "repeats")
# These shape names and pages, or reach a model only through its own settings.
IDLE = ["baselines", "names", "class_names", "method", "published", "searched_on", "swept"]
IDLE += ["trainer", "choices"]
GROUPS = ("experiment", "data", "split", "scheme", "model", "decision")
OF_RESULTS = ("split", "seed", "repeats", "inner_folds", "coverage", "sensitivity", "prevalence")


def settings_in(folder: Path, summary: Mapping[str, Any]) -> dict[str, Any]:
    """A command's config or, for a folder that Python wrote, what its results say of themselves."""
    if (file := folder / "config.yaml").exists():
        return yaml.safe_load(file.read_bytes())
    method = summary.get("methods_described", {}).get(summary.get("primary_method"), {})
    return {
        **summary.get("settings", {}),
        **{key: _as_config(method[key]) for key in ("view", "model", "decision") if key in method},
        **{key: summary[key] for key in OF_RESULTS if key in summary},
        "data": {"source": "simulated" if summary["simulated"] else "Python"},
    }


def _as_config(value: Any) -> Any:
    """A described part, with a pipeline's steps under their names."""
    match value:
        case {"name": name, "settings": settings}:
            given = {key: _as_config(each) for key, each in settings.items() if each is not None}
            return {"name": name, **given}
        case [[str(), _, *_], *_]:
            return {name: _as_config(step) for name, step, *_ in value}
        case list():
            return [_as_config(each) for each in value]
    return value


def in_effect(settings: Mapping[str, Any]) -> dict[str, Any]:
    """The method and the split, and whatever else differs from its default."""
    choices = {k: v for k, v in settings.get("choices", {}).items() if k in GROUPS and v}
    usual = _shipped("train") | _shipped("measure")
    changed = {key: each for key, each in _unusual(settings, usual).items() if key not in IDLE}
    for group in "data", "scheme":
        if isinstance(own := settings.get(group), Mapping):
            changed[group] = _unusual(own, _option(group, choices.get(group)))
    if source := settings.get("data", {}).get("source"):
        changed["data"]["source"] = source
    whole = {key: settings[key] for key in WHOLE if key in settings}
    kept = {key: _plain(each, key in choices) for key, each in (changed | whole).items()}
    if settings.get("estimator", "classifier") != "classifier":
        for group in "decision", "scheme":
            kept.pop(group, None)
            choices.pop(group, None)
    return kept | {"choices": choices}


def _shipped(name: str) -> dict[str, Any]:
    return yaml.safe_load((CONF / f"{name}.yaml").read_bytes())


def _option(group: str, name: str | None) -> dict[str, Any]:
    """Nothing is usual of a user's own."""
    return preset(group, name) if name and (CONF / group / f"{name}.yaml").exists() else {}


def _unusual(settings: Mapping[str, Any], usual: Mapping[str, Any]) -> dict[str, Any]:
    def is_usual(key: str, value: Any) -> bool:
        return value == usual.get(key) or not (value or usual.get(key))

    return {key: value for key, value in settings.items() if not is_usual(key, value)}


def _plain(value: Any, is_named: bool = False) -> Any:
    """A part goes by the name of its class, unless `choices` names it."""
    if isinstance(value, list) and any(isinstance(each, Mapping) for each in value):
        value = {str(number): each for number, each in enumerate(value, 1)}
    if not isinstance(value, Mapping):
        return value
    plain = {key: _plain(each) for key, each in value.items() if key != "_target_"}
    if "_target_" in value and not is_named:
        plain["name"] = str(value["_target_"]).rpartition(".")[2]
    return plain
