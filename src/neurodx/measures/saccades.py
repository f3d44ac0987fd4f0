"""A recording's saccades, summed up: by the median, which a few false ones do not move."""

import numpy as np
from scipy.ndimage import uniform_filter1d

from neurodx.data.cohort import Cohort, Feature
from neurodx.stats.summaries import median
from neurodx.views.measures import Columns

SMOOTHING = 5  # samples
ENDS = 8  # the first and last eighth of a window show where the eye rests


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
