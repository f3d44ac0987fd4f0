"""Prints the seconds that `predict` takes for simulated people. It runs on 0.2.0 as it does now."""

import time
import warnings

import numpy as np
import pandas as pd

import neurodx

TRAINED, PEOPLE, ROWS, CHANNELS = 60, 1000, 300, ["left", "right", "front", "back"]


def people(count, seed):
    """Noise that is a little smoother in patients."""
    random, is_sick = np.random.default_rng(seed), np.arange(count) % 2
    values = random.normal(size=(count, ROWS, len(CHANNELS)))
    values[:, 1:] += (0.3 + 0.2 * is_sick[:, None, None]) * values[:, :-1]
    values += random.normal(5, 0.3, (count, 1, len(CHANNELS)))
    return pd.DataFrame(values.reshape(-1, len(CHANNELS)), columns=CHANNELS).assign(
        subject=np.repeat([f"p{seed}x{number}" for number in range(count)], ROWS),
        label=np.repeat(np.where(is_sick, "pd", "control"), ROWS),
    )


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    model = neurodx.SubjectClassifier().fit(neurodx.read(people(TRAINED, seed=0)))
    new = people(PEOPLE, seed=1).drop(columns="label")
    model.predict(new[:ROWS])  # Imports are left out.
    start = time.perf_counter()
    answers = model.predict(new)
    print(time.perf_counter() - start)
    assert (answers["reason"] != "").sum() == PEOPLE
