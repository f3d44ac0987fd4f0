"""`predict` in Python against 0.2.0, and as a whole process for one person and for 1000.

python -m benchmarks.predict [NAME …]    python, or the experiments below
"""

import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path

import numpy as np

from benchmarks import many_people
from benchmarks.process import SOURCE, as_installed, neurodx
from benchmarks.timing import Comparison, table
from neurodx.data.gait.simulated import simulate_walks

PEOPLE, ROUNDS = 1000, 3
EARLIER = "aeebf4f"  # the commit of 0.2.0
# Neither the epochs nor the repeats change what the saved model costs to ask.
MODELS = {
    "gait_psmerge": ("under 3 s", []),
    "gait_best": ("", ["scheme=multiclass", "split=holdout"]),
    "table_best": ("", ["data=gait", "split=holdout"]),
    "gait_mcde": ("under 6 s", ["trainer.max_epochs=1"]),
}


def measure(names=()) -> list[Comparison]:
    found = []
    with tempfile.TemporaryDirectory() as scratch:
        for name in names or ["python", *MODELS]:
            folder = Path(scratch, name)
            found += [_in_python(folder)] if name == "python" else _timed(name, folder)
    return found


def _in_python(folder):
    """Each release fits its own recommended model, and gives answers with their reasons."""
    folder.mkdir()
    files = subprocess.check_output(["git", "archive", EARLIER], cwd=Path(__file__).parents[1])
    subprocess.run(["tar", "-x"], input=files, cwd=folder, check=True)

    def timed(source):
        command = [sys.executable, "-P", many_people.__file__]
        return float(subprocess.check_output(command, env=as_installed(source)).split()[-1])

    rounds = [(timed(SOURCE), timed(folder / "src")) for _ in range(ROUNDS)]
    size = f"{many_people.ROWS} rows × {len(many_people.CHANNELS)} channels"
    work = f"predict in Python, {many_people.PEOPLE:,} simulated people of {size}"
    return Comparison(work, *map(list, zip(*rounds, strict=True)), "neurodx 0.2.0", "3×")


@cache
def _people(folder):
    folder.mkdir()
    for number, strides in enumerate(simulate_walks(PEOPLE, seed=1).by_subject()):
        np.savetxt(folder / f"person{number}.ts", strides, fmt="%.4f", delimiter="\t")
    return folder


def _timed(experiment, folder):
    people = _people(folder.with_name("people"))
    target, overrides = MODELS[experiment]
    settings = [f"+experiment={experiment}", "repeats=1", "tracking.uri=null", *overrides]
    model = folder / "run"
    neurodx(people.parent, "train", *settings, f"output_dir={model}")

    def times(source, *more):
        settings = f"model={model}", f"input={source}", *more
        return [neurodx(folder, "predict", *settings).seconds for _ in range(ROUNDS)]

    one, everyone = times(people / "person0.ts"), times(people, "pages=false")
    ratio = np.median(everyone) / np.median(times(people / "person0.ts", "pages=false"))
    return [
        Comparison(f"predict, {experiment}: one person and their page", one, target=target),
        Comparison(
            f"predict, {experiment}: {PEOPLE} simulated people, no pages",
            everyone,
            target="under 10× one person",
            note=f"{ratio:.1f}× one person",
        ),
    ]


if __name__ == "__main__":
    print(table(measure(sys.argv[1:])))
