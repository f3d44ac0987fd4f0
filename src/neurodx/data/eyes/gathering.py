"""The saccades of all recordings as a cohort, with an account of what was lost on the way."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from neurodx.data import windows
from neurodx.data.cohort import Cohort, Repairs
from neurodx.data.eyes.gaze import GazeSampling
from neurodx.data.eyes.recordings import Recording
from neurodx.errors import UserError
from neurodx.text.wording import counted, listed

_CHECK = "Check that the gaze is in degrees, and that the rate is right."


class Trace(NamedTuple):
    recording: Recording
    sampling: GazeSampling
    saccades: np.ndarray
    cut_short: int


def require_saccades(traces: Sequence[Trace]) -> None:
    if not any(len(each.saccades) for each in traces):
        raise UserError(
            f"{listed(each.recording.place for each in traces)}: no saccade with half a second of "
            f"gaze on either side. {' '.join(_losses(traces))} {_CHECK}".replace("  ", " ")
        )


def cohort_of(
    traces: Sequence[Trace], labels: dict[str, str], notes: Sequence[str], **details: Any
) -> Cohort:
    """A person without a saccade has one empty row, and so is counted but not diagnosed."""
    by_subject = defaultdict(list)
    for each in traces:
        by_subject[each.recording.whose.subject].append(each)
    none = np.full((1, windows.SAMPLES), np.nan)
    kept, without = [], []
    for subject, own in by_subject.items():
        found = [each for each in own if len(each.saccades)]
        kept += found or [own[0]._replace(saccades=none)]
        without += [] if found else [subject]
    counts = [len(each.saccades) for each in kept]
    parts = [each.recording.whose.recording for each in kept]
    repairs = {who: Repairs(said, {}) for who, own in by_subject.items() if (said := _losses(own))}
    return Cohort.from_rows(
        np.concatenate([each.saccades for each in kept]),
        np.repeat([each.recording.whose.subject for each in kept], counts),
        labels,
        windows.FEATURES,
        recordings=np.repeat(parts, counts) if any(parts) else None,
        waveform=True,
        segment="saccade",
        name="eye_traces",
        notes=(*_findings(traces, without), *notes, *_losses(traces)),
        repairs=repairs,
        **details,
    )


def _findings(traces: Sequence[Trace], without: list[str]) -> list[str]:
    empty = [each.recording for each in traces if not len(each.saccades)]
    rates = sorted({round(each.sampling.rate) for each in traces})
    rate = f"{rates[0]} to {rates[-1]}" if len(rates) > 1 else rates[0]
    read = dict.fromkeys(name for each in traces for name in each.sampling.columns)
    unread = dict.fromkeys(name for each in traces for name in each.sampling.unread)
    notes = [
        f"Found {counted(sum(len(each.saccades) for each in traces), 'saccade')} in "
        f"{len(traces) - len(empty)} of {counted(len(traces), 'recording')}, at {rate} Hz.",
        f"Columns read: {listed(read, 12)}." + (f" Not read: {listed(unread)}." if unread else ""),
    ]
    if without:
        notes.append(f"Undecided, as no whole saccade was found: {', '.join(without)}. {_CHECK}")
    if places := [each.place for each in empty if each.whose.subject not in without]:
        notes.append(f"Left out, as they hold no whole saccade: {', '.join(places)}.")
    return notes


def _losses(traces: Sequence[Trace]) -> tuple[str, ...]:
    notes = []
    if lost := sum(each.sampling.lost for each in traces):
        samples = sum(each.sampling.samples for each in traces)
        notes.append(f"Lost samples, taken as gaps: {lost:,} of {samples:,}.")
    if cut := sum(each.cut_short for each in traces):
        notes.append(f"Saccades left out, as a blink or an end falls within their window: {cut}.")
    return tuple(notes)
