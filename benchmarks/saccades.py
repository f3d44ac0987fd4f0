"""The saccade finder beside REMoDNaV, on the Lund recordings in $NEURODX_TEST_DATA/lund2013."""

import logging
import os
import warnings
from pathlib import Path

import numpy as np

from benchmarks.lund import event_f1, recordings
from benchmarks.timing import Comparison, side_by_side, table
from neurodx.data.saccades import find_saccades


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


def measure() -> list[Comparison]:
    folder = os.environ.get("NEURODX_TEST_DATA")
    labelled = recordings(Path(folder) / "lund2013") if folder else []
    if not labelled:
        print("Saccades: skipped, as NEURODX_TEST_DATA does not name a folder with lund2013.")
        return []
    ours, theirs = event_f1(find_saccades, labelled), event_f1(remodnav, labelled)
    return [
        side_by_side(
            f"Saccades in {len(labelled)} Lund recordings",
            lambda: [find_saccades(each.angle, each.rate) for each in labelled],
            lambda: [remodnav(each.angle, each.rate) for each in labelled],
            against="REMoDNaV (which also labels fixations and pursuit)",
            target="event F1 ≥ 0.95",
            note=f"event F1 {ours:.3f}, REMoDNaV {theirs:.3f}",
        )
    ]


if __name__ == "__main__":
    print(table(measure()))
