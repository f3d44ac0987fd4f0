"""How fast the eye moves at each sample, and how fast a brisk saccade would have to be there."""

from typing import NamedTuple

import numpy as np

from neurodx.data.eyes.signals import length, running_median, velocity_of

SMOOTHING = 0.004  # seconds
SURROUNDINGS = 0.4  # seconds
BRISK = 33  # degrees a second


class Speeds(NamedTuple):
    speed: np.ndarray
    excess: np.ndarray  # without the running median of the velocity, which holds pursuit and drift
    threshold: np.ndarray | float  # of the excess


def by_noise(gaze: np.ndarray, rate: float, seen: np.ndarray) -> Speeds:
    """Over the noise nearby, which changes as the lid droops or the head moves."""
    margin = 8 if len(gaze) == 1 else 5  # median speeds, which make 5 to 6 SD
    speed, excess = _speeds(gaze, SMOOTHING, rate)
    if (noisiness := margin * np.median(excess[seen]) / BRISK) > 1:
        speed, excess = _speeds(gaze, SMOOTHING * np.sqrt(noisiness), rate)
    [nearby] = running_median(excess[None], SURROUNDINGS, rate)
    # The median of a few samples is sometimes low by chance; that of the recording is not.
    noise = np.maximum(nearby, np.median(excess[seen]))
    return Speeds(speed, excess, np.maximum(margin * noise, BRISK))


def by_clusters(gaze: np.ndarray, rate: float, seen: np.ndarray) -> Speeds:
    """One threshold for the recording, by k-means on its velocity profile, as in the SCA2 paper."""
    speed, excess = _speeds(gaze, SMOOTHING, rate)
    noise = np.median(excess[seen]) * (7 if len(gaze) == 1 else 4.2)  # nearly 5 SD
    # Large saccades pull the clusters' boundary up; half of it keeps the small ones.
    return Speeds(speed, excess, max(_two_means(excess[seen]) / 2, 30, noise))


def _speeds(gaze: np.ndarray, smoothing: float, rate: float) -> tuple[np.ndarray, np.ndarray]:
    velocity = velocity_of(gaze, smoothing, rate)
    return length(velocity), length(velocity - running_median(velocity, SURROUNDINGS, rate))


def _two_means(speed: np.ndarray) -> float:
    """The speed between two k-means clusters. Square roots keep the largest from ruling."""
    roots = np.sort(np.sqrt(speed))
    if roots[0] == roots[-1]:
        return np.inf
    # In one dimension the best clusters are found exactly, by trying every cut.
    sums, sizes = roots.cumsum(), np.arange(1, len(roots))
    low, high = sums[:-1] / sizes, (sums[-1] - sums[:-1]) / sizes[::-1]
    best = np.argmax(sizes * sizes[::-1] * (high - low) ** 2)
    return float((low[best] + high[best]) / 2) ** 2
