"""Simulated saccade registers. The settings are assumptions, and never tuned to give a score.

No figures were found for presymptomatic carriers, so theirs are the least certain. A saccade's
peak speed follows from its duration, and is above the published one (142 against 74°/s at 30° in
SCA2). As in the real set, the number of saccades says something about the class.
"""

import numpy as np

from neurodx.data.cohort import Cohort
from neurodx.data.eyes import windows
from neurodx.data.simulated import enrol, generator

# Saccades per register in the paper's Table 1: mean, standard deviation, fewest, most.
TABLE_1 = {
    "control": (78.3, 21.6, 38, 169),
    "presymptomatic": (76.7, 25, 28, 172),
    "sick": (54, 49, 6, 172),
}

REGISTERS = {"control": 40, "presymptomatic": 17, "sick": 28}
# Slowing runs from 0, a healthy saccade, to 1, one of SCA2. Per class: its mean, its SD between
# people, and the largest share of a person's saccades that look like the other extreme.
SLOWING = {
    "control": (0.0, 0.12, 0.04),
    "presymptomatic": (0.15, 0.15, 0.3),
    "sick": (0.9, 0.25, 0.2),
}
# Becerra-García et al. 2021, healthy and SCA2, in seconds. 10° continues their line.
ANGLES = np.array([10, 20, 30, 60])
DURATIONS = np.array([[0.082, 0.107, 0.132, 0.207], [0.2, 0.289, 0.395, 0.572]])


def simulate_registers(subjects: int, seed: int) -> Cohort:
    rng = generator(seed)
    labels = enrol(subjects, REGISTERS)
    classes = np.array(list(labels.values()))
    counts = np.concatenate([_counts(name, (classes == name).sum(), rng) for name in REGISTERS])
    registers = [_register(name, count, rng) for name, count in zip(classes, counts, strict=True)]
    return Cohort.from_rows(
        np.concatenate(registers),
        np.repeat(list(labels), counts),
        labels,
        windows.FEATURES,
        classes=tuple(REGISTERS),
        waveform=True,
        segment="saccade",
        name="sca2",
        simulated=True,
    )


def _counts(label: str, people: int, rng: np.random.Generator) -> np.ndarray:
    """Register sizes with Table 1's extremes, and a skewed middle that gives its mean and SD."""
    mean, sd, least, most = TABLE_1[label]
    draws = rng.lognormal(0, 0.6, people)
    if people < 8:  # too few to carry four statistics
        return (mean * draws**0.5).clip(least, most).round().astype(int)
    for _ in range(100):
        draws = (mean + sd * (draws - draws.mean()) / draws.std(ddof=1)).clip(least, most)
        draws[[draws.argmin(), draws.argmax()]] = least, most
    return draws.round().astype(int)


def _register(label: str, count: int, rng: np.random.Generator) -> np.ndarray:
    """One person's saccades, as an electro-oculogram would show them."""
    mean, sd, mixed = SLOWING[label]
    column = (count, 1)
    atypical = rng.random(column) < rng.uniform(0, mixed)
    other_extreme = rng.uniform(0, 0.4, column) if label == "sick" else rng.uniform(0.4, 1, column)
    slowing = np.where(atypical, other_extreme, rng.normal(mean, sd))
    target = rng.integers(len(ANGLES), size=column)
    healthy, sick = DURATIONS[:, target]
    duration = healthy * (sick / healthy) ** slowing * rng.lognormal(0, 0.1, column)
    time = windows.OFFSETS - rng.normal(0, 0.01, column)

    angle = ANGLES[target]
    gain = rng.normal(0.95, 0.05, column)
    correction = (time - duration / 2 - rng.uniform(0.12, 0.25, column)) / (0.4 * duration)
    gaze = angle * (gain * _step(time / duration) + (1 - gain) * _step(correction))

    noise = rng.normal(0, 0.3 * rng.lognormal(0, 0.4), time.shape)
    drift = rng.normal(0, 1, column) * time
    height = (rng.random(column) < 0.04) * rng.normal(0, 10, column)
    blink = height * np.exp(-0.5 * ((time - rng.uniform(-0.5, 0.5, column)) / 0.05) ** 2)
    return windows.normalised(gaze + noise + drift + blink)


def _step(time: np.ndarray) -> np.ndarray:
    """The minimum-jerk path from 0 to 1, as time goes from -0.5 to 0.5."""
    done = (time + 0.5).clip(0, 1)
    return done * done * done * (10 - 15 * done + 6 * done * done)
