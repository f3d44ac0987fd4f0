"""The recommended methods as whole commands, against plain scripts on the same folds.

python -m benchmarks.best [NAME …]    cohorts of benchmarks/cohorts.py, gait_best, predict

gait_best is set against neurodx 0.1.0 where NEURODX_BASELINE names a checkout of it.
"""

import subprocess
import sys
import tempfile
from os import environ
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks import peer_runs
from benchmarks.cohorts import SERIES, TABLES, load
from benchmarks.process import NEURODX, as_installed, neurodx, real_gait, script
from benchmarks.timing import Comparison, seconds, table

REPEATS, ROUNDS, FEATURES = 10, 3, 5000


def table_best(name, folder):
    """In turns. The first round makes the MLflow store, and the others find it.

    The peer first runs one fold untimed, which installs it and compiles its kernels.
    """
    peer, target = ("MiniRocket", "2×") if name in SERIES else ("forest on summaries", "2.5×")
    cohort = load(name)
    source, folds = peer_runs.write_files(cohort, folder, REPEATS)
    first = folder / "first fold.csv"
    pd.read_csv(folds, dtype=str).query("repeat == '0' and fold == '0'").to_csv(first)

    def theirs(flag, folds=folds):
        return script(peer_runs.command(peer, (source, folds), folder / "answers.csv", flag))

    ways = {"--plain": ""}
    if name == "voice_naranjo":  # A forest's own threads wait for the interpreter's lock.
        ways["--parallel-folds"] = ", the script's folds in parallel"
    settings = [f"data.source={source}", *["data.recording=recording"] * bool(cohort.recordings)]
    theirs("--plain", first)
    ours, baselines = [], {flag: [] for flag in ways}
    for _ in range(ROUNDS):
        ours.append(neurodx(folder, "train", "+experiment=table_best", *settings).seconds)
        for flag, times in baselines.items():
            times.append(theirs(flag))
    return [
        Comparison(f"table_best, {name}{ways[flag]}", ours, times, peer, target)
        for flag, times in baselines.items()
    ]


def gait_best(folder):
    settings = ["train", "+experiment=gait_best", real_gait()]
    ours, before = neurodx(folder, *settings).seconds, None
    if checkout := environ.get("NEURODX_BASELINE"):
        (apart := folder / "before").mkdir()
        old = {"cwd": apart, "env": as_installed(Path(checkout, "src").resolve())}
        command = [NEURODX, *settings]
        before = [seconds(lambda: subprocess.run(command, check=True, capture_output=True, **old))]
    return Comparison("gait_best", [ours], before, "neurodx 0.1.0", "3×")


def predict(folder):
    """Simulated noise, three rows a person, with twenty telling features."""
    people = np.repeat(np.arange(61), 3)
    values = np.random.default_rng(0).normal(size=(len(people), FEATURES)).round(3)
    values[:, :20] += people[:, None] % 2
    letters = str.maketrans("0123456789", "abcdefghij")  # numbered columns could be a waveform
    rows = pd.DataFrame(values, columns=[f"m_{n}".translate(letters) for n in range(FEATURES)])
    owners = pd.DataFrame({"subject": people, "label": np.where(people % 2, "pd", "control")})
    rows = pd.concat([owners, rows], axis=1)
    rows[:-3].to_csv(folder / "wide.csv", index=False)
    rows[-3:].drop(columns="label").to_csv(folder / "one.csv", index=False)
    settings = ["data.source=wide.csv", "split=holdout", "repeats=1", "tracking.uri=null"]
    neurodx(folder, "train", "+experiment=table_best", *settings, "output_dir=run")
    times = [neurodx(folder, "predict", "model=run", "input=one.csv").seconds for _ in range(3)]
    return Comparison(f"predict, one person with {FEATURES:,} features", times, target="3 s")


def measure(names=()) -> list[Comparison]:
    others, found = {"gait_best": gait_best, "predict": predict}, []
    for name in names or [*TABLES, *SERIES, *others]:
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch)
            rows = [others[name](folder)] if name in others else table_best(name, folder)
        for each in rows:
            print(*each.cells(), sep=" | ", file=sys.stderr)
        found += rows
    return found


if __name__ == "__main__":
    print(table(measure(sys.argv[1:])))
