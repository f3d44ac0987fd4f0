"""Setting aside what is implausible: first single values, then stretches, then whole channels."""

from dataclasses import replace
from functools import partial

import numpy as np

from neurodx.data.cohort import Cohort
from neurodx.estimators.checks.limits import TRAITS, Limits
from neurodx.estimators.checks.profile import Profile, as_channels, repeated, run_lengths
from neurodx.views.statistics.readable import FEWEST_FOR_SERIES

STRETCH = 10  # missing values in a row


def suspects(limits: Limits, people: Profile) -> np.ndarray:
    """A mask of those from whom `sifted` may take something."""
    found = limits.impossible(people.least) | limits.impossible(people.most)
    found |= (people.longest > limits.longest) | (people.gaps > limits.gaps)
    return (found | limits.passed(people)[1].any(axis=1)).any(axis=1)


def sifted(limits: Limits, cohort: Cohort) -> tuple[Cohort, dict[str, np.ndarray]]:
    """What is left; and for each cause, the share that it took of each subject's channels."""
    channels = as_channels(cohort)
    impossible = limits.impossible(channels.values)
    rest = _emptied(cohort, impossible)
    people = zip(as_channels(rest).by_subject(), Profile.of(rest).spread, strict=True)
    runs = np.vstack([run_lengths(repeated(rows.T, spread)).T for rows, spread in people])
    stuck = runs > limits.longest
    rest = _emptied(rest, stuck).per_recording(partial(_without_stretches, limits))
    _, traits = limits.passed(Profile.of(rest))
    whole = np.any(traits, axis=1)

    causes = {}
    for cause, mask in ("implausible (check the units)", impossible), ("stuck at one value", stuck):
        taken = np.add.reduceat(mask, channels.starts, dtype=int)
        causes[cause] = np.where(whole, 0, taken / channels.counts[:, None])
    causes |= {cause: whole & (traits.argmax(axis=1) == at) for at, cause in enumerate(TRAITS)}
    return _emptied(rest, whole[as_channels(rest).owners]), causes


def spliced(cohort: Cohort, chosen: np.ndarray, anew: Cohort) -> Cohort:
    """With other segments for the subjects of a mask."""
    parts, counts, recordings = cohort.by_subject(), cohort.counts.copy(), cohort.recordings
    for at, rows in zip(np.flatnonzero(chosen), anew.by_subject(), strict=True):
        parts[at], counts[at] = rows, len(rows)
    if recordings is not None:
        recordings = recordings._replace(counts=recordings.counts.copy())
        recordings.counts[chosen[recordings.owners]] = anew.apart().counts
    return replace(cohort, values=np.concatenate(parts), counts=counts, recordings=recordings)


def _without_stretches(limits: Limits, recordings: Cohort) -> Cohort:
    """A long gap makes a window look calm, so its rows go. In a short table, rows are no series."""
    kept = recordings.by_subject()
    for at, series in enumerate(as_channels(recordings).by_subject()):
        gaps = np.isnan(series.T)
        stretches = run_lengths(gaps & np.isnan(np.insert(series[:-1], 0, 0, axis=0).T)) >= STRETCH
        shares = stretches.mean(axis=1)
        # The other channels keep their rows, if one has lost most of its own.
        counting = (shares > limits.gaps) & ((shares <= 0.5) | (shares > 0.5).all())
        gone = stretches[counting].any(axis=0).reshape(len(kept[at]), -1).any(axis=1)
        if len(series) >= FEWEST_FOR_SERIES and not gone.all():
            kept[at] = kept[at][~gone]
    return replace(recordings, values=np.vstack(kept), counts=np.array(list(map(len, kept))))


def _emptied(cohort: Cohort, mask: np.ndarray) -> Cohort:
    values = cohort.values
    return replace(cohort, values=np.where(mask.reshape(values.shape), np.nan, values))
