"""How time and memory grow from a tiny cohort to the usual one, and to ten times that."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.process import Usage, neurodx
from benchmarks.timing import Comparison, seconds, table
from neurodx.data.gait import GaitReader
from neurodx.data.sca2 import Sca2Reader

EPOCHS = 5


def exported(cohort, path):
    who = {"subject": cohort.subjects[cohort.owners], "label": cohort.labels[cohort.owners]}
    pd.DataFrame(cohort.values, columns=cohort.features).assign(**who).to_parquet(path)
    return path


def commands(folder, experiment, cohort, *settings):
    """Train on a simulated cohort's file, diagnose all of it, and compare the run's methods."""
    place = Path(tempfile.mkdtemp(dir=folder))
    source = exported(cohort, place / "cohort.parquet")
    run = partial(neurodx, place, watch=True)
    training = [f"+experiment={experiment}", f"data.source={source}", "repeats=1", *settings]
    return {
        "train": run("train", *training, "output_dir=run"),
        "predict": run("predict", "model=run/model", f"input={source}", "pages=false"),
        "compare": run("compare", "run"),
    }


def estimator(shape, segments):
    from neurodx.models.network import MCDropoutClassifier

    X = np.random.default_rng(0).normal(size=(segments, *shape)).astype(np.float32)
    model, y = MCDropoutClassifier(max_epochs=1), np.arange(segments) % 3
    return {"fit and passes": Usage(seconds(lambda: model.fit(X, y).predict_passes(X)), 0)}


def rows(name, sizes, usages):
    for work in usages[0]:
        tiny, usual, large = (usage[work] for usage in usages)
        memory = f"; peak {large.gigabytes:.1f} GB" if large.gigabytes else ""
        yield Comparison(
            f"{work}, {name}, {sizes[2]:,}",
            [large.seconds],
            target="under 10× the usual size",
            note=f"{large.seconds / usual.seconds:.1f}× the {usual.seconds:.3g} s for "
            f"{sizes[1]:,}; {tiny.seconds:.2g} s for {sizes[0]}{memory}",
        )


def measure() -> list[Comparison]:
    found = []
    with tempfile.TemporaryDirectory() as folder:
        for experiment, reader, sizes, settings in [
            ("table_mcde", Sca2Reader, (15, 85, 850), [f"trainer.max_epochs={EPOCHS}"]),
            ("table_psmerge", GaitReader, (24, 64, 640), []),
            ("table_best", GaitReader, (24, 64, 640), []),
        ]:
            cohorts = (reader(subjects=size).simulate() for size in sizes)
            usages = [commands(folder, experiment, cohort, *settings) for cohort in cohorts]
            found += rows(f"{experiment}, subjects", sizes, usages)
    estimator((1, 32), 32)  # Imports are left out.
    for shape in (12, 32), (3, 600):
        sizes = (60, 600, 6000)
        usages = [estimator(shape, size) for size in sizes]
        found += rows(f"MCDropoutClassifier, {shape[0]} × {shape[1]}, segments", sizes, usages)
    return found


if __name__ == "__main__":
    print(table(measure()))
