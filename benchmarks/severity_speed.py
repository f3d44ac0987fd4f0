"""`table_severity` as a whole command, against a plain script with 500 trees on the same folds."""

import sys
import tempfile
from pathlib import Path

import pandas as pd

from benchmarks import scored_cohorts, severity_peers
from benchmarks.process import neurodx, script
from benchmarks.timing import Comparison, table


def compared(name, folder, rounds=3):
    rows = scored_cohorts.table(name)
    rows.to_csv(folder / "cohort.csv", index=False)
    settings = ["+experiment=table_severity", "data.source=cohort.csv"]
    if "recording" in rows:
        settings.append("data.recording=recording")
    forest = [sys.executable, severity_peers.__file__, "cohort.csv", "folds.csv", "answers.csv"]
    ours, theirs = [], []
    for number in range(rounds):
        ours.append(neurodx(folder, "train", *settings, f"output_dir=run{number}").seconds)
        tested = pd.read_csv(folder / "run0/subjects.csv", dtype={"subject": str})
        tested[["repeat", "fold", "subject"]].drop_duplicates().to_csv(folder / "folds.csv")
        theirs.append(script(forest, folder))
    return Comparison(f"table_severity, {name}", ours, theirs, "a forest of 500 trees", "2×")


def measure(names=()):
    found = []
    for name in names or scored_cohorts.SCORED:
        with tempfile.TemporaryDirectory() as scratch:
            found.append(compared(name, Path(scratch)))
        print(*found[-1].cells(), sep=" | ", file=sys.stderr)
    return found


if __name__ == "__main__":
    print(table(measure(sys.argv[1:])))
