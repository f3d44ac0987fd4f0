"""The whole of `neurodx.read` on a million rows, against pandas; and the memory that it takes."""

import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

import neurodx
from benchmarks.timing import Comparison, side_by_side, table
from neurodx.data.cohort import Cohort

ROWS, COLUMNS, SUBJECTS = 1_000_000, 20, 1000

# The first file loads the code. Linux tells the peak of this process alone in its status.
PEAK = """
import pathlib, re, sys, neurodx
def held(what):
    return int(re.search(what + r":\\s*(\\d+)", pathlib.Path("/proc/self/status").read_text())[1])
neurodx.read(sys.argv[1])
before = held("VmRSS")
neurodx.read(sys.argv[2])
print(1024 * (held("VmHWM") - before))
"""


def write(path: Path, rows: int = ROWS) -> None:
    owners = np.arange(rows) * SUBJECTS // rows
    numbers = np.random.default_rng(0).normal(size=(COLUMNS, rows)).round(4)
    columns = {
        "subject": np.char.add("s", owners.astype(str)),
        "label": np.where(owners % 2, "sick", "control"),
        **{f"feature_{chr(97 + at)}": values for at, values in enumerate(numbers)},
    }
    pyarrow.csv.write_csv(pa.table(columns), path, pyarrow.csv.WriteOptions(quoting_style="none"))


def with_pandas(path: Path, **options: str) -> Cohort:
    """The same cohort from a file whose form is known, with nothing found out or checked."""
    frame = pd.read_csv(path, dtype={"subject": str, "label": str}, **options)
    labels = frame.groupby("subject")["label"].first().to_dict()
    features = frame.columns[2:]
    return Cohort.from_rows(frame[features].to_numpy(), frame["subject"], labels, features)


def memory(path: Path) -> str:
    if sys.platform != "linux":
        return ""
    write(small := path.with_stem("small"), 3 * SUBJECTS)
    peak = int(subprocess.check_output([sys.executable, "-c", PEAK, small, path]))
    return f"peak memory {peak / path.stat().st_size:.1f}× the file's size"


def compare(form: str, path: Path, **options: str) -> list[Comparison]:
    np.testing.assert_allclose(neurodx.read(path).values, with_pandas(path, **options).values)
    baselines = {
        "pandas.read_csv, told the format, to the same cohort": lambda: with_pandas(
            path, **options
        ),
        "pandas.read_csv alone": lambda: pd.read_csv(path, **options),
    }
    work, note = f"`neurodx.read`, 1,000,000 rows × 20 features, {form}", memory(path)
    details = {"rounds": 5, "target": "0.7×", "note": note}
    return [
        side_by_side(work, lambda: neurodx.read(path), baseline, against=against, **details)
        for against, baseline in baselines.items()
    ]


def measure() -> list[Comparison]:
    with TemporaryDirectory() as folder:
        plain, european = Path(folder, "plain.csv"), Path(folder, "european.csv")
        write(plain)
        european.write_bytes(plain.read_bytes().translate(bytes.maketrans(b",.", b";,")))
        return [
            *compare("commas", plain),
            *compare("semicolons and decimal commas", european, sep=";", decimal=","),
        ]


if __name__ == "__main__":
    print(table(measure()))
