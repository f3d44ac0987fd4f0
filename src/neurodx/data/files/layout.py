"""Where a file's data begins, and what the rows above it say.

The block of data is found first, by its columns of numbers. The header is the best row of names
above it, joined with its neighbours where it cannot tell the columns apart alone.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from itertools import accumulate, combinations, takewhile

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from neurodx.data.files.names import GAPS, find, fitting, key
from neurodx.data.files.numbers import NUMBER, UNIT, is_number
from neurodx.data.files.vendors import NO_HEADING, START_AND_RATE

HEAD = 400  # rows in which the data must begin
GAP, VALUE, WORD = range(3)  # what a cell holds; a date or a time is a value

_RUN = 3  # rows of numbers, one after another, are data
_GLANCE = 40, 300  # the rows and columns that show which columns hold numbers
_VALUE = (
    r"^([-+−–<>≤≥=]* ?[.,]?\d[\d.,'’ \x{a0}\x{202f}]*(e[-+]?\d+)?[%+]?|true|false|[-+]?inf"
    r"|(\d{1,4}[-/.]\d\d?[-/.]\d|\d+:\d\d)[\d\-/.,: +tz]*([ap]m)?)$"
)
_CLOCK = re.compile(r"(t|time(stamp)?|frame#?|sample|counter)([(\[].*)?")
_UNIT = re.compile(rf"-|[(\[].*[)\]]|(?i:units?:?|no_units)|(?:{UNIT})(?:/s(?:\^?2|²)?)?")
_RATE = re.compile(r"(-?\d+(?:[.,]\d+)?) ?Hz")
_CODE = r"\s*\S*\d\S*\s*"
_PLAIN = re.compile(f" *{NUMBER} *")
_PERIOD = re.compile(r"[\d.,e-]+ ?m?s")
_LEGEND = re.compile(r"\d *= *[^\W\d]|[^\W\d] *= *\d|\d\W+[^\W\d].*[,;/] *\d+\W+[^\W\d]")

Row = list[str]


@dataclass(frozen=True)
class Layout:
    start: int  # the number of the first row of data
    names: Row | None = None
    numeric: tuple[int, ...] = ()  # the positions of columns that hold numbers
    timed: bool = False  # whether the first column is a clock or a counter
    coded: bool = False  # whether it holds names with a number, as of people
    above: list[Row] = field(default_factory=list)  # all rows before the data
    units: Row = field(default_factory=list)
    rates: list[float] = field(default_factory=list)  # in Hz, where each column states its own
    notes: tuple[str, ...] = ()

    @property
    def title(self) -> str:
        """What stands above the data, with tabs between its cells."""
        return "\n".join("\t".join(row).rstrip("\t") for row in self.above)


def kinds_of(grid: pd.DataFrame) -> np.ndarray:
    """Row × column: GAP, VALUE or WORD."""
    kinds = np.zeros(grid.shape, dtype=np.int8)
    is_text = np.array([kind.kind not in "iuf" for kind in grid.dtypes], dtype=bool)
    if not is_text.all():
        kinds[:, ~is_text] = np.where(grid.iloc[:, ~is_text].notna(), VALUE, GAP)
    columns = [pa.array(cells.array) for _, cells in grid.iloc[:, is_text].items()]
    if chunks := [chunk for each in columns for chunk in pa.chunked_array(each).chunks]:
        text = pc.utf8_lower(pc.utf8_trim_whitespace(pa.chunked_array(chunks).fill_null("")))
        is_gap = np.asarray(pc.is_in(text, pa.array(GAPS, text.type)))
        is_value = np.asarray(pc.match_substring_regex(text, _VALUE))
        found = np.select([is_gap, is_value], [GAP, VALUE], WORD)
        kinds[:, is_text] = found.reshape(len(columns), -1).T
    return kinds


def rows_of(grid: pd.DataFrame) -> list[Row]:
    """A short row is shorter here too."""
    columns = [pa.array(cells.array).to_pylist() for _, cells in grid.items()]
    rows = zip(*columns, strict=True)
    return [[cell.strip() for cell in row if isinstance(cell, str)] for row in rows]


def layout_of(head: pd.DataFrame, expected: Iterable[str] = ()) -> Layout:
    """`head` is a grid of text without blank rows. `expected` names help to tell the header."""
    return _Head(head, set(map(key, expected))).layout()


def plain_layout(rows: list[Row], numeric: list[int], expected: Iterable[str]) -> Layout:
    """What `layout_of` finds where a row of names stands right above the data."""
    names, first = rows[0], [row[0] for row in rows[1:]]
    may_be_clock = numeric[0] == 0 and not find(names[0], expected)
    timed = may_be_clock and _rises(first[-min(len(first), _GLANCE[0]) // 2 :])
    coded = 10 * sum(map(bool, map(re.compile(_CODE).fullmatch, first))) > 7 * len(first)
    return Layout(2, names, tuple(numeric), timed, coded, above=[names])


class _Head:
    """Rows are counted from 0 here."""

    def __init__(self, grid: pd.DataFrame, expected: set[str]) -> None:
        self.numbers, self.expected = grid.index.to_numpy(), expected
        self.kinds = kinds_of(grid.iloc[:, : _GLANCE[1]])
        # Titles may hold numbers too, so the data is known by the last half of all numbers.
        values = (self.kinds[-_GLANCE[0] :] == VALUE).sum(axis=1)[::-1].cumsum()
        last = self.kinds[-1 - np.searchsorted(values, values[-1] / 2) :]
        counts = (last == VALUE).sum(axis=1)
        unworded = last[counts >= min(2, counts.max())]  # without messages and footers
        self.numeric = (last == VALUE).sum(axis=0) > (unworded == WORD).sum(axis=0)
        self.used = (last != GAP).any(axis=0)
        self.values = (self.kinds[:, self.numeric] == VALUE).sum(axis=1)
        self.words = (self.kinds[:, self.numeric] == WORD).sum(axis=1)
        self.full = (self.words == 0) & (2 * self.values > np.median(self.values[-len(last) :]))
        self.rows = rows_of(grid.iloc[: self._first_run(0) + 60])
        names = {key(row[0]) for row in self.rows if row and not is_number(row[0])}
        # Several expected names at the head of rows of numbers are measures in rows.
        heads = {key(row[0]) for row, full in zip(self.rows, self.full, strict=False) if full}
        self.expected = expected - heads if len(heads & expected) > 1 else expected
        may_be_clock = bool(self.numeric[0]) and not names & expected
        tail = slice(-len(last), None)
        self.timed = may_be_clock and _rises(grid[0][tail][self.full[tail]].tolist())
        self.coded = bool(self.full.any() and fitting(grid[0], _CODE)[self.full].mean() > 0.7)

    def layout(self) -> Layout:
        known = [self._known(row) for row in self.rows]
        # Pairs of a name and a number may pass for data, above a header that is known for sure.
        block = self._first_run(int(np.argmax(known)) + 1 if max(known) > 1 else 0)
        firsts = [at for at, row in enumerate(self.rows[: block + 1]) if row not in self.rows[:at]]
        # A slower channel may have ended long before the last rows.
        early = (self.kinds[block : block + _RUN] == VALUE).sum(axis=0) == _RUN
        self.numeric, self.used = self.numeric | (early & ~self.used), self.used | early
        candidates = self._below_other_tables(list(filter(self._has_names, firsts)))
        if not candidates:
            return self._layout(self._start_without_header(block), None, [])
        lowest, names = self._joined(self._best(candidates, block < len(self.numbers)))
        start, described = lowest + 1, []
        if self._names_the_index(start, names):
            names, start = [self.rows[start][0], *names[1:]], start + 1
        while start < len(self.rows) and (what := self._what_describes(start)):
            described.append((what, start))
            start += 1
        if start < block and len(names) < self.numeric.sum() - 1:  # it was a title
            return self._layout(self._start_without_header(block), None, [])
        if lowest and self.rows[lowest] is names and self._are_units(lowest - 1):
            described.append(("units", lowest - 1))
        return self._layout(start, self._uncommented(names), described)

    def _layout(self, start: int, names: Row | None, described: list[tuple[str, int]]) -> Layout:
        rows = {what: [self.rows[at] for each, at in described if each == what] for what in _KINDS}
        units = max(rows["units"], key=lambda row: sum(map(_is_unit, row)), default=[])
        rates = [_RATE.fullmatch(cell) for row in rows["rates"][:1] for cell in row]
        notes = [
            f"Passed over row {self.numbers[at]}, as a legend."
            for what, at in described
            if what == "legend"
        ]
        if rows["summary"]:
            words = ", ".join(dict.fromkeys(row[0] for row in rows["summary"]))
            notes.append(f"Passed over, as no data: the rows {words}.")
        return Layout(
            start=int(np.append(self.numbers, self.numbers[-1] + 1)[start]),
            names=names,
            numeric=tuple(np.flatnonzero(self.numeric)),
            timed=self.timed,
            coded=self.coded,
            above=self.rows[:start],
            units=[re.sub(r"^[(\[](.*)[)\]]$|^(-|no_units)$", r"\1", cell) for cell in units],
            rates=[float(found[1].replace(",", ".")) if found else 0 for found in rates],
            notes=tuple(notes),
        )

    def _first_run(self, after: int) -> int:
        """The first of some full rows of numbers; or else the first one; or else the end."""
        full = np.flatnonzero(self.full[after:]) + after
        runs = full[: 1 - _RUN][full[_RUN - 1 :] - full[: 1 - _RUN] == _RUN - 1]
        return int([*runs[:1], *full[:1], len(self.full)][0])

    def _below_other_tables(self, candidates: list[int]) -> list[int]:
        """A signal's settings may be a table of their own, with names and a row of numbers."""
        wordy = [at for at in candidates if self.words[at] > max(2, self.numeric.sum() / 2)]
        if not (self.timed and wordy):
            return candidates
        values = (self.kinds[: wordy[-1]] == VALUE).sum(axis=1)
        settings = set(np.flatnonzero(values > 2)) - set(candidates)
        return [at for at in candidates if at > max(settings, default=-1)]

    def _uncommented(self, names: Row) -> Row:
        """NumPy writes `# time,x`. But `# of falls` is a name."""
        plain = [names[0].lstrip("#% "), *names[1:]]
        return plain if self._merit(plain) > self._merit(names) else names

    def _are_units(self, at: int) -> bool:
        cells = self._over_data(self.rows[at])
        return 2 * len(cells) > self.used.sum() and all(map(_is_unit, cells))

    def _known(self, row: Row) -> int:
        return sum(key(cell) in self.expected and not is_number(cell) for cell in set(row))

    def _over_data(self, row: Row) -> Row:
        return [cell for cell, used in zip(row, self.used, strict=False) if cell and used]

    def _has_names(self, at: int) -> bool:
        row = self.rows[at]
        if 2 * len(self._over_data(row)) < self.used.sum() and not self._has_merged_cells(at):
            return False
        if self._merit(row) or not self.numeric.any():
            return True
        if row[0].endswith(":"):  # as in "Binning mode:, Sum, Average"
            return False
        is_axis = _rises_evenly(row) and not _rises_evenly(self.rows[-1])
        return is_axis or bool(self.words[at] > self.values[at])

    def _has_merged_cells(self, at: int) -> bool:
        """Names with holes between them, that reach across the data as a title does not."""
        words = np.flatnonzero((self.kinds[at] == WORD) & self.used)
        return len(words) > 1 and 2 * words[-1] >= np.flatnonzero(self.used)[-1]

    def _merit(self, row: Row) -> int:
        """Above a column of text, such as the keys that were typed, a T names no clock."""
        return self._known(row) + bool(row and self.numeric[0] and _CLOCK.fullmatch(key(row[0])))

    def _best(self, candidates: list[int], has_block: bool) -> int:
        """The most distinct names; of equals, the first since the last blank line.

        But above nothing but numbers it is the last, unless that has units.
        """
        parts = self.numbers - np.arange(len(self.numbers))
        parts = parts if has_block else np.zeros_like(parts)
        named = [at for at in candidates if not all(map(_is_unit, filter(None, self.rows[at])))]
        if any(self._merit(self.rows[at]) for at in named):  # A sample may rise evenly by chance.
            named = [at for at in named if (self.kinds[at] == WORD).any()]

        def merit(at: int) -> tuple[int, ...]:
            own, known = self._over_data(self.rows[at]), self._known(self.rows[at])
            names = len(own if known else set(own)) + self._merit(self.rows[at])
            is_set_apart = parts[at] < parts[(named or candidates)[-1]]
            words = (self.kinds[at, self.used] == WORD).sum()
            may_describe = any(_is_unit(cell) or cell[:1].isdigit() for cell in self.rows[at])
            is_last = at if (self.numeric == self.used).all() and not may_describe else 0
            return names - is_set_apart, parts[at], words, is_last

        return max(named or candidates, key=merit)

    def _start_without_header(self, block: int) -> int:
        """Rows with gaps or a slip may come before the full ones, as wide as they are."""
        if _states_start_and_rate(self.rows):
            return 2
        start = min(block, len(self.rows) - 1)
        width = len(self.rows[start])
        while start and self.values[start - 1] > self.words[start - 1]:
            is_title = self.numeric[0] and self.kinds[start - 1, 0] == WORD
            if is_title or 2 * len(self.rows[start - 1]) <= width:
                break
            start -= 1
        return start

    def _joined(self, best: int) -> tuple[int, Row]:
        """The header's lowest row, and the names, from as few rows as tell the columns apart."""
        own = self.rows[best]
        if not (faults := self._faults(own)):
            return best, own
        found = best, own
        near = [
            *takewhile(self._may_join, range(best - 1, max(best - 5, -1), -1)),
            *takewhile(self._may_join, range(best + 1, min(best + 3, len(self.rows)))),
        ]
        near = [at for at in near if self._adjoin(at, best) and not _is_no_heading(self.rows[at])]
        near.sort(key=lambda at: abs(at - best))
        for others in (each for count in (1, 2, 3) for each in combinations(near, count)):
            stack = sorted([best, *others])
            names = _joined_names([self.rows[at] for at in stack], self.expected)
            if not _repeated(names) and self._faults(names) < faults:
                found, faults = (stack[-1], names), self._faults(names)
        lowest, names = found
        first = [row[0] for row in self.rows[lowest + 1 :] if row and is_number(row[0])]
        counts = bool(first) and first == list(map(str, range(len(first))))
        if names is not own and counts and key(names[0]) not in self.expected:
            # Above row numbers stand the names of the header's rows.
            return lowest, ["", *names[1:]]
        return found

    def _adjoin(self, first: int, second: int) -> bool:
        """No blank line lies between them."""
        return bool(self.numbers[second] - self.numbers[first] == second - first)

    def _faults(self, names: Row) -> int:
        return int(self.used.sum()) - len(self._over_data(names)) + len(_repeated(names))

    def _may_join(self, at: int) -> bool:
        """A row of words, of which one stands over a column of numbers past the first."""
        row = self.rows[at]
        over_numbers = (self.kinds[at] == WORD) & self.numeric
        is_legend = any(map(_LEGEND.search, row))
        are_units = all(_is_unit(cell) or _RATE.fullmatch(cell) for cell in row if cell)
        has_values = (self.kinds[at] == VALUE).any()
        return bool(over_numbers[1:].any()) and not (has_values or is_legend or are_units)

    def _stands_alone(self, at: int) -> bool:
        """It has no name or class in common with the rows below, as a person's row would."""
        own = {(column, cell) for column, cell in enumerate(self.rows[at]) if cell}
        below = {each for row in self.rows[at + 1 :] for each in enumerate(row)}
        is_person = self.coded and re.fullmatch(_CODE, self.rows[at][0])
        return own.isdisjoint(below) and not (is_person or self._known(self.rows[at]))

    def _names_the_index(self, at: int, names: Row) -> bool:
        """Below a header of several rows, pandas gives the name of its index a row of its own."""
        if at >= len(self.rows) or names is self.rows[at - 1]:
            return False
        return self.kinds[at, 0] == WORD and not any(self.rows[at][1:])

    def _what_describes(self, at: int) -> str:
        """What a row below the header is, if it is no data."""
        row, kinds = self.rows[at], self.kinds[at]
        cells = [cell for cell, kind in zip(row, kinds, strict=False) if kind != GAP]
        if not cells:  # Dashes alone may be a lost sample.
            return "units" if set(row) == {"", "-"} and not row[0] else ""
        has_values = (kinds == VALUE).any()
        if not has_values:
            if all(map(_RATE.fullmatch, cells)):
                return "rates"
            if all(map(_PERIOD.fullmatch, cells)) and _RATE.search(" ".join(self.rows[at - 1])):
                return "periods"
            if any(map(_LEGEND.search, cells)):
                return "legend"
            over_numbers = self.numeric[kinds != GAP]
            if all(map(_may_be_unit, cells, over_numbers)):
                return "units" if len(cells) > 1 or kinds[0] == GAP or len(row) == 1 else "title"
            if over_numbers.sum() > max(1, self.numeric.sum() / 2) and self._stands_alone(at):
                return "legend"
        if self.timed and kinds[0] == GAP and len(set(cells)) == 1 and cells[0].isdigit():
            return "counts"  # of each channel's samples, as BIOPAC writes them
        is_heading = self.timed and kinds[0] == WORD and not re.search(r"\d", row[0])
        return "summary" if is_heading else ""


_KINDS = ("units", "rates", "summary")


def _is_unit(cell: str) -> bool:
    return bool(_UNIT.fullmatch(cell))


def _is_no_heading(row: Row) -> bool:
    return bool(re.fullmatch(NO_HEADING, next(filter(None, row)), re.IGNORECASE))


def _may_be_unit(cell: str, over_numbers: bool) -> bool:
    """A usual unit, or else any word above numbers. 1/min is one, and 1.25 s is not."""
    return _is_unit(cell) or (over_numbers and not re.match(r"\W*\d(?!/)", cell))


def _states_start_and_rate(rows: list[Row]) -> bool:
    return len(rows) > 2 and bool(re.match(START_AND_RATE, "\n".join(map("\t".join, rows[:2]))))


def _rises(cells: Iterable[str]) -> bool:
    """But for a stamp that came late, or a new trial."""
    numbers = [float(each.replace(",", ".")) for each in cells if _PLAIN.fullmatch(str(each))]
    steps = np.diff(numbers)
    return not len(steps) or bool(steps.any() and np.mean(steps >= 0) > 0.9)


def _rises_evenly(row: Row) -> bool:
    """All its numbers, three or more, go up in even steps from 0 or 1: they may be names."""
    axis = [float(cell.replace(",", ".")) for cell in row if re.fullmatch(r"\d+([.,]\d+)?", cell)]
    if len(axis) < max(3, sum(map(is_number, row))) or axis[0] not in (0, 1):
        return False
    steps = np.diff(axis)
    return bool(steps[0] > 0 and np.allclose(steps, steps[0]))


def _joined_names(rows: list[Row], expected: Collection[str]) -> Row:
    """A name in the lowest row stands alone, unless one under the same heading needs more."""
    width = max(map(len, rows))
    *upper, own = ([*row, *[""] * (width - len(row))] for row in rows)
    spanning = zip(*(accumulate(row, _merged) for row in upper), strict=True)
    headings = [
        " ".join(filter(None, span if name else cells))
        for span, cells, name in zip(spanning, zip(*upper, strict=True), own, strict=True)
    ]
    repeated = _repeated(own)
    needed = {heading for heading, name in zip(headings, own, strict=True) if key(name) in repeated}

    def name_of(heading: str, name: str) -> str:
        whole = f"{heading} {name}".strip()
        known = [each for each in (whole, name, heading) if key(each) in expected]
        if known and (known[0] == whole or key(name) not in repeated):
            return known[0]
        return whole if heading in needed or not name else name

    return list(map(name_of, headings, own))


def _merged(earlier: str, cell: str) -> str:
    """A spreadsheet holds a merged cell's text in its first column only."""
    return cell or earlier


def _repeated(names: Row) -> set[str]:
    return {name for name, count in Counter(map(key, filter(None, names))).items() if count > 1}
