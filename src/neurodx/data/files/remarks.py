"""Rows among the data that are none: blank rows, comments, messages, totals and headers again."""

import re

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from neurodx.data.files.layout import GAP, VALUE, WORD, Layout, kinds_of
from neurodx.data.files.names import as_text, cell_text, fitting, key
from neurodx.errors import UserError
from neurodx.text.wording import listed

_INITIALS = "min|max|sd|std|sem?|cv|n|count|range|iqr"  # which may as well be a name or a value
_MOST_TOTALS = 24  # rows
_SIDE = r"(l|r|left|right|both|all|overall)"
_TOTAL = (
    r"(grand |sub ?)?total|totals|sum|mean|average|avg|median|minimum|maximum|variance|% ?cv"
    r"|#samples|(std?|standard)[. ]*dev(iation)?\.?"
)
_SUMMARY = rf"({_SIDE} )?({_TOTAL}|{_INITIALS})([ _]\(?{_SIDE}\)?)?"


def filled(cells: pd.Series) -> np.ndarray:
    if cells.dtype.kind in "iuf":
        return cells.notna().to_numpy()
    lengths = pc.binary_length(pc.utf8_trim_whitespace(pa.array(cells.array)))
    return np.asarray(lengths) > 0


def without_blank_rows(grid: pd.DataFrame) -> pd.DataFrame:
    """Each column narrows the search."""
    blank = np.arange(len(grid))
    for column in range(grid.shape[1]):
        cells = grid[column] if len(blank) == len(grid) else grid[column].iloc[blank]
        blank = blank[~filled(cells)]
        if not len(blank):
            break
    return without_rows(grid, blank)


def without_remarks(
    grid: pd.DataFrame, layout: Layout, place: object, ends: bool = True
) -> tuple[pd.DataFrame, list[str]]:
    """And notes. `ends` says whether the file ends with these rows."""
    at = np.union1d(_with_few_numbers(grid, layout), _with_a_heading(grid[0], layout))
    if not len(at):
        return grid, []
    rows = grid.iloc[at]
    kinds, first = kinds_of(rows), as_text(rows[0]).str.strip()
    passed = _repeats(rows, first, layout)
    if grid.shape[1] == 1:
        return without_rows(grid, at[passed]), []
    passed |= first.str.match(r"#\D|#$|//").to_numpy() & (kinds != VALUE).all(axis=1)
    notes = []
    if layout.timed and (messages := _messages(rows[~passed], layout, place)).any():
        passed[~passed] = messages
        notes.append("Passed over rows that hold a message and no data.")
    words = first.mask(first == "", as_text(rows[1]).str.strip()).str.strip(" :")
    totals = _totals(words, layout, len(grid))
    if layout.coded and layout.numeric and grid.shape[1] > 2:
        totals = totals | _among_people(first, kinds)
    totals = totals & ~passed
    if totals.any():
        passed |= totals
        notes.append(f"Passed over, as no data: the rows {listed(words[totals].unique(), 12)}.")
    if ends and grid.shape[1] > 2:  # A line of text is a footer, if no data follows.
        is_text = (kinds[:, 0] == WORD) & (kinds[:, 1:] == GAP).all(axis=1)
        at_end = (at == np.arange(len(grid) - len(at), len(grid))) & (at > 0)
        passed |= _last_run(at_end & (passed | is_text))
        # And so are any words below a blank line.
        wordy = _last_run(at_end & (kinds != VALUE).all(axis=1)) & bool(layout.numeric)
        set_apart = wordy & (grid.index[at] - grid.index[at - 1] > 1)
        footer = np.logical_or.accumulate(set_apart) & (kinds == WORD).any(axis=1) & ~passed
        if footer.any():
            passed |= footer
            notes.append("Passed over the text below the table.")
    return without_rows(grid, at[passed]), notes


def _last_run(rows: np.ndarray) -> np.ndarray:
    return np.logical_and.accumulate(rows[::-1])[::-1]


def _among_people(first: pd.Series, kinds: np.ndarray) -> np.ndarray:
    """Where everyone has a number: a heading such as Controls, and totals such as Mean of PD."""
    is_heading = (kinds[:, 0] == WORD) & (kinds[:, 1:] == GAP).all(axis=1)
    is_total = first.str.match(rf"(({_TOTAL}|sd)\W|p([- ]?value)?$)", case=False).to_numpy()
    return np.asarray(~first.str.contains(r"\d").to_numpy() & (is_heading | is_total))


def _messages(rows: pd.DataFrame, layout: Layout, place: object) -> np.ndarray:
    """Words where the numbers belong, and no number but the time."""
    kinds = kinds_of(rows)
    values, words = (kinds == VALUE).sum(axis=1), (kinds[:, layout.numeric] == WORD).sum(axis=1)
    if (are_names := (values == 0) & (words > max(2, len(layout.numeric) / 2))).any():
        raise UserError(
            f"{place}, row {rows.index[are_names.argmax()]}: a second table seems to begin here. "
            "Save each as a file of its own."
        )
    # In place of a lone channel's sample, a word may as well be a slip.
    return (words > 0) & (values <= (1 if len(layout.numeric) > 2 else 0))


def _totals(words: pd.Series, layout: Layout, rows: int) -> np.ndarray:
    """In a column of text, a lone word that heads several rows is a value, and Max a person."""
    totals = words.str.fullmatch(_SUMMARY, case=False)
    if not layout.timed:
        is_block = words[totals].nunique() > 1 and totals.sum() <= min(rows / 2, _MOST_TOTALS)
        totals &= is_block | ~words.duplicated(keep=False)
        totals &= not words[totals].str.fullmatch(_INITIALS, case=False).all()
    return totals.to_numpy()


def _with_few_numbers(grid: pd.DataFrame, layout: Layout) -> np.ndarray:
    """Positions of the rows with no number but a time. Each column narrows the search."""
    columns = layout.numeric[1:] if layout.timed else layout.numeric
    rows = np.arange(len(grid))
    for column in reversed(columns):
        cells = grid[column] if len(rows) == len(grid) else grid[column].iloc[rows]
        rows = rows[~_begin_as_numbers(cells)]
        if not len(rows):
            break
    return rows


def _begin_as_numbers(cells: pd.Series) -> np.ndarray:
    if cells.dtype.kind in "iuf":
        return cells.notna().to_numpy()
    return fitting(cells, r"(?s) *[-+.,]?\d.*")


def _with_a_heading(first: pd.Series, layout: Layout) -> np.ndarray:
    """Positions of the rows that begin as a total does, or as a row above the data."""
    if first.dtype.kind in "iuf":
        return np.flatnonzero(first.isna())
    distinct = pd.Series(first.dropna().unique(), dtype="str")
    stripped = distinct.str.strip(" :\ufeff")
    above = {row[0].strip(" :") for row in layout.above if row}
    wordy = fitting(stripped, r"\D*" if layout.timed or layout.coded else f"(?i){_SUMMARY}|")
    found = distinct[wordy | stripped.isin(above).to_numpy()]
    return np.flatnonzero(first.isin(found)) if len(found) else np.empty(0, dtype=int)


def _repeats(rows: pd.DataFrame, first: pd.Series, layout: Layout) -> np.ndarray:
    """Files that were joined end to end bring their headers along."""

    def trimmed(row: list[str]) -> str:
        return re.sub("\t+$", "", "\t".join(map(key, row)))

    above = set(map(trimmed, layout.above))
    beginnings = {key(row[0]) for row in layout.above if row}
    repeats = first.isin([each for each in first.unique() if key(each) in beginnings]).to_numpy()
    cells = rows[repeats].to_numpy(dtype=object)
    repeats = repeats.copy()
    repeats[repeats] = [trimmed(list(map(cell_text, row))) in above for row in cells]
    return repeats


def without_rows(grid: pd.DataFrame, positions: np.ndarray) -> pd.DataFrame:
    if not len(positions):
        return grid
    if positions[0] == len(grid) - len(positions):
        return grid.iloc[: positions[0]]  # which copies nothing
    return grid.drop(index=grid.index[positions])
