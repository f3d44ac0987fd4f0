"""The saccade finder beside REMoDNaV, on the Lund recordings in $NEURODX_TEST_DATA."""

import logging
import os
import warnings
from pathlib import Path

import numpy as np

from benchmarks.lund import event_f1, paired_measures, recordings
from benchmarks.timing import Comparison, side_by_side, table
from neurodx.data.eyes.finder import find_saccades

SETS = {"pictures": ("lund2013", 0.955), "dots": ("lund2013-dots", 0.93)}


def remodnav(angle, rate):
    """With its default settings, but for a smoothing window that is odd at every rate."""
    from remodnav import EyegazeClassifier

    logging.getLogger("remodnav").setLevel(logging.ERROR)
    classifier = EyegazeClassifier(px2deg=1, sampling_rate=rate)
    # SciPy's smoothing refuses a gap at either end, so the ends are padded with known gaze.
    ends, pad = angle[np.isfinite(angle[:, 0])][[0, -1]], round(0.05 * rate)
    padded = np.vstack([ends[[0] * pad], angle, ends[[1] * pad]])
    gaze = np.rec.fromarrays(padded.T, names="x,y")
    with warnings.catch_warnings(action="ignore"):
        events = classifier(classifier.preproc(gaze, savgol_length=(int(0.019 * rate) | 1) / rate))
    return [
        (round(event["start_time"] * rate) - pad, round(event["end_time"] * rate) - pad)
        for event in events
        if event["label"] in ("SACC", "ISAC")
    ]


def compared(name, folder, target) -> Comparison:
    blanked, written = recordings(folder), recordings(folder, blanked=False)
    ours, theirs = (
        f"{event_f1(detect, blanked):.3f} blanked and {event_f1(detect, written):.3f} as written"
        for detect in (find_saccades, remodnav)
    )
    errors = np.divide(*paired_measures(blanked)) - 1
    apart = "{:.0%}, {:.0%} and {:.0%}".format(*np.nanmedian(np.abs(errors), axis=1))
    return side_by_side(
        f"Saccades in {len(blanked)} Lund recordings ({name})",
        lambda: [find_saccades(each.angle, each.rate) for each in blanked],
        lambda: [remodnav(each.angle, each.rate) for each in blanked],
        against="REMoDNaV (which also labels fixations and pursuit)",
        target=f"event F1 ≥ {target}",
        note=f"event F1 {ours}; REMoDNaV {theirs}. Amplitude, peak velocity and duration of "
        f"{errors.shape[1]} saccades differ from the coder's by a median of {apart}.",
    )


def measure() -> list[Comparison]:
    root, comparisons = os.environ.get("NEURODX_TEST_DATA"), []
    for name, (folder, target) in SETS.items():
        if root and Path(root, folder).is_dir():
            comparisons.append(compared(name, Path(root, folder), target))
        else:
            print(f"Saccades: {name} skipped, as NEURODX_TEST_DATA names no folder with {folder}.")
    return comparisons


if __name__ == "__main__":
    print(table(measure()))
