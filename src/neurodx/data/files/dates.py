"""Cells to times: dates as people type them, or numbers whose unit is named."""

import re
import warnings
from collections.abc import Sequence
from datetime import datetime

import numpy as np
import pandas as pd
from dateutil import parser

from neurodx.data.files.names import GAPS, as_names, first_rows, words_in
from neurodx.data.files.numbers import is_number, number_columns, place_of
from neurodx.errors import UserError

_DAY = 86_400
_SECONDS = {
    "y|years?|yrs?": 365.25 * _DAY,
    "mo|months?": 365.25 / 12 * _DAY,
    "weeks?|wks?": 7 * _DAY,
    "d|days?": _DAY,
    "h|hours?|hrs?": 3600,
    "minutes?|mins?": 60,
    "s|seconds?|secs?": 1,
}
_LONGEST = 10_000 * 365.25 * _DAY
_AMOUNT = re.compile(r"(?P<before>[a-z]*)[ _]?(?P<number>-?\d+([.,]\d+)?) ?(?P<after>[a-z]*)")
_PACKED = re.compile(r"(19|20)\d\d[01]\d[0-3]\d")  # 20240305
DATE = (
    r"\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?(/\d\d?/|-\d\d?-|\.\d\d?\.)\d\d"
    r"|\d\d?[-. ]+[A-Za-z]{3,}[-., ]+\d\d|[A-Za-z]{3,}\.? \d\d?, \d{4}"
)
_TWO_NUMBERS = re.compile(r"(?:[^\W\d]+,? )?(\d\d?)([-/. ]) ?(\d\d?)\2 ?\d")  # and then the year


def require_date_order(order: str | None) -> None:
    if order not in (None, "dmy", "mdy"):
        raise UserError(f"data.date_order is '{order}'. Set it to dmy or mdy.")


def spell_dates(texts: Sequence[str] | pd.Index) -> bool:
    """Whether most of these distinct texts are whole dates."""
    return bool(pd.Series(texts, dtype="str").str.match(DATE).mean() > 0.5)


def times_in(cells: pd.Series, decimal: str | None, order: str | None) -> np.ndarray:
    """datetime64 for dates, and timedelta64 for numbers, in seconds. NaT marks a gap."""
    names = as_names(cells)
    rows = first_rows(names.codes)
    texts = pd.Series(names.categories, cells.index[rows], name=cells.name)
    filled = ~texts.str.lower().isin([*GAPS, "nat"]).to_numpy()
    times = _times(texts[filled], decimal, order)
    distinct = np.full(len(texts), "NaT", dtype=times.dtype)
    distinct[filled] = times
    return distinct[names.codes]


def _times(texts: pd.Series, decimal: str | None, order: str | None) -> np.ndarray:
    if texts.str.fullmatch(_PACKED.pattern).all():
        return _dates(texts, order)
    if all(map(is_number, texts)):
        numbers = number_columns(texts.to_frame(), decimal, strict=True)[texts.name]
        return _durations(numbers * _unit_in_name(texts), texts)
    if None not in (seconds := [_seconds_in(text) for text in texts]):
        return _durations(np.array(seconds), texts)
    if texts.str.fullmatch(r"-?\d+ days \+?[\d:.]+").all():  # as pandas writes a duration
        return pd.to_timedelta(texts).to_numpy("timedelta64[s]")
    return _dates(texts, order)


def _durations(seconds: np.ndarray, texts: pd.Series) -> np.ndarray:
    if (too_long := np.abs(seconds) > _LONGEST).any():
        raise _no_time(texts, int(too_long.argmax()))
    return seconds.round().astype(np.int64).astype("timedelta64[s]")


def _unit(word: str) -> float | None:
    return next((size for names, size in _SECONDS.items() if re.fullmatch(names, word)), None)


def _unit_in_name(texts: pd.Series) -> float:
    words = re.findall(r"[a-z]+", words_in(str(texts.name)).replace("'s", ""))
    units = {unit for word in words if (unit := _unit(word))}
    if len(units) != 1:
        raise UserError(
            f"{place_of(texts, 0)}: '{texts.name}' holds numbers, and its name gives no one unit. "
            "Call it 'days', 'months' or the like, in the file and in data.when; or give dates."
        )
    return units.pop()


def _seconds_in(text: str) -> float | None:
    """Of a number that has its unit with it, as in `6 months` and `week 12`."""
    found = _AMOUNT.fullmatch(text.casefold())
    if not found or found["before"] == "s":  # S1 is a session
        return None
    unit = _unit(found["before"] + found["after"])
    return float(found["number"].replace(",", ".")) * unit if unit else None


def _dates(texts: pd.Series, order: str | None) -> np.ndarray:
    """Times in several zones are brought to UTC."""
    iso = texts.where(texts.str.match(r"\d{4}-\d\d-\d\d"))
    dates = pd.to_datetime(iso, format="ISO8601", errors="coerce", utc=True)
    found = dates.dt.tz_localize(None).to_numpy("datetime64[s]", copy=True)
    day_first = _day_comes_first(texts, order)
    for at in np.flatnonzero(np.isnat(found)).tolist():
        found[at] = _date(texts, at, day_first)
    return found


def _day_comes_first(texts: pd.Series, order: str | None) -> bool:
    """One order holds for the column. With dots, as in 01.02.2024, the day is first."""
    found = {at: each for at, text in enumerate(texts) if (each := _TWO_NUMBERS.match(text))}
    day_first = [at for at, each in found.items() if int(each[1]) > 12]
    month_first = [at for at, each in found.items() if int(each[3]) > 12]
    if day_first and month_first:
        at = max(day_first[0], month_first[0])
        raise UserError(
            f"{place_of(texts, at)}: '{texts.name}' has both {texts.iloc[day_first[0]]} and "
            f"{texts.iloc[month_first[0]]}. Write all dates alike, best as 2024-03-25."
        )
    if day_first or month_first:  # The setting is saved with a model, and a later file may differ.
        return bool(day_first)
    unclear = [at for at, each in found.items() if each[2] != "." and int(each[1]) != int(each[3])]
    if unclear and not order:
        raise UserError(
            f"{place_of(texts, unclear[0])}: '{texts.iloc[unclear[0]]}' in column '{texts.name}' "
            "may have the day or the month first. Write dates as 2024-12-31, or add "
            "data.date_order=dmy or data.date_order=mdy."
        )
    return order != "mdy"


def _date(texts: pd.Series, at: int, day_first: bool) -> np.datetime64:
    text = texts.iloc[at]
    if is_number(text) and not _PACKED.fullmatch(text):
        raise _no_time(texts, at)
    day_first = day_first and bool(_TWO_NUMBERS.match(text))
    # dateutil fills in what a text lacks. Two defaults show whether it did.
    defaults = datetime(2000, 1, 1), datetime(2004, 3, 1)
    try:
        with warnings.catch_warnings(action="ignore"):  # of zones that it does not know
            date, again = (parser.parse(text, default=d, dayfirst=day_first) for d in defaults)
    except (ValueError, OverflowError):
        raise _no_time(texts, at) from None
    if date != again:
        raise _no_time(texts, at)
    offset = date.utcoffset()
    date = date.replace(tzinfo=None)
    return np.datetime64(date - offset if offset else date, "s")


def _no_time(texts: pd.Series, at: int) -> UserError:
    return UserError(
        f"{place_of(texts, at)}: '{texts.iloc[at][:40]}' in column '{texts.name}' is no date. "
        "Write it as 2024-03-25, or empty the cell."
    )
