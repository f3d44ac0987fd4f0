"""The stride finder against the published strides in $NEURODX_TEST_DATA/gaitndd.

Its settings were chosen on the odd-numbered records. The even-numbered ones confirm them.
"""

import os
import re
from pathlib import Path

import numpy as np
import pandas as pd
import wfdb

from benchmarks.timing import Comparison, seconds, table
from neurodx.data.gait.columns import CLOCK, COLUMNS
from neurodx.data.gait.strides import find_strides

SAME_STRIDE = 0.15  # s between the two heel strikes that end it
TOLERANCE = 0.02  # s


def records(folder, remainder):
    """The forces, their rate and the published strides of every second record."""
    found = []
    for path in sorted(folder.glob("*.ts")):
        if int(re.sub(r"\D", "", path.stem)) % 2 == remainder:
            record = wfdb.read_record(path.with_suffix(""), layout="uniform")
            strides = pd.DataFrame(np.loadtxt(path), columns=COLUMNS)
            found.append((record.signals.values, record.metadata.fs, strides))
    return found


def agreement(walks):
    """For each measure, the share of all published strides that are found with the same time."""
    agreed = []
    for forces, rate, published in walks:
        found = find_strides(*forces.T, rate)
        same = pd.merge_asof(published[[CLOCK]], found, direction="nearest", tolerance=SAME_STRIDE)
        agreed.append((same - published).abs() <= TOLERANCE)
    return pd.concat(agreed).mean()


def measure() -> list[Comparison]:
    folder = Path(os.environ.get("NEURODX_TEST_DATA", "")) / "gaitndd"
    odd, even = records(folder, 1), records(folder, 0)
    if not odd:
        print("Strides: skipped, as NEURODX_TEST_DATA does not name a folder with gaitndd.")
        return []
    notes = []
    for name, walks in ("all", odd + even), ("odd", odd), ("even", even):
        shares = agreement(walks)
        notes.append(
            f"{name}: stride {shares['left stride']:.1%}, swing {shares['left swing']:.1%}"
        )
    return [
        Comparison(
            f"Strides in {len(odd + even)} five-minute walks",
            [seconds(lambda: [find_strides(*forces.T, rate) for forces, rate, _ in odd + even])],
            target="≥ 92% of left strides within 20 ms",
            note="; ".join(notes),
        )
    ]


if __name__ == "__main__":
    print(table(measure()))
