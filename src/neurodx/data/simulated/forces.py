"""Simulated force under each foot, for the strides of the simulated walks."""

import numpy as np
import pandas as pd

from neurodx.data.simulated.people import generator
from neurodx.data.simulated.walks import simulate_walks

RATE = 100  # Hz
STANCE = {0: 0, 0.12: 1.05, 0.5: 0.8, 0.85: 1.05, 1: 0}  # share of the stance: share of the weight


def simulate_forces(subjects: int, seed: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    """One table of all walks, in newtons, and the people's covariates."""
    walks, rng = simulate_walks(subjects, seed), generator(seed)
    tables = []
    for subject, label, rows in zip(walks.subjects, walks.labels, walks.by_subject(), strict=True):
        strides = pd.DataFrame(rows, columns=walks.features)
        lengths = strides["left stride"].to_numpy()
        left = np.append(0, lengths.cumsum())
        strikes = {"left": left, "right": np.append(left[:-1] + lengths / 2, left[-1] + 0.5)}
        time = np.arange(0, left[-1], 1 / RATE)
        walk = {"subject": subject, "label": label, "time": time}
        weight = rng.uniform(550, 900)
        for foot, landings in strikes.items():
            stances = np.maximum(np.diff(landings) - strides[f"{foot} swing"].to_numpy(), 0.2)
            corners = landings[:-1, None] + stances[:, None] * np.array(list(STANCE))
            force = np.interp(time, corners.ravel(), np.tile(list(STANCE.values()), len(stances)))
            walk[foot] = weight * (force + rng.normal(0, 0.005, len(time)))
        tables.append(pd.DataFrame(walk))
    return pd.concat(tables, ignore_index=True), walks.covariates
