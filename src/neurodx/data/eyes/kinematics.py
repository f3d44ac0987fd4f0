"""Each saccade's measures, from the gaze in degrees, before it is cut into a window and scaled."""

from functools import cache

import numpy as np

from neurodx.data.cohort import Feature
from neurodx.data.eyes.signals import DROPOUT, bridged, length
from neurodx.data.eyes.stimuli import SMALLEST_STEP, Stimuli

MEASURES = (
    Feature("amplitude", "°", ()),
    Feature("peak velocity", "°/s", ()),
    Feature("duration", "ms", ()),
    Feature("latency", "ms", ()),
    Feature("gain", "", ()),
)
SMOOTHING = 0.15  # of a saccade's duration, to either side: a slow one needs more, and bears it
AT_REST = 0.03  # of the peak velocity
SMALLEST_ANSWER = 0.2  # of the way to the stimulus
EARLIEST, LATEST = 0.08, 1.0  # seconds; a saccade that comes sooner was a guess


def measured(
    gaze: np.ndarray, rate: float, events: np.ndarray, stimuli: Stimuli | None
) -> np.ndarray:
    """MEASURES × saccade. Only the first saccade after a stimulus has a latency and a gain."""
    found = np.full((len(MEASURES), len(events)), np.nan)
    if not len(events):
        return found
    lost = np.isnan(gaze).any(axis=0)
    gaze = bridged(gaze, lost)
    starts, stops, peaks = np.transpose([_timed(gaze, *event) for event in events])
    starts, stops = starts.astype(int), stops.astype(int)
    shifts = gaze[:, stops] - gaze[:, starts]
    found[:3] = length(shifts), peaks * rate, 1000 * (stops - starts) / rate
    if stimuli is None:
        return found

    times, ends = starts / rate, np.append(stimuli.onsets[1:], np.inf)
    for onset, end, way in zip(stimuli.onsets, ends, stimuli.ways.T, strict=False):
        near = np.arange(*times.searchsorted([onset, min(end, onset + LATEST)]))
        smallest = np.fmax(SMALLEST_STEP, SMALLEST_ANSWER * length(way))
        answers = near[found[0, near] >= smallest]
        if not len(answers):
            continue
        at = answers[0]
        # A blink may hide the true answer.
        is_seen = lost[round(onset * rate) : starts[at]].sum() <= DROPOUT * rate
        if is_seen and times[at] - onset >= EARLIEST:
            found[3:, at] = 1000 * (times[at] - onset), shifts[:, at] @ way / (way @ way)
    return found


def _timed(gaze: np.ndarray, start: int, stop: int) -> tuple[int, int, float]:
    """The samples at which the eye last rested and rests again, and the peak in degrees a sample.

    The finder's event also holds the wobble after a saccade, which runs the other way.
    """
    half = max(int(SMOOTHING * (stop - start)), 1)
    margin = (stop - start) // 2 + half + 1
    at = np.arange(start - margin - half, stop + margin + half).clip(0, gaze.shape[1] - 1)
    velocity = np.array([np.correlate(axis, _derivative(half)) for axis in gaze[:, at]])
    at, event = at[half:-half], slice(margin, -margin)
    shift = gaze[:, stop - 1] - gaze[:, start]
    along, done = shift @ velocity, shift @ (gaze[:, start:stop] - gaze[:, [start]])
    # A slow saccade may falter on its way, so its ends are sought outside the bulk of it.
    reached = (np.argmax(done >= share * done[-1]) for share in (0.2, 0.8))
    bulk = margin + np.array([along[event].argmax(), *reached])
    pursuit = max(np.median(np.delete(along, event)), 0)
    resting = np.flatnonzero(along < pursuit + AT_REST * (along[event].max() - pursuit))
    first = resting[resting < bulk.min()].max(initial=0)
    last = resting[resting > bulk.max()].min(initial=len(at) - 1)
    return at[first], at[last], length(velocity[:, event]).max()


@cache
def _derivative(half: int) -> np.ndarray:
    """Savitzky and Golay's cubic, which keeps the height of a peak; of three samples, a line."""
    powers = np.vander(np.linspace(-1, 1, 2 * half + 1), 4 if half > 1 else 2, increasing=True)
    return np.linalg.pinv(powers)[1] / half
