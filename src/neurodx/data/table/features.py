"""The features of a table: chosen for training, or looked up for prediction."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from neurodx.data.files.columns import needed_numbers, numbered
from neurodx.data.files.names import find, key
from neurodx.data.files.numbers import number_columns
from neurodx.data.table.roles import clocks, is_identifier, is_waveform
from neurodx.errors import UserError, listed

if TYPE_CHECKING:
    from neurodx.data.table.reader import TableReader


@dataclass(frozen=True)
class Features:
    columns: dict[str, np.ndarray]
    waveform: bool
    remarks: list[str] = field(default_factory=list)


def training_features(
    table: pd.DataFrame, owners: np.ndarray, settings: "TableReader", place: str
) -> Features:
    kept = [find(name, table) for name in settings.keep]
    columns = number_columns(table, settings.decimal)
    text = [name for name in table if name not in columns]
    empty = [name for name, values in columns.items() if np.isnan(values).all()]
    columns = {name: values for name, values in columns.items() if name not in empty}
    codes = [name for name in columns if name not in kept and is_identifier(name, columns[name])]
    series = numbered(name for name in columns if name not in codes)
    exempt = {*codes, *kept, *series}
    timers = clocks({name: each for name, each in columns.items() if name not in exempt}, owners)
    names = [name for name in columns if name not in codes and name not in timers]
    if not names:
        raise UserError(
            f"{place}: no column of measurements among {listed(table.columns) or 'its columns'}. "
            "Features are columns of plain numbers, with any unit in the header."
        )
    waveform = _is_waveform(settings.rows, series, names)
    chosen = series if waveform and is_waveform(series, names) else names
    left_out = {
        "as text": text,
        "as empty": empty,
        "as an identifier or a date (data.keep takes one back)": codes,
        "as a row counter or a clock (data.keep takes one back)": timers,
        "as no part of the waveform": sorted(set(names) - set(chosen), key=names.index),
    }
    remarks = [f"Left out {why}: {listed(which, 20)}." for why, which in left_out.items() if which]
    taken = (
        f"Each row is a waveform of {len(chosen)} samples (data.rows=waveform)."
        if waveform
        else "Each row is a time step, and each feature a channel (data.rows=step)."
    )
    return Features({name: columns[name] for name in chosen}, waveform, [taken, *remarks])


def known_features(
    table: pd.DataFrame, features: tuple[str, ...], settings: "TableReader", place: str
) -> Features:
    series = numbered(features)
    waveform = _is_waveform(settings.rows, series, list(features))
    if waveform and series:
        dropped = set(map(key, [*settings.ignore, *settings.covariates]))
        here = numbered((name for name in table if key(name) not in dropped), like=series[0])
        here = [name for name in here if find(name, series) or _holds_numbers(table[name])]
        if here and len(here) != len(series):
            raise UserError(
                f"{place}: waveforms of {len(here)} samples ({here[0]} … {here[-1]}), but the "
                f"model was trained on {len(series)} ({series[0]} … {series[-1]}). "
                "Give segments of that length."
            )
    return Features(needed_numbers(table, features, place, settings.decimal), waveform)


def _is_waveform(rows: str, series: list[str], names: list[str]) -> bool:
    return is_waveform(series, names) if rows == "auto" else rows == "waveform"


def _holds_numbers(cells: pd.Series) -> bool:
    return any(
        not np.isnan(values).all() for values in number_columns(cells.to_frame(), "point").values()
    )
