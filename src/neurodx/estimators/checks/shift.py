"""Whether a batch of people as a whole is unlike the training cohort, and in which measures."""

import numpy as np
import pandas as pd
from scipy.special import ndtri

from neurodx.estimators.checks.profile import Profile
from neurodx.estimators.ranges import ReferenceRanges
from neurodx.stats.summaries import median, present
from neurodx.text.wording import listed

SPREAD = "spread of "
FEWEST = 5  # people, to speak of a batch
SMALLEST = 0.5  # standard deviations, for a shift to be worth a word
FALSE_ALARMS = 0.01  # the share of batches like the training cohort that may be called unlike it


def shifts(
    training: ReferenceRanges, sizes: dict[str, int], people: Profile, by_class: bool
) -> pd.DataFrame:
    """`feature, shift, outside, shifted`, the largest shift first. `sizes` counts each class.

    A shift is in standard deviations within a class. Without `by_class` the batch may be any mix
    of the classes, so only a median beyond those of all classes counts.
    """
    values, counts = people.measures, np.array(list(sizes.values()))
    low, _, middles, _, high = training.spans.transpose(1, 0, 2)  # each is class × measure
    with np.errstate(all="ignore"):
        deviation = np.sqrt(np.mean(((high - low) / 3.29) ** 2, axis=0))
        if by_class:
            own = pd.Index(list(sizes)).get_indexer(people.strata)
            distance, trained = median((values - middles[own]).T), counts[np.unique(own)].sum()
        else:
            middle, trained = median(values.T), counts.min()
            distance = middle - middle.clip(np.fmin.reduce(middles), np.fmax.reduce(middles))
        shift = distance / deviation
        # A median is 1.25 times as uncertain as a mean; the rest allows for an estimated SD.
        error = 1.5 * np.sqrt(1 / present(values.T) + 1 / trained)
        outside = (values < np.fmin.reduce(low)) | (values > np.fmax.reduce(high))
        share_outside = outside.sum(axis=0) / present(values.T)
    known = np.isfinite(shift)
    needed = np.maximum(SMALLEST, -ndtri(FALSE_ALARMS / 2 / max(known.sum(), 1)) * error)
    table = pd.DataFrame(
        {
            "feature": [*people.features, *(SPREAD + name for name in people.features)],
            "shift": shift,
            "outside": share_outside,
            "shifted": (np.abs(shift) > needed) & (len(values) >= FEWEST),
        }
    )
    if people.waveform:  # All its samples have the one spread.
        table.loc[len(people.features), "feature"] = "range of the waveform"
        known[len(people.features) + 1 :] = False
    return table[known].sort_values("shift", key=abs, ascending=False, ignore_index=True)


def channels(table: pd.DataFrame, features: tuple[str, ...]) -> np.ndarray:
    """A mask of those whose level or spread has shifted."""
    shifted = {row.feature for row in table[table["shifted"]].itertuples()}
    return np.array([name in shifted or SPREAD + name in shifted for name in features])


def sentence(table: pd.DataFrame) -> str:
    """What to tell of a batch; "" where nothing has shifted."""
    rows = table[table["shifted"]].itertuples()
    named = [
        f"{r.feature} is {abs(r.shift):.1f} SD {'higher' if r.shift > 0 else 'lower'}" for r in rows
    ]
    if not named:
        return ""
    return (
        f"As a whole, these people are unlike the training cohort: {listed(named, 4)}. The model's "
        "held-out scores may not hold for them. Check the device and the protocol, or evaluate it "
        "on labelled people from the same place."
    )
