"""The settings `data.where` and `data.classes`, as plain data and as tests of cells and labels."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import date
from numbers import Real
from typing import Any, Self

import numpy as np
import pandas as pd

from neurodx.data.files.dates import times_in
from neurodx.data.files.names import as_labels, name_in
from neurodx.data.files.numbers import is_number, number_columns
from neurodx.errors import UserError
from neurodx.text.wording import joined, suggest

_WHERE = "data.where gives the values to keep, as in {task: [usual, fast], age: {min: 50}}."
_CLASSES = (
    "data.classes keeps classes, as in [control, pd]; joins them, as in "
    "[control, {patient: [pd, msa]}]; or renames labels, as in {Co: control, Pt: pd}."
)
# YAML reads all of these as true or false, and `off` is a state of medication.
_SPELLINGS = {True: ("true", "yes", "on", "1"), False: ("false", "no", "off", "0")}

Value = str | bool


@dataclass(frozen=True)
class Condition:
    """One entry of `data.where`."""

    column: str
    among: tuple[Value, ...] = ()
    not_among: tuple[Value, ...] = ()
    low: str | None = None
    high: str | None = None

    @classmethod
    def of(cls, column: object, wanted: Any) -> Self:
        if not isinstance(wanted, Mapping):
            return cls(str(column), _values(wanted, _WHERE))
        if not wanted or not set(wanted) <= {"min", "max", "not"}:
            raise UserError(f"{_WHERE} Beside a list, '{column}' takes min, max and not.")
        others = _values(wanted["not"], _WHERE) if "not" in wanted else ()
        return cls(str(column), (), others, _bound(wanted.get("min")), _bound(wanted.get("max")))

    @property
    def setting(self) -> list[Value] | dict[str, Any]:
        parts = {"not": list(self.not_among), "min": self.low, "max": self.high}
        return list(self.among) or {key: value for key, value in parts.items() if value}

    def __str__(self) -> str:
        parts = {
            "": _either(self.among),
            "not ": _either(self.not_among),
            "at least ": self.low,
            "at most ": self.high,
        }
        return f"{self.column} is {joined([a + b for a, b in parts.items() if b])}"

    def fits(self, cells: pd.Series, decimal: str | None, date_order: str | None) -> np.ndarray:
        """An empty cell is no value, and lies in no range."""
        words = as_labels(cells)
        fits = ~words.isin(_spelled(self.not_among, words.categories))
        if self.among:
            fits &= words.isin(_spelled(self.among, words.categories))
        for bound, within in ((self.low, np.greater_equal), (self.high, np.less_equal)):
            if bound and is_number(bound):
                numbers = number_columns(cells.to_frame(), decimal, strict=True)[cells.name]
                fits &= within(numbers, float(bound))
            elif bound:
                days = times_in(cells, decimal, date_order)
                if days.dtype.kind != "M":
                    raise UserError(f"data.where: '{self.column}' holds no dates. Give a number.")
                fits &= within(days.astype("datetime64[D]"), np.datetime64(bound))
        return fits

    def refuse_slips(self, words: Iterable[str], place: object) -> None:
        """A mistyped value would leave rows out, or keep them, and say nothing."""
        words = set(words) - {""}
        for value in (*self.among, *self.not_among):
            if not (found := _spelled([value], words)):
                raise UserError(
                    f"{place}: data.where names '{_either([value])}', which is nowhere in "
                    f"'{self.column}'. {suggest(str(value), words)}"
                )
            if isinstance(value, bool) and len({word.casefold() for word in found}) > 1:
                raise UserError(
                    f"{place}: in data.where, {_either([value])} may be {_either(sorted(found))} "
                    f"in '{self.column}'. Put the word in quotes."
                )


def conditions_in(where: object) -> list[Condition]:
    """A column whose value is null has no condition."""
    if not isinstance(where, Mapping | None):
        raise UserError(_WHERE)
    given = (where or {}).items()
    return [Condition.of(column, wanted) for column, wanted in given if wanted is not None]


@dataclass(frozen=True)
class Classes:
    """What `data.classes` says of each label. A label with no new name has ""."""

    names: dict[str, str]
    keeps_others: bool
    only_renames: bool = False

    @classmethod
    def of(cls, setting: Any) -> Self:
        if setting is None or (isinstance(setting, Mapping | list | tuple) and not setting):
            return cls({}, keeps_others=True)
        if isinstance(setting, Mapping) and not any(map(_are_several, setting.values())):
            names = {_word(old, _CLASSES): _word(new, _CLASSES) for old, new in setting.items()}
            return cls(names, keeps_others=True, only_renames=True)
        names = {}
        for item in _items(setting):
            joins = item if isinstance(item, Mapping) else {None: item}
            for name, labels in joins.items():
                new = "" if name is None else _word(name, _CLASSES)
                for each in _items(labels):
                    label = _word(each, _CLASSES)
                    if names.setdefault(label, new) != new:
                        raise UserError(f"data.classes names '{label}' twice. Give it one class.")
        # One join alone says nothing of the classes that it is to be told from.
        one_join = isinstance(setting, Mapping) and len(setting) == 1 and len(names) > 1
        return cls(names, keeps_others=one_join)

    @property
    def setting(self) -> dict[str, Any] | list[Any] | None:
        if self.only_renames or not self.names:
            return self.names or None
        joins: dict[str, list[str]] = {}
        for label, name in self.names.items():
            joins.setdefault(name, []).append(label)
        if self.keeps_others:
            return joins
        return [*joins.pop("", []), *({name: labels} for name, labels in joins.items())]


def _are_several(value: object) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str | Mapping)


def _items(value: Any) -> list[Any]:
    if isinstance(value, set | frozenset):
        return sorted(value, key=str)
    return list(value) if _are_several(value) else [value]


def _word(value: object, usage: str) -> str:
    if not isinstance(value, str | Real | date | np.bool_) or not name_in(value):
        raise UserError(usage)
    return name_in(value).removesuffix(" 00:00:00")


def _values(wanted: object, usage: str) -> tuple[Value, ...]:
    if not (values := _items(wanted)):
        raise UserError(usage)
    return tuple(bool(v) if isinstance(v, bool | np.bool_) else _word(v, usage) for v in values)


def _bound(value: object) -> str | None:
    if value is None:
        return None
    text = _word(value, _WHERE)
    try:
        if is_number(text) and np.isfinite(float(text)):
            return text
        return str(date.fromisoformat(text))
    except ValueError:
        raise UserError(
            f"data.where: '{text}' is no bound. Give a number, or a date such as 2024-03-25."
        ) from None


def _spelled(values: Iterable[Value], words: Iterable[str]) -> list[str]:
    """Those of the words that stand for one of the values."""
    spellings = (_SPELLINGS[value] if isinstance(value, bool) else [value] for value in values)
    wanted = {_plain(word) for several in spellings for word in several}
    return [word for word in words if _plain(word) in wanted]


def _plain(word: str) -> str | float:
    """A setting loses the zeros of a number: visit 01 is 1."""
    try:
        return float(word.replace(",", ".")) if is_number(word) else word.casefold()
    except ValueError:
        return word


def _either(values: Iterable[Value]) -> str:
    words = [str(value).lower() if isinstance(value, bool) else value for value in values]
    return joined(words, "or") if len(words) <= 6 else f"one of {len(words):,} values"
