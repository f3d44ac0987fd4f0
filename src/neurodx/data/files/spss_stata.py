"""SPSS and Stata files, in which a code may stand for a word: 1 for control, 2 for PD."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from neurodx.data.files.formats import SPSS, decoding, suffix_of
from neurodx.data.files.names import find


def coded_frame(path: Path, worded: Sequence[str]) -> pd.DataFrame:
    """Only the `worded` columns get their words. A score from 0 to 4 stays a number."""
    spss = suffix_of(path) in SPSS

    def read(columns: list[str] | None, words: bool) -> pd.DataFrame:
        if spss:
            return pd.read_spss(path, usecols=columns, convert_categoricals=words)
        return pd.read_stata(path, columns=columns, convert_categoricals=words)

    with decoding(path, "SPSS" if spss else "Stata"):
        frame = read(None, words=False)
        if named := [name for name in frame if find(name, worded)]:
            frame[named] = read(named, words=True)[named]
    return frame
