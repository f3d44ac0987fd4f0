"""CSV files in which users' text stays text: it is never run as a formula, nor made a number."""

from pathlib import Path

import pandas as pd

TEXT = [  # the columns that hold names, however much those look like numbers
    *("task", "method", "subject", "group", "recording", "modality"),
    *("label", "prediction", "set", "answer"),
    *("column", "feature", "measure", "shortcut", "covariate", "characteristic", "level"),
]
# A cell that would start a formula gets a quote in front. So does one that already has such quotes.
FORMULA = r"^('*[=+\-@\t\r])"


def write_csv(table: pd.DataFrame, path: Path) -> None:
    quoted = _each_text(table, FORMULA, r"'\1")
    quoted.to_csv(path, index=False, lineterminator="\n", float_format="%.10g")


def read_csv(path: Path) -> pd.DataFrame:
    """A table that `write_csv` wrote."""
    table = pd.read_csv(path, dtype=dict.fromkeys(TEXT, "str"), keep_default_na=False, na_values="")
    if {"target", "prediction"} <= set(table):  # It is a score's, and no class's name.
        table["prediction"] = table["prediction"].astype(float)
    return _each_text(table, "^'" + FORMULA[1:], r"\1")


def _each_text(table: pd.DataFrame, pattern: str, replacement: str) -> pd.DataFrame:
    changed = table.infer_objects()
    for name in changed.select_dtypes("str"):
        changed[name] = changed[name].str.replace(pattern, replacement, regex=True)
    return changed.set_axis(changed.columns.str.replace(pattern, replacement, regex=True), axis=1)
