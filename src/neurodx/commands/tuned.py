"""A sweep's config with one trial's settings, and the winner's as an experiment file."""

from copy import deepcopy
from functools import reduce
from typing import Any

import yaml

from neurodx.commands.config import CIRCUMSTANCES, Config, escaped, shown
from neurodx.commands.places import own_folders
from neurodx.errors import UserError
from neurodx.persistence.registry import with_type_ids
from neurodx.presets import CONF
from neurodx.text.wording import suggest

LIMITS = ("trials", "trials_at_once", "most_failures", "prune")
SWEEP_KEYS = ("search", "metric", "storage", "study", *LIMITS)
GROUPS = ("data", "split", "scheme", "model", "decision")


def check_searchable(config: Config, keys: list[str]) -> None:
    known = [f"{group}.{name}" for group in ("model", "decision") for name in config[group]]
    known = [key for key in known if key.split(".")[1] not in ("_target_", "view")]
    if not keys:
        raise UserError(
            f"Model '{config['choices']['model']}' has nothing to search. Write its space in "
            "search/MODEL.yaml, or give one as +search.model.NAME=[1,2,3]."
        )
    for key in keys:
        if key not in known:
            raise UserError(f"search.{key}: no such setting to search. {suggest(key, known)}")
    if config["permutations"]:
        raise UserError("A permutation test would not repeat the search. Set permutations=0.")


def with_settings(config: Config, settings: dict[str, Any]) -> Config:
    """The config of an ordinary run. Baselines that share the model go on sharing it."""
    tuned = deepcopy({key: value for key, value in config.items() if key not in SWEEP_KEYS})
    for baseline in _sharing(tuned):
        baseline["model"] = tuned["model"]
    for key, value in settings.items():
        *parents, last = key.split(".")
        reduce(dict.__getitem__, parents, tuned)[last] = value
    return tuned


def as_experiment(tuned: Config, method: str) -> str:
    """YAML that `train` takes, in which `trainer.*` and `model.*` can still be overridden."""
    kept = {k: v for k, v in tuned.items() if k not in ("choices", *CIRCUMSTANCES)}
    kept = escaped(kept)
    for baseline in _sharing(kept):
        baseline["model"] = "${model}"
    for key, value in kept["trainer"].items():
        if kept["model"].get(key) == value:
            kept["model"][key] = f"${{trainer.{key}}}"
    groups = []
    for group in GROUPS:
        # A shipped option is named, with what differs from it. A user's own is written out whole.
        option = tuned["choices"][group]
        files = [folder / group / f"{option}.yaml" for folder in (CONF, *own_folders(None))]
        usual = [yaml.safe_load(file.read_bytes()) for file in files if file.exists()]
        if files[0].exists() and set(usual[0]) <= set(kept[group]):
            kept[group] = {
                key: value
                for key, value in kept[group].items()
                if not all((key, value) in each.items() for each in usual)
            }
        else:
            option, kept["method"] = None, method
        groups.append({f"override /{group}": option})
    return "# @package _global_\n# the winner of a sweep\n" + shown(
        {"defaults": [*groups, "_self_"], **with_type_ids(kept)}
    )


def _sharing(config: Config) -> list[Config]:
    baselines = (config["baselines"] or {}).values()
    return [each for each in baselines if each and each["model"] == config["model"]]
