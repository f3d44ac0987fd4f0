"""From command-line overrides to a plain, resolved config, through Hydra's compose API."""

import re
from collections.abc import Iterator, Sequence
from functools import reduce
from pathlib import Path
from typing import Any

import yaml
from hydra import compose, initialize_config_dir
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Quote, QuotedString
from hydra.errors import HydraException, MissingConfigException
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

from neurodx.commands.places import CONF, choices
from neurodx.errors import UserError, suggest
from neurodx.redaction import redacted

Config = dict[str, Any]

# Paths, addresses and column names are taken as typed: Hydra's grammar would refuse `a (1).csv`.
AS_TYPED = {
    *(
        "output_dir",
        "input",
        "storage",
        "study",
        "tracking.uri",
        "tracking.experiment",
        "workers.cluster",
    ),
    *("data.source", "data.labels", "data.cache", "data.address", "data.subject", "data.label"),
}
# These say where a run happens and is recorded. They may change when it is carried on.
CIRCUMSTANCES = ("output_dir", "tracking", "workers")
# Hydra would take these for text, and `no` would then count as true.
SPELLINGS = {"yes": "true", "on": "true", "no": "false", "off": "false", "none": "null"}


def load(command: str, overrides: Sequence[str], config_dir: str | None = None) -> Config:
    """The config of a command. Its `choices` name the option that each group took."""
    typed, parsed = {}, []
    for override in overrides:
        key, equals, value = override.partition("=")
        if not equals and not key.startswith("~"):
            raise UserError(f"'{override}' is not a setting. Write KEY=VALUE, or see --help.")
        if _as_typed(command, key):
            typed[key.lstrip("+")] = None if value == "null" and key != "data.source" else value
        else:
            override = (
                f"{key}={SPELLINGS[value.lower()]}" if value.lower() in SPELLINGS else override
            )
            parsed.append(f"+{override}" if key == "experiment" else _grammatical(override))
    config = _composed(command, parsed, config_dir)
    for key, text in typed.items():
        if key not in (known := list(_keys(config))):
            raise UserError(f"There is no setting '{key}' here. {suggest(key, known)}")
        *parents, last = key.split(".")
        reduce(dict.__getitem__, parents, config)[last] = text
    return config


def grid(command: str, overrides: Sequence[str]) -> list[list[str]]:
    """Hydra's --multirun: the overrides of each run, from lists such as `seed=0,1`."""
    runs: list[list[str]] = [[]]
    for override in overrides:
        key = override.partition("=")[0]
        try:
            parsed = (
                None
                if _as_typed(command, key)
                else OverridesParser.create().parse_override(override)
            )
        except HydraException:
            parsed = None
        options = [override]
        if parsed and parsed.is_sweep_override():
            if not parsed.is_discrete_sweep():
                raise UserError(f"{override}: a grid takes lists and ranges. Use neurodx sweep.")
            options = [f"{key}={value}" for value in parsed.sweep_string_iterator()]
        runs = [[*run, option] for run in runs for option in options]
    return runs


def _as_typed(command: str, key: str) -> bool:
    return key.lstrip("+") in AS_TYPED or (command, key) == ("predict", "model")


def _grammatical(override: str) -> str:
    """Names that Hydra's grammar refuses, such as `data.ignore=[Größe (cm)]`, get its quotes."""
    try:
        OverridesParser.create().parse_override(override)
    except HydraException:
        key, _, value = override.partition("=")
        if value.startswith("[") and value.endswith("]"):
            return f"{key}=[{','.join(_quoted(each.strip()) for each in value[1:-1].split(','))}]"
        return f"{key}={_quoted(value)}"
    return override


def _quoted(text: str) -> str:
    return QuotedString(text, Quote.single).with_quotes()


def _composed(command: str, overrides: list[str], config_dir: str | None) -> Config:
    own = []
    if config_dir is not None:
        if not (folder := Path(config_dir).expanduser().resolve()).is_dir():
            raise UserError(f"--config-dir {config_dir}: no such folder. Check the path.")
        names = (file.relative_to(folder) for file in folder.glob("*/*.yaml"))
        if folder != CONF and (taken_names := [name for name in names if (CONF / name).exists()]):
            raise UserError(
                f"{folder / taken_names[0]} has the name of a shipped config, which Hydra would "
                "take in its place. Rename yours, and choose it by that name."
            )
        own = [f"hydra.searchpath=[{_quoted(f'file://{folder}')}]"]
    try:
        with initialize_config_dir(str(CONF), version_base="1.3"):
            composed = compose(command, [*own, *overrides], return_hydra_config=True)
        taken = composed.hydra.runtime.choices
        settings = OmegaConf.masked_copy(composed, [str(k) for k in composed if k != "hydra"])
        config: Any = OmegaConf.to_container(settings, resolve=True)
    except yaml.YAMLError as error:
        raise UserError(f"A config is not valid YAML: {error}") from error
    except (HydraException, OmegaConfBaseException) as error:
        raise UserError(_explained(error, command, overrides, config_dir)) from error
    return config | {"choices": {k: v for k, v in taken.items() if not k.startswith("hydra")}}


def _explained(error: Exception, command: str, overrides: list[str], config_dir: str | None) -> str:
    if isinstance(error, MissingConfigException) and error.missing_cfg_file:
        group, _, name = error.missing_cfg_file.strip("/").rpartition("/")
        return f"There is no {group} '{name}'. {suggest(name, choices(group, config_dir))}"
    if found := re.search(r"Could not (?:override|find) '([^']+)'", str(error)):
        key = found[1]
        others = [each for each in overrides if each.partition("=")[0].lstrip("+") != key]
        if len(others) < len(overrides):
            known = [*_keys(_composed(command, others, config_dir)), "experiment"]
            return f"There is no setting '{key}' here. {suggest(key, known)}"
    if found := re.search(r"Ambiguous value for argument '(.+?)=(.+)'", str(error)):
        return f"{found[1]}={found[2]}: write a list as [{found[2]}], or add --multirun for a grid."
    return f"The config cannot be put together: {str(error).strip().splitlines()[0]}"


def _keys(config: Config, prefix: str = "") -> Iterator[str]:
    for key, value in config.items():
        if key not in ("_target_", "choices"):
            yield f"{prefix}{key}"
            if isinstance(value, dict):
                yield from _keys(value, f"{prefix}{key}.")


def shown(config: Config) -> str:
    """The settings as YAML, fit to be printed or saved."""
    return yaml.safe_dump(redacted(config), sort_keys=False, allow_unicode=True)
