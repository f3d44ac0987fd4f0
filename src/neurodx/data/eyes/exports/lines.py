"""A file that is no table, as its lines."""

from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from neurodx.data.files.delimited import utf8_of
from neurodx.data.files.formats import decoding, refuse_oversize


def text_lines(path: Path) -> pd.Series:
    """Indexed by their number, and without the spaces at their ends."""
    with decoding(path, "text"):
        refuse_oversize(path.stat().st_size, path)
        text = pa.array([utf8_of(path)], pa.large_string())
    lines = pc.ascii_rtrim_whitespace(pc.split_pattern_regex(text, r"\r*\n|\r").flatten())
    return pd.Series(pd.array(lines, "str"), pd.RangeIndex(1, len(lines) + 1))
