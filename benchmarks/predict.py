"""`neurodx predict` as a whole process: one person with their page, and 1000 without pages."""

import tempfile
from pathlib import Path

import numpy as np

from benchmarks.process import neurodx
from benchmarks.timing import Comparison, table
from neurodx.data.gait.simulated import simulate_walks

PEOPLE, ROUNDS = 1000, 3
# Neither the epochs nor the repeats change what the saved model costs to ask.
MODELS = {
    "gait_psmerge": ("under 3 s", []),
    "gait_best": ("", ["scheme=multiclass", "split=holdout"]),
    "table_best": ("", ["data=gait", "split=holdout"]),
    "gait_mcde": ("under 6 s", ["trainer.max_epochs=1"]),
}


def measure() -> list[Comparison]:
    with tempfile.TemporaryDirectory() as scratch:
        people = _people(Path(scratch, "people"))
        return [each for name in MODELS for each in _timed(name, people, Path(scratch, name))]


def _people(folder):
    folder.mkdir()
    for number, strides in enumerate(simulate_walks(PEOPLE, seed=1).by_subject()):
        np.savetxt(folder / f"person{number}.ts", strides, fmt="%.4f", delimiter="\t")
    return folder


def _timed(experiment, people, folder):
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
    print(table(measure()))
