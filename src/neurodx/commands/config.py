"""From command-line overrides to a plain, resolved config, through Hydra's compose API."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import yaml
from hydra import compose, initialize_config_dir
from hydra.core.global_hydra import GlobalHydra
from hydra.errors import ConfigCompositionException, HydraException, MissingConfigException
from omegaconf import DictConfig, OmegaConf, open_dict
from omegaconf.errors import OmegaConfBaseException

from neurodx.commands import declared, text
from neurodx.commands.overrides import grammatical, key_of, parsed, quoted
from neurodx.commands.places import choices, own_folders
from neurodx.commands.text import keys_in
from neurodx.errors import UserError
from neurodx.presets import CONF, for_scores
from neurodx.text.redaction import redacted
from neurodx.text.wording import suggest

Config = dict[str, Any]

NO_HYDRA = "Hydra's own settings are not used. Give output_dir=PATH, --config-dir or --multirun."
COLLECTION = re.compile(r"\{.*\}|\[.*\]")
HYDRAS_OUTPUT = "outputs/${now:%Y-%m-%d}/${now:%H-%M-%S}"


def load(command: str, overrides: Sequence[str], config_dir: str | None = None) -> Config:
    """The config of a command, with the option that each group took and the overrides."""
    # Hydra would take the path of a saved model for an option of the group `model`.
    is_saved = text.is_text(command, "model")
    passed = [each for each in overrides if not (is_saved and key_of(each) == "model")]
    for_hydra = [_for_hydra(command, each) for each in passed]
    try:
        composed, taken = _overridden(command, for_hydra, config_dir)
        model = str(taken.get("model"))
        if composed.get("estimator") == "regressor" and for_scores(model) != model:
            # For a score, model=cnn_lstm means that network's regressor.
            for_hydra = [each for each in for_hydra if key_of(each) != "model"]
            for_hydra.append(f"model={for_scores(model)}")
            composed, taken = _overridden(command, for_hydra, config_dir)
        declared.refuse_unread(command, _plain(composed, resolve=False))
        for override in overrides:
            _keep_as_typed(command, override, composed)
        config = _plain(composed, resolve=True)
    except yaml.YAMLError as error:
        raise UserError(f"A config is not valid YAML: {error}") from error
    except UserError:
        raise
    except (HydraException, OmegaConfBaseException, ValueError) as error:
        raise UserError(_explained(error, config_dir)) from error
    return config | {"choices": taken, "overrides": list(overrides)}


def _for_hydra(command: str, override: str) -> str:
    """For text, Hydra only has to make the place."""
    key = key_of(override)
    if re.match(r"hydra\b", key):
        raise UserError(f"{key}: {NO_HYDRA}")
    if command in text.OF_A_MODEL and override.startswith("data."):  # Its reader checks them.
        override = f"++{override}"
    if "=" in override and not override.startswith("~") and text.is_text(command, key):
        return f"++{key}=null" if override.startswith("+") else f"{key}=null"
    if _is_collection(override):
        return f"{override.partition('=')[0]}=null"
    found = parsed(override := grammatical(override))
    if key.startswith("data.") and found and found.is_sweep_override():  # A name may hold a comma.
        return f"{override.partition('=')[0]}={quoted(override.partition('=')[2])}"
    return override


def _keep_as_typed(command: str, override: str, config: DictConfig) -> None:
    key, value = key_of(override), override.partition("=")[2]
    if override.startswith("~"):
        return
    kind: type | None = str if text.is_text(command, key) else None
    if not kind and key.startswith("data."):
        kind = text.reader_takes(config, key)
        if kind is not str and (found := parsed(override)) and found.is_sweep_override():
            raise UserError(_several(key, value))
        if not kind and _is_collection(override):  # Hydra would merge it with the config's own.
            OmegaConf.update(config, key, _collection(value), merge=False)
    if kind:
        OmegaConf.update(config, key, escaped(text.as_typed(value, kind, config)), merge=False)


def _is_collection(override: str) -> bool:
    key, _, value = override.partition("=")
    return key.lstrip("+").startswith("data.") and bool(COLLECTION.fullmatch(value))


def _collection(value: str) -> Any:
    """In Hydra's grammar or, where that refuses a name such as `Größe (cm)`, in YAML's."""
    if not (found := parsed(f"key={value}")) and "{" in value:
        return escaped(yaml.load(value, yaml.BaseLoader))
    found = found or parsed(grammatical(f"key={value}"))
    return found.value() if found else value


def _overridden(
    command: str, overrides: list[str], config_dir: str | None
) -> tuple[DictConfig, Config]:
    """Hydra changes only the keys that the files list. The others that exist are added."""
    try:
        return _composed(command, overrides, config_dir)
    except ConfigCompositionException:
        values = [each for each in overrides if _is_value(each, config_dir)]
        others = [each for each in overrides if each not in values]
        base = _composed(command, others, config_dir)[0]
    listed = _plain(base, resolve=False)
    for key in map(key_of, values):
        value = OmegaConf.select(base, key, default=..., throw_on_resolution_failure=False)
        if value is not ...:
            continue
        of_classes = set(declared.of_classes(listed, key))
        if not of_classes & {key, key.rpartition(".")[0]}:
            hint = suggest(key, {*keys_in(listed), *of_classes, "experiment"})
            raise UserError(f"There is no setting '{key}' here. {hint}")
    added = [f"++{each}" if each in values else each for each in overrides]
    return _composed(command, added, config_dir)


def _is_value(override: str, config_dir: str | None) -> bool:
    """It neither adds nor removes, and chooses no option of a group."""
    is_group = choices(key_of(override).partition("@")[0], config_dir)
    return not override.startswith(("+", "~")) and not is_group


def _composed(
    command: str, overrides: list[str], config_dir: str | None
) -> tuple[DictConfig, Config]:
    composed, taken = _from(own_folders(config_dir), command, overrides)
    if lacking := declared.lacking(command, _plain(composed, resolve=False)):
        if removed := {key_of(each) for each in overrides if each.startswith("~")} & {*lacking}:
            raise UserError(
                f"The setting '{min(removed)}' cannot be removed. Give it a value, or null."
            )
        shipped, defaults = _from([], command, [])
        for key in lacking:
            OmegaConf.update(composed, key, OmegaConf.select(shipped, key), force_add=True)
        taken = defaults | taken
    return composed, taken


def _from(folders: list[Path], command: str, overrides: list[str]) -> tuple[DictConfig, Config]:
    """A file of the user's own is taken before a shipped one of the same name."""
    with initialize_config_dir(str(CONF), version_base="1.3"):
        search_path = GlobalHydra.instance().config_loader().get_search_path()
        for folder in folders:
            search_path.prepend("user", f"file://{folder}")
        # With this override, Hydra reads its search path anew.
        composed = compose(command, ["hydra.searchpath=[]", *overrides], return_hydra_config=True)
    with open_dict(composed):
        hydra = _plain(composed.pop("hydra"), resolve=False)
    if hydra["run"]["dir"] != HYDRAS_OUTPUT:
        raise UserError(f"hydra.run.dir: {NO_HYDRA}")
    taken = hydra["runtime"]["choices"].items()
    return composed, {group: name for group, name in taken if not group.startswith("hydra")}


def _plain(config: DictConfig, resolve: bool) -> Any:
    return OmegaConf.to_container(config, resolve=resolve)


def _explained(error: Exception, config_dir: str | None) -> str:
    if isinstance(error, MissingConfigException) and error.missing_cfg_file:
        group, _, name = error.missing_cfg_file.strip("/").rpartition("/")
        return f"There is no {group} '{name}'. {suggest(name, choices(group, config_dir))}"
    if found := re.search(r"Ambiguous value for argument '(.+?)=(.+)'", str(error)):
        return _several(found[1], found[2])
    return f"The config cannot be put together: {str(error).strip().splitlines()[0]}"


def _several(key: str, value: str) -> str:
    return f"{key}={value}: write a list as [{value}], or add --multirun for a grid."


def escaped(node: Any) -> Any:
    """A copy in which no path or name is taken for an interpolation."""
    if isinstance(node, dict):
        return {key: escaped(value) for key, value in node.items()}
    if isinstance(node, list):
        return [escaped(each) for each in node]
    return re.sub(r"(\\*)\$\{", r"\1\1\\${", node) if isinstance(node, str) else node


def shown(config: Config) -> str:
    """The settings as YAML, fit to be printed or saved."""
    settings = {key: value for key, value in config.items() if key != "overrides"}
    return yaml.safe_dump(redacted(settings), sort_keys=False, allow_unicode=True)
