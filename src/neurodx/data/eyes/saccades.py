"""One recording's saccades, as windows and as measures; or why it has none."""

from typing import NamedTuple

import numpy as np

from neurodx.data.eyes import kinematics
from neurodx.data.eyes.finder import Finder
from neurodx.data.eyes.gaze import Gaze, GazeSampling
from neurodx.data.eyes.screen import SIZE, may_be_fractions
from neurodx.data.eyes.signals import length
from neurodx.data.eyes.windows import saccade_windows
from neurodx.data.recorded import Recorded
from neurodx.data.runs import mask_of
from neurodx.text.wording import listed

SMALLEST_RANGE = 2  # degrees; the gaze of any saccade task goes further


class Trace(NamedTuple):
    """How one recording's saccades were found."""

    sampling: GazeSampling
    events: np.ndarray  # the start and stop of each, in seconds
    left_out: int  # saccades without a whole window
    filled_out: int
    measures: np.ndarray  # kinematics.MEASURES × saccade
    cause: str  # of there being no window
    recorded: Recorded


def saccades_in(recording: Gaze, finder: Finder) -> tuple[np.ndarray, Trace]:
    sampling = recording.sampling
    gaze, rate = recording.clock.evenly(recording.degrees, finder.lost_share)
    lost = np.isnan(gaze).any(axis=0)
    stretches = np.rint(recording.stretches * rate + [0, 1]).astype(int)
    if finder.by_trial:
        seen, found = np.zeros(len(lost), dtype=bool), []
        for start, stop in stretches:
            trial = slice(start, stop)
            seen[trial] = finder.seen(lost[trial], rate)
            found.append(start + finder.saccades(gaze[:, trial], lost[trial], rate))
        events = np.vstack(found)
        windows, cut_short = saccade_windows(gaze, rate, events, seen)
    else:
        events = finder.saccades(gaze, lost, rate)
        windows, cut_short = saccade_windows(gaze, rate, events, None)
    measures = kinematics.measured(gaze, rate, events, sampling.stimuli)
    cause = "" if len(windows) else _why_none(gaze, rate, len(events), sampling)
    left_out = len(events) - len(windows)
    filled_out, recorded = cut_short - left_out, Recorded.of(gaze, rate)
    recorded = recorded._replace(lost=round(float(lost[mask_of(stretches, len(lost))].mean()), 2))
    return windows, Trace(sampling, events / rate, left_out, filled_out, measures, cause, recorded)


def _why_none(gaze: np.ndarray, rate: float, found: int, sampling: GazeSampling) -> str:
    """`gaze` is in even samples. `found` saccades had no whole window."""
    names, known = listed(sampling.gaze.names), gaze[:, ~np.isnan(gaze).any(axis=0)]
    if found:
        return (
            "Each lies within half a second of a blink or of a trial's end, where an older finder "
            "leaves it out. Train with data.finder=3."
        )
    if sampling.lost > sampling.samples / 2 or known.shape[1] < 2:
        return _why_lost(sampling)
    span = np.ptp(known, axis=1).max()
    if span >= SMALLEST_RANGE:
        noise, seconds = np.median(length(np.diff(known))), known.shape[1] / rate
        return (
            f"In {seconds:,.1f} s at {rate:.0f} Hz, no whole movement is as fast as a saccade and "
            f"stands out from the noise, which is {noise:.2g}° a sample."
        )
    if not span:
        return f"The gaze ({names}) never moves."
    still = f"The gaze ({names}) moves by only {span:.2g}°."
    if sampling.gaze.unit != "unstated":
        return still
    if sampling.unit != "unstated":
        return f"{still} It was read as {sampling.unit}: if it is in degrees, describe no screen."
    if may_be_fractions(known):
        return f"The gaze ({names}) lies from 0 to 1. For fractions of the screen, set {SIZE}."
    return f"{still} If it is in radians, head the columns 'x (rad)' and 'y (rad)'."


def _why_lost(sampling: GazeSampling) -> str:
    for (name, flag, _), share in sampling.doubts.items():
        if share > 0.5 and flag == "confidence":
            return f"'{name}' is too low in {share:.0%} of the samples. Lower data.min_confidence."
        if share > 0.5:
            return (
                f"'{name}' marks {share:.0%} of the samples as lost. "
                "If it means something else, remove the column."
            )
    return f"The gaze is empty or frozen in {sampling.lost / sampling.samples:.0%} of the samples."
