"""Simulated walks, as strides or forces. The settings are assumptions, never tuned to a score."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from neurodx.data.cohort import Cohort
from neurodx.data.gait.columns import COLUMNS, FEATURES, from_phases, unit_of
from neurodx.data.simulated import enrol, generator

RATE = 100  # Hz
STANCE = {0: 0, 0.12: 1.05, 0.5: 0.8, 0.85: 1.05, 1: 0}  # share of the stance: share of the weight


class Gait(NamedTuple):
    """The typical member of a class."""

    stride: float  # seconds
    variability: float  # SD of the stride over its mean
    swing: float  # share of the stride
    asymmetry: float  # SD between people of the log ratio of the two swings
    age: float


GAITS = {
    "control": Gait(1.09, 0.025, 0.36, 0.03, 39),
    "als": Gait(1.37, 0.045, 0.33, 0.06, 56),
    "hd": Gait(1.14, 0.075, 0.34, 0.10, 47),
    "pd": Gait(1.12, 0.045, 0.33, 0.10, 67),
}
SWITCH_RATE = 300  # Hz


def simulate_walks(subjects: int, seed: int) -> Cohort:
    rng = generator(seed)
    labels = enrol(subjects, dict.fromkeys(GAITS, 1))
    walks = [_walk(GAITS[label], rng) for label in labels.values()]
    ages = rng.normal([GAITS[label].age for label in labels.values()], 13).clip(20, 85).round()
    return Cohort.from_rows(
        np.concatenate(walks),
        np.repeat(list(labels), [len(walk) for walk in walks]),
        labels,
        COLUMNS,
        simulated=True,
        covariates=pd.DataFrame({"age": ages}, index=list(labels)),
    )


def simulate_visits(subjects: int, seed: int, target: str) -> Cohort:
    """Three yearly walks of each patient, whose score of 0 to 40 rises as their gait declines."""
    rng, names = generator(seed), list(enrol(subjects, {"pd": 1}))
    years = np.tile(np.arange(3), subjects)
    at_first, yearly = rng.uniform(0, 0.7, subjects), rng.gamma(4, 0.025, subjects)
    stages = at_first.repeat(3) + years * yearly.repeat(3)
    ends = np.array([GAITS["control"], GAITS["als"]])
    walks = [_walk(Gait(*ends[0] + stage * (ends[1] - ends[0]) * 2), rng) for stage in stages]
    scores = (40 * stages + rng.normal(0, 2, len(stages))).clip(0, 40).round()
    counts = [len(walk) for walk in walks]
    return Cohort.from_rows(
        np.concatenate(walks)[:, 1:],
        np.repeat(names, 3).repeat(counts),
        {},
        FEATURES,
        recordings=np.repeat([f"year {year}" for year in years], counts),
        scores=scores.repeat(counts),
        when=(years * 365).astype("timedelta64[D]").repeat(counts),
        target=target,
        name="gait",
        segment="stride",
        units=tuple(map(unit_of, FEATURES)),
        simulated=True,
        covariates=pd.DataFrame({"age": rng.normal(62, 9, subjects).round()}, index=names),
    )


def _walk(gait: Gait, rng: np.random.Generator) -> np.ndarray:
    strides = int(rng.integers(110, 131))
    variability = gait.variability * rng.lognormal(0, 0.35)
    memory = 0.5 ** np.arange(12)  # a stride resembles those just before it
    noise = rng.normal(size=strides + len(memory) - 1)
    wander = np.convolve(noise, memory / np.linalg.norm(memory), "valid")[:, None]

    def jitter(size: float) -> np.ndarray:
        return rng.lognormal(0, size * variability, (strides, 2))

    stride = gait.stride * rng.lognormal(0, 0.09) * np.exp(variability * wander) * jitter(0.3)
    sides = np.exp(rng.normal(0, gait.asymmetry) * np.array([0.5, -0.5]))
    swing = stride * (rng.normal(gait.swing, 0.02) * sides * jitter(1)).clip(0.15, 0.47)
    turns = rng.random(strides) < 0.01
    stride[turns] *= rng.uniform(1.3, 2.5, (turns.sum(), 1))
    stride, swing = np.round(np.array([stride, swing]) * SWITCH_RATE) / SWITCH_RATE
    return np.column_stack([20 + stride[:, 0].cumsum(), from_phases(stride, swing)]).round(4)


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
