"""Saccades in a recording of gaze."""

import numpy as np
from numpy.typing import ArrayLike

from neurodx.data.eyes.finder import FINDERS
from neurodx.data.eyes.lost import lost_samples
from neurodx.data.files.clock import HIGHEST_RATE, LOWEST_RATE
from neurodx.errors import UserError


def find_saccades(angle: ArrayLike, rate: float) -> np.ndarray:
    """The start and stop sample (exclusive) of each saccade, as integers, saccade × 2.

    A saccade that a blink or an end of the recording cuts short is left out.

    Parameters
    ----------
    angle
        Degrees, of shape (samples,) or (samples, 2). Where the eye was lost it holds NaN, or one
        repeated position, such as 0, 0 or the last one seen.
    rate
        Samples a second.

    Examples
    --------
    >>> angle = np.interp(np.arange(600), [200, 220], [0, 30])  # 30° in 100 ms
    >>> len(find_saccades(angle, rate=200))
    1
    """
    gaze = _checked(angle, rate)
    return FINDERS[2].saccades(gaze, lost_samples(gaze, rate), rate)


def _checked(angle: ArrayLike, rate: float) -> np.ndarray:
    """The angles, as axis × sample."""
    try:
        gaze = np.array(np.transpose(angle), dtype=np.float64, order="C", ndmin=2)
        usable = LOWEST_RATE <= rate <= HIGHEST_RATE
    except (TypeError, ValueError) as error:
        raise UserError(f"The angle and the rate must be numbers: {error}.") from None
    if gaze.ndim > 2 or len(gaze) not in (1, 2):
        raise UserError(f"The angle has shape {gaze.T.shape}. Give (samples,) or (samples, 2).")
    if not usable:
        raise UserError(f"The rate is {rate:g} Hz. Give {LOWEST_RATE} to {HIGHEST_RATE} Hz.")
    return gaze
