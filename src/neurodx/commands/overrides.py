"""The command line's KEY=VALUE, in Hydra's grammar and as it was typed."""

import re
from collections.abc import Sequence
from contextlib import suppress
from itertools import product
from pathlib import Path

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Glob, Override, Quote, QuotedString
from hydra.errors import HydraException

from neurodx.commands.places import choices
from neurodx.errors import UserError

# These say how a run was asked for, where it happens and where it is recorded. They may change
# when it is carried on.
CIRCUMSTANCES = ("output_dir", "tracking", "workers", "overrides")
# Hydra would take these for text, and `no` would then count as true.
SPELLINGS = {"yes": "true", "on": "true", "no": "false", "off": "false", "none": "null"}
PIECES = re.compile(r"""(?<![^\s,])(?:'[^']*'|"[^"]*")|\\.|.""", re.DOTALL)


def key_of(override: str) -> str:
    return override.partition("=")[0].lstrip("+~")


def root_of(override: str) -> str:
    return key_of(override).partition(".")[0]


def is_circumstance(override: str) -> bool:
    return root_of(override) in CIRCUMSTANCES


def parsed(override: str) -> Override | None:
    with suppress(HydraException):
        return OverridesParser.create().parse_override(override)
    return None


def grammatical(override: str) -> str:
    """What Hydra's grammar refuses, such as `data.ignore=[Größe (cm)]`, gets its quotes."""
    key, equals, value = override.partition("=")
    if not equals and not key.startswith("~"):
        raise UserError(f"'{override}' is not a setting. Write KEY=VALUE, or see --help.")
    if key == "experiment":
        return f"+{override}"
    if value.lower() in SPELLINGS:
        return f"{key}={SPELLINGS[value.lower()]}"
    if parsed(override):
        return override
    if is_list(value):
        return f"{key}=[{','.join(map(quoted, items(value)))}]"
    return f"{key}={quoted(value)}"


def quoted(text: str) -> str:
    return QuotedString(text, Quote.single).with_quotes()


def unquoted(text: str) -> str:
    """The text itself, if it stands in Hydra's quotes."""
    found = parsed(f"key={text}") if text.startswith(("'", '"')) else None
    return str(found.value()) if found and not found.is_sweep_override() else text


def is_list(value: str) -> bool:
    return value.startswith("[") and value.endswith("]")


def items(value: str) -> list[str]:
    return [unquoted(each.strip()) for each in _between_commas(value[1:-1]) if each.strip()]


def _between_commas(text: str) -> list[str]:
    """A comma in brackets or quotes parts nothing."""
    parts, depth = [""], 0
    for piece in PIECES.findall(text):
        depth += (piece in "([{") - (piece in ")]}")
        if piece == "," and depth <= 0:
            parts.append("")
        else:
            parts[-1] += piece
    return parts


def grid(overrides: Sequence[str], config_dir: str | None = None) -> list[list[str]]:
    """Hydra's --multirun: the overrides of each run, from lists such as `seed=0,1`."""
    return [list(run) for run in product(*(_options(each, config_dir) for each in overrides))]


def _options(override: str, config_dir: str | None) -> list[str]:
    key, _, value = override.partition("=")
    if is_circumstance(override) or ("," in value and Path(value).expanduser().exists()):
        return [override]
    if len(values := _between_commas(value)) > 1:
        return [f"{key}={each.strip()}" for each in values]
    found = parsed(override)
    if not found or not found.is_sweep_override():
        return [override]
    if isinstance(pattern := found.value(), Glob):
        values = pattern.filter(list(choices(key_of(override), config_dir)))
    elif found.is_discrete_sweep():
        values = list(found.sweep_string_iterator())
    else:
        raise UserError(f"{override}: a grid takes lists and ranges. Use neurodx sweep.")
    if not values:
        raise UserError(f"{override} matches nothing. neurodx --help lists the experiments.")
    return [f"{key}={each}" for each in values]
