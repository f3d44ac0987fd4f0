"""Which number columns are features: not identifiers and clocks; and do they form a waveform?"""

import re

import numpy as np

from neurodx.data.files.names import key

_IDENTIFIER_WORD = re.compile(r"\b(id|mrn|dob|date|datetime)(\b|\d)")
_IDENTIFIER_NAME = re.compile(
    r"(subj(ect)?|pat(ient)?|participant|person|register|record(ing)?|case|study|site|session"
    r"|visit|exam|scan|test|birth)(id|no\.?|nr|num|number|code|date(time)?)"
    r"|subj(ect)?|patient|participant|person|code|(p|pt|r)id|dateof\w+|unnamedindex\d+"
)
_CLOCK_NAME = re.compile(
    r"(t|x|n|#|no\.?|nr|id|idx|index|level0|clock|time(stamp|point)?|elapsed(time)?|seconds"
    r"|(row|line|frame|sample|trial|visit|step|stride|segment|saccade)(no|nr|num|number|id|index)?)"
    r"(m?s|sec|[(\[].*[)\]])?"
)


def is_waveform(series: list[str], features: list[str]) -> bool:
    """Beside named features, a short series (mfcc1 … mfcc13) is only more features."""
    if len(series) < 3:
        return False
    in_time = re.fullmatch(r"(t|time|sample)?[01]", key(series[0]))
    return len(series) == len(features) or len(series) >= 32 or in_time is not None


def is_identifier(name: str, values: np.ndarray) -> bool:
    """A number given to a person or a day. It tells when a group was recruited, so its class."""
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", name).casefold()  # amyloid and caudate are not
    if _IDENTIFIER_WORD.search(words) or _IDENTIFIER_NAME.fullmatch(key(name)):
        return True
    if not 19000101 <= np.nanmax(values) <= 20991231:
        return False
    days = np.unique(values[values > 0])  # written like 20240305, with 0 for unknown
    valid = np.isin(days % 100, range(1, 32)) & np.isin(days // 100 % 100, range(1, 13))
    return bool(days[0] >= 19000101 and valid.all())


def clocks(columns: dict[str, np.ndarray], owners: np.ndarray) -> list[str]:
    """The columns that count rows or tell the time, through the file or anew for each subject."""
    order = np.argsort(owners, kind="stable")[:100_000]
    within = np.diff(owners[order]) == 0
    subjects = len(order) - within.sum()
    return [
        name
        for name, values in columns.items()
        if _numbers_the_rows(values) or _ticks(name, np.diff(values[order])[within], subjects)
    ]


def _numbers_the_rows(values: np.ndarray) -> bool:
    """Each row has its own number, in any order."""
    rows = len(values)
    return rows >= 8 and np.ptp(values) == rows - 1 and bool((np.diff(np.sort(values)) == 1).all())


def _ticks(name: str, steps: np.ndarray, subjects: int) -> bool:
    """A measurement that trends still falls now and then, and a clock does not."""
    steps = steps[~np.isnan(steps)]
    rises, falls = np.sum(steps > 0), np.sum(steps < 0)
    if rises < max(subjects, 4):
        return False
    if _CLOCK_NAME.fullmatch(key(name)) and falls <= 0.1 * rises:
        return True
    tick = np.median(steps)
    if tick > 0 and np.mean(np.abs(steps - tick) <= 1e-3 * tick) >= 0.9:
        return True
    return bool(rises >= 0.99 * len(steps) and rises >= 15 * subjects)
