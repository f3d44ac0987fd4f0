"""The Lund 2013 recordings, labelled by the coder RA, and the event F1 of a detector on them."""

from typing import NamedTuple

import numpy as np
from scipy.io import loadmat

from neurodx.data.eyes.finder import find_saccades
from neurodx.data.eyes.kinematics import measured

SACCADE = 2


class Recording(NamedTuple):
    name: str
    angle: np.ndarray  # degrees, sample × 2
    rate: float
    saccades: np.ndarray


def recordings(folder, blanked=True):
    return [recording(path, blanked) for path in sorted(folder.glob("*.mat"))]


def recording(path, blanked=True):
    """The tracker wrote a lost sample as the pixel 0, 0. Blanking makes it NaN."""
    data = loadmat(path, simplify_cells=True)["ETdata"]
    time, pixels, labels = data["pos"][:, 0], data["pos"][:, 3:5], data["pos"][:, 5]
    metres = (pixels / data["screenRes"] - 0.5) * data["screenDim"]
    angle = np.degrees(np.arctan(metres / data["viewDist"]))
    if blanked:
        angle[(pixels == 0).all(axis=1)] = np.nan
    # Two of the pictures state a rate that their timestamps contradict; the dots have no stamps.
    rate = data["sampFreq"] if np.isnan(time).any() else round(1e6 / np.median(np.diff(time)))
    edges = np.flatnonzero(np.diff(labels == SACCADE, prepend=False, append=False))
    return Recording(path.stem, angle, rate, edges.reshape(-1, 2))


def matches(found, true):
    """The most pairs that overlap, one to one. Both lists are in order and free of overlaps."""
    pairs = i = j = 0
    while i < len(found) and j < len(true):
        if found[i][1] <= true[j][0]:
            i += 1
        elif true[j][1] <= found[i][0]:
            j += 1
        else:
            pairs, i, j = pairs + 1, i + 1, j + 1
    return pairs


def as_labelled(recording):
    """Measure × saccade: degrees, degrees a second and ms, between the coder's start and stop."""
    speed = np.hypot(*np.gradient(recording.angle, axis=0).T) * recording.rate
    starts, stops = recording.saccades.T
    amplitudes = np.hypot(*(recording.angle[stops - 1] - recording.angle[starts]).T)
    peaks = [speed[start:stop].max() for start, stop in recording.saccades]
    return np.array([amplitudes, peaks, 1000 * (stops - starts) / recording.rate])


def paired_measures(labelled):
    """Ours and the coder's, measure × saccade, of those that overlap just one of the coder's."""
    ours, theirs = [], []
    for each in labelled:
        found = find_saccades(each.angle, each.rate)
        overlaps = (found[:, :1] < each.saccades[:, 1]) & (found[:, 1:] > each.saccades[:, 0])
        single = overlaps.sum(axis=1) == 1
        ours.append(measured(each.angle.T, each.rate, found, None)[:3, single])
        theirs.append(as_labelled(each)[:, overlaps[single].argmax(axis=1)])
    return np.hstack(ours), np.hstack(theirs)


def event_f1(detect, labelled):
    """Pooled over the recordings."""
    results = [(detect(each.angle, each.rate), each.saccades) for each in labelled]
    events = sum(len(found) + len(true) for found, true in results)
    return 2 * sum(matches(found, true) for found, true in results) / events
