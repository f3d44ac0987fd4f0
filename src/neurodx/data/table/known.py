"""The features of a table of new people: those that a model was trained on, made the same way."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from neurodx.data.files.columns import matching, needed_columns, numbered, require_in_each
from neurodx.data.files.names import as_labels, find, key
from neurodx.data.files.numbers import number_columns
from neurodx.data.people.owned import OwnedTable
from neurodx.data.table.categories import flags
from neurodx.data.table.features import Features
from neurodx.data.table.waveform import is_curve
from neurodx.errors import UserError
from neurodx.text.wording import listed

if TYPE_CHECKING:
    from neurodx.data.table.reader import TableReader


def columns_behind(features: Sequence[str], settings: "TableReader") -> dict[str, list[str]]:
    """The columns that the features are made of: for one of text, with its kinds."""
    kinds = defaultdict(list)
    for name, _, kind in (feature.partition("=") for feature in features):
        kinds[name].append(kind)
    text = matching([*settings.keep, *settings.features], kinds)
    columns = {}
    for feature in features:
        name, _, kind = feature.partition("=")
        columns.update({name: kinds[name]} if kind and name in text else {feature: []})
    return columns


def known_features(
    table: OwnedTable, features: tuple[str, ...], settings: "TableReader"
) -> Features:
    cells = table.cells.drop(columns=find(settings.subject, table.cells))
    series = numbered(features)
    waveform = settings.rows == "waveform" or (
        settings.rows == "auto" and len(series) == len(features) > 2
    )
    if waveform and series:
        _refuse_another_length(cells, series, settings, table.place)
    columns, notes = made_of(cells, features, settings, table.place, table.files)
    return Features(columns, waveform, notes)


def made_of(
    cells: pd.DataFrame,
    features: tuple[str, ...],
    settings: "TableReader",
    place: str,
    files: Mapping[str, pd.DataFrame],
) -> tuple[dict[str, np.ndarray], list[str]]:
    """Each feature's numbers, and notes."""
    behind = columns_behind(features, settings)
    cells = needed_columns(cells, list(behind), place)
    require_in_each(files, cells, list(behind))
    plain = cells[[name for name, kinds in behind.items() if not kinds]]
    columns, notes = number_columns(plain, settings.decimal, strict=True), []
    for name, kinds in behind.items():
        if kinds:
            columns |= flags(cells[name], kinds)
            notes += _unknown_kinds(cells[name], kinds)
    return {name: columns[name] for name in features}, notes


def _unknown_kinds(cells: pd.Series, kinds: list[str]) -> list[str]:
    known = {"", *map(str.casefold, kinds)}
    if others := [each for each in as_labels(cells).categories if each.casefold() not in known]:
        return [
            f"Taken as missing in '{cells.name}': {listed(others)}. "
            f"The model knows {listed(kinds, 20)}."
        ]
    return []


def _refuse_another_length(
    cells: pd.DataFrame, series: list[str], settings: "TableReader", place: str
) -> None:
    """The first part of a longer curve is not the curve. A further item of a scale does no harm."""
    offered = matching([*settings.keep, *(settings.features or ["*"])], cells)
    offered -= matching([*settings.ignore, *settings.covariates], cells)
    here = numbered(offered, like=series[0])
    if len(here) == len(series):
        return
    trained = set(map(key, series))
    numbers = number_columns(cells[here], "point")
    here = [name for name in numbers if key(name) in trained or not np.isnan(numbers[name]).all()]
    a_curve = settings.rows == "waveform" or len(series) >= 32
    if here and len(here) != len(series) and (a_curve or is_curve([numbers[n] for n in here])):
        raise UserError(
            f"{place}: waveforms of {len(here)} samples ({here[0]} … {here[-1]}), but the "
            f"model was trained on {len(series)} ({series[0]} … {series[-1]}). "
            "Give segments of that length."
        )
