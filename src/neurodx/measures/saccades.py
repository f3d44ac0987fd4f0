"""A recording's saccades, summed up: by the median, which a few false ones do not move."""

import numpy as np
from scipy.ndimage import uniform_filter1d

from neurodx.data.cohort import Cohort, Feature
from neurodx.data.eyes.kinematics import MEASURES
from neurodx.errors import UserError
from neurodx.stats.summaries import median
from neurodx.views.measures import Columns

SMOOTHING = 5  # samples
ENDS = 8  # the first and last eighth of a window show where the eye rests
STANDARD, SMALLEST = 10, 1  # degrees; below the second, the main sequence is another curve
FEWEST_SACCADES, LEAST_RANGE = 8, 2  # for an exponent; the range is a ratio of amplitudes
MAIN_SEQUENCE = (
    Feature(f"main sequence: peak velocity at {STANDARD}°", "°/s", ()),
    Feature("main sequence: exponent", "", ()),
)


def of_traces(recordings: Cohort) -> Columns:
    if recordings.saccades is None:
        raise UserError("These saccades are scaled, and their measures need the raw recordings.")
    rows = [[*median(own), *_main_sequence(*own[:2])] for own in recordings.saccades]
    features = [each._replace(name=f"saccade {each.name}") for each in MEASURES]
    return Columns([*features, *MAIN_SEQUENCE], np.array(rows))


def _main_sequence(amplitudes: np.ndarray, peaks: np.ndarray) -> tuple[float, float]:
    """How fast the eye is, whatever amplitudes the task asked for; and how that grows with them.

    The first takes velocity to grow as the square root of amplitude, and so needs no range of
    them. The second is the slope of log velocity over log amplitude, between the outer thirds.
    """
    amplitudes, peaks = (each[amplitudes >= SMALLEST] for each in (amplitudes, peaks))
    level = float(median(peaks * np.sqrt(STANDARD / amplitudes)))
    if len(peaks) < FEWEST_SACCADES:
        return level, np.nan
    logs, third = np.log([amplitudes, peaks])[:, amplitudes.argsort()], len(peaks) // 3
    run, rise = median(logs[:, -third:]) - median(logs[:, :third])
    return level, rise / run if run >= np.log(LEAST_RANGE) else np.nan


def of_scaled(recordings: Cohort) -> Columns:
    """Scaling took the degrees away, and such files state no rate. What is left is the shape."""
    x = uniform_filter1d(recordings.values, SMOOTHING)
    edge = x.shape[1] // ENDS
    start, end = median(x[:, :edge])[:, None], median(x[:, -edge:])[:, None]
    done = (x - start) / (end - start)
    # Counted, so that noise around a level cancels out.
    rise = np.where(np.isfinite(done).all(axis=1), ((done > 0.1) & (done < 0.9)).sum(1), np.nan)
    each = {
        Feature("saccade rise time, 10% to 90%", "samples", ()): rise,
        Feature("peak velocity over amplitude", "% per sample", ()): 100 * np.diff(done).max(1),
    }
    saccades = np.split(np.array(list(each.values())), recordings.starts[1:], axis=1)
    return Columns(list(each), np.array([median(own) for own in saccades]))
