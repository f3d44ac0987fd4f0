"""Work on the parts of a large table side by side. NumPy and Arrow do it outside Python's lock."""

from collections.abc import Callable, Sequence, Sized
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import pyarrow as pa

_Part = TypeVar("_Part")
_Column = TypeVar("_Column", bound=Sized)
_Result = TypeVar("_Result")
_CACHED = 2**16  # numbers


def in_threads(work: Callable[[_Part], _Result], parts: Sequence[_Part]) -> list[_Result]:
    if len(parts) < 2:
        return list(map(work, parts))
    with ThreadPoolExecutor(pa.cpu_count()) as threads:
        return list(threads.map(work, parts))


def for_columns(work: Callable[[_Column], _Result], columns: Sequence[_Column]) -> list[_Result]:
    """In threads only if they are long: else handing them over takes longer than the work."""
    is_long = len(columns) > 0 and len(columns[0]) > _CACHED // 4
    return in_threads(work, columns) if is_long else list(map(work, columns))


def blocks_of(rows: int, width: int) -> list[slice]:
    """Of rows, each small enough for the processor's cache."""
    step = max(_CACHED // width, 256)
    return [slice(start, start + step) for start in range(0, rows, step)]
