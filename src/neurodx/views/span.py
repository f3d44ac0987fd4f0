"""Windows of one length for a whole cohort, so that no measure can betray a recording's length.

A statistic of few rows scatters more than one of many, and a model can learn that. How long someone
was recorded often depends on the diagnosis, so noise would then score well.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from neurodx.data.cohort import Cohort
from neurodx.data.threads import in_threads
from neurodx.execution.blas import one_blas_thread
from neurodx.views.measures import Columns, with_columns

LONGEST, SHORTEST_PART = 8192, 64  # rows in a window
MOST_WINDOWS = 16  # of a recording, unless they are so short that FEWEST_ROWS take more
FEWEST_ROWS = 256
UNEVEN = 1.25  # how much longer one class's recordings may run before their ends are left out
CELLS_AT_ONCE = 1 << 18


@dataclass(frozen=True)
class Span:
    length: int  # rows in a window
    reach: int | None = None  # rows of a recording that are used; None for all
    whole: bool = False  # each training recording is one window

    @classmethod
    def of(cls, training: Cohort, parts: int = 1) -> Self:
        """As long as nine tenths of each class's recordings allow, if they are to give `parts`."""
        recordings = training.apart()
        counts, strata = recordings.whole_counts, recordings.strata
        by_stratum = [counts[strata == name] for name in set(strata)]
        shares = [np.quantile(each, [0.1, 0.75], method="lower") for each in by_stratum]
        short, long = (int(rows) for rows in np.min(shares, axis=0))
        length = short if short == long else _rounded(max(short, long // 8))
        # What only one class's recordings reach, such as drift or fatigue, would name that class.
        uneven = max(rows for _, rows in shares) > UNEVEN * long
        reach = long if short == long else max(_rounded(long), length)
        length = min(length, max(length // parts, SHORTEST_PART), LONGEST)
        return cls(length, reach if uneven else None, bool(counts.max() <= length))

    def starts(self, rows: int) -> np.ndarray:
        """Of windows that cover a recording evenly, and overlap no more than that takes."""
        rows = min(rows, self.reach or rows)
        count = min(-(-rows // self.length), max(MOST_WINDOWS, FEWEST_ROWS // self.length))
        return np.linspace(0, max(rows - self.length, 0), count).round().astype(int)

    def measured(
        self, cohort: Cohort, measure: Callable[[np.ndarray], Columns], cells: int = CELLS_AT_ONCE
    ) -> Cohort:
        """A row for each window. `measure` takes window × feature × time, of so many `cells`."""

        @np.errstate(all="ignore")
        def of_batch(batch: list[np.ndarray]) -> Columns:
            """What a short recording leaves of its window is a gap."""
            windows = np.full((len(batch), len(cohort.features), self.length), np.nan)
            for window, rows in zip(windows, batch, strict=True):
                window[:, : len(rows)] = rows.T
            return measure(windows)

        def described(each: Cohort) -> Cohort:
            starts = {rows: self.starts(rows) for rows in set(each.counts.tolist())}
            windows = [
                recording[start : start + self.length]
                for recording in each.by_subject()
                for start in starts[len(recording)]
            ]
            at_once = max(cells // (self.length * len(each.features)), 1)
            batches = [windows[at : at + at_once] for at in range(0, len(windows), at_once)]
            with one_blas_thread():
                found = in_threads(of_batch, batches)
            values = np.vstack([columns.values for columns in found], dtype=np.float64)
            values[~np.isfinite(values)] = np.nan
            return replace(
                with_columns(each, found[0]._replace(values=values)),
                counts=np.array([len(starts[rows]) for rows in each.counts]),
                segment=self._segment(cohort, each.counts.max()),
            )

        return cohort.per_recording(described)

    def _segment(self, cohort: Cohort, longest: int) -> str:
        if self.whole and longest <= self.length:
            return "subject" if cohort.recordings is None else "recording"
        return cohort.segment if self.length == 1 else "window"


def _rounded(rows: int) -> int:
    """Down to three binary digits, so that the folds of one cohort mostly share their windows."""
    step = 1 << max(rows.bit_length() - 3, 0)
    return rows // step * step
