"""Values past the limit of an assay, which a laboratory writes as >1700 or <0.5."""

import numpy as np
import pandas as pd

from neurodx.data.files.numbers import may_hold, place_of
from neurodx.text.wording import listed

_SIGN = r"^\s*(?:[<>]=?|[≤≥])\s*(?=[-+]?[.,]?\d)"
_NUMBER = r"\s*[-+]?[.,]?\d[\d.,]*\s*"


def censored_in(table: pd.DataFrame) -> dict[str, np.ndarray]:
    """The rows, by column."""
    found = {}
    for name, cells in table.items():
        if cells.dtype == "str" and any(may_hold(cells, sign) for sign in "<>≤≥"):
            rows = cells.str.match(_SIGN).to_numpy(bool, na_value=False)
            if rows.any():
                found[name] = rows
    return found


def beside_numbers(censored: dict[str, np.ndarray], table: pd.DataFrame) -> dict[str, np.ndarray]:
    """With no plain number among them, <65 and ≥65 name two groups."""
    return {
        name: rows for name, rows in censored.items() if table[name].str.fullmatch(_NUMBER).any()
    }


def at_limits(table: pd.DataFrame, censored: dict[str, np.ndarray]) -> pd.DataFrame:
    return table.assign(
        **{name: table[name].str.replace(_SIGN, "", regex=True) for name in censored}
    )


def about_limits(table: pd.DataFrame, censored: dict[str, np.ndarray]) -> str:
    name, rows = next(iter(censored.items()))
    return (
        f"{place_of(table, rows.argmax())}: '{table[name].iloc[rows.argmax()].strip()[:40]}' in "
        f"column '{name}' is past a limit of measurement. Add data.at_limit=true to take each such "
        "value as its limit."
    )


def note_on(censored: dict[str, np.ndarray]) -> list[str]:
    counts = (f"{name} ({rows.sum():,})" for name, rows in censored.items())
    return [f"Taken at their limit: values in {listed(counts)}."] if censored else []
