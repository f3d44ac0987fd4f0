"""The shipped YAML files, and the objects that they describe. It imports nothing heavy."""

import re
from copy import deepcopy
from functools import cache
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from neurodx.arguments import plain, require_kinds
from neurodx.errors import UserError
from neurodx.persistence.registry import current_path
from neurodx.text.wording import suggest

_PACKAGE = Path(__file__).resolve().parent
# A wheel has conf/ inside the package, and a checkout has it at the root.
CONF = _PACKAGE / "conf" if (_PACKAGE / "conf").is_dir() else _PACKAGE.parents[1] / "conf"


def preset(group: str, name: str) -> dict[str, Any]:
    """The settings in conf/GROUP/NAME.yaml. One that refers to another group keeps its default."""
    return deepcopy(_parsed(group, str(name)))


@cache
def _parsed(group: str, name: str) -> dict[str, Any]:
    import yaml

    files = {file.stem: file for file in (CONF / group).glob("*.yaml")}
    if name not in files:
        raise UserError(f"There is no {group} '{name}'. {suggest(name, files)}")
    settings = yaml.safe_load(files[name].read_bytes())
    for base in settings.pop("defaults", ()):
        if base != "_self_":
            settings = preset(group, base) | settings
    return {key: value for key, value in settings.items() if not str(value).startswith("${")}


def reader_of_kind(kind: str, settings: dict[str, Any]) -> Any:
    """That of conf/data/KIND.yaml, with these settings changed."""
    known = preset("data", kind)
    if unknown := [key for key in settings if key not in known]:
        hint = suggest(unknown[0], known.keys() - {"_target_", "source"})
        raise UserError(f"A {kind} reader has no setting '{unknown[0]}'. {hint}")
    no_text = {key: each for key, each in settings.items() if not isinstance(each, str)}
    require_kinds(resolve_name(known["_target_"]), no_text)  # Of text, the reader can say more.
    return build(known | plain(settings), "data", without=("source",))


def for_scores(model: str) -> str:
    """The shipped regressor that a model's name stands for: cnn_lstm has one, for instance."""
    return f"{model}_regressor" if (CONF / f"model/{model}_regressor.yaml").exists() else model


def build(node: Any, key: str, without: tuple[str, ...] = ()) -> Any:
    """Call each `_target_`. Hydra's `instantiate` would read `${…}` in users' text once more."""
    if isinstance(node, list):
        return [build(each, key) for each in node]
    if not isinstance(node, dict):
        return node
    settings = {
        name: build(value, f"{key}.{name}")
        for name, value in node.items()
        if name not in ("_target_", *without)
    }
    if "_target_" not in node:
        return settings
    try:
        return resolve_name(current_path(str(node["_target_"])))(**settings)
    except UserError:
        raise
    except (ImportError, AttributeError, TypeError, ValueError) as error:
        cause = str(error).splitlines()[0]
        if unknown := re.search(r"unexpected keyword argument '(\w+)'", cause):
            raise UserError(
                f"{key}: {node['_target_']} has no setting '{unknown[1]}'. If the experiment "
                f"sets it for another kind, remove it with '~{key}.{unknown[1]}'."
            ) from error
        raise UserError(f"{key}: {node['_target_']} cannot be built: {cause}") from error
