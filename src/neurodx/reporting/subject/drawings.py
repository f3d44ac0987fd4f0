"""The geometry of a subject's figures, in percent of their width and height."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from neurodx.classifier.answers.diagnosis import Diagnosis
from neurodx.classifier.estimator import SubjectClassifier
from neurodx.data.cohort import Repairs
from neurodx.estimators.ranges import SHARES
from neurodx.explanation import Finding
from neurodx.views.segments import Windows

Drawing = dict[str, Any]
MOST_CHANNELS, MOST_NAMED, MOST_WAVEFORMS, MOST_POINTS = 4, 12, 120, 600


@dataclass(frozen=True)
class Axis:
    low: float
    high: float

    @classmethod
    def around(cls, *values: Any) -> Self:
        every = np.concatenate([np.ravel(each) for each in values])
        known = every[np.isfinite(every)]
        low, high = (known.min(), known.max()) if len(known) else (0, 0)
        return cls(low, high) if high > low else cls(low - 1, high + 1)

    def __call__(self, values: Any) -> np.ndarray:
        return (2 + 96 * (np.asarray(values) - self.low) / (self.high - self.low)).round(1)

    def line(self, values: np.ndarray) -> str:
        """An SVG path from left to right, broken at gaps. A long one is thinned."""
        kept = _thinned(len(values), MOST_POINTS)
        xs, ys = _along(kept, len(values)), 100 - self(values[kept])
        starts, known = np.isnan([np.nan, *ys[:-1]]), ~np.isnan(ys)
        points = zip(starts[known].tolist(), xs[known].tolist(), ys[known].tolist(), strict=True)
        # With h0, a value between two gaps still shows as a dot.
        return "".join(
            f"M{x:.2f} {y:.1f}h0" if start else f"L{x:.2f} {y:.1f}" for start, x, y in points
        )


def finding(found: Finding) -> Drawing:
    axis = Axis.around(found.spans, found.value, found.thresholds)
    return {"of": found, "axis": axis, "spans": axis(found.spans).tolist()}


def passes(means: dict[str, np.ndarray]) -> Drawing:
    table = np.array(list(means.values()))
    leads = np.bincount(table.argmax(axis=0), minlength=len(table))
    spans = np.quantile(table, SHARES, axis=1).T
    rows = zip(means, spans, Axis(0, 1)(spans).tolist(), leads, strict=True)
    return {"count": table.shape[1], "rows": list(rows), "leader": list(means)[leads.argmax()]}


def recording(model: SubjectClassifier, answer: Diagnosis, repairs: Repairs) -> Drawing:
    """Waveforms on top of each other, or else a few channels over time. One row is no series."""
    sure = answer.certainties
    marked = {}
    if sure is not None and np.ptp(sure) > 0:
        marked = {"most": int(sure.argmax()), "least": int(sure.argmin())}
    drawn: Drawing = {"marked": marked, "gaps": int(np.isnan(answer.recording).sum())}
    if model.inputs_.waveform:
        if sure is not None and len(sure) != len(answer.recording):  # Some were set aside.
            drawn["marked"] = marked = {}
        return drawn | {"waveforms": _waveforms(model, answer, marked), "channels": []}
    if len(answer.recording) == 1:
        return drawn | {"waveforms": None, "channels": []}
    features = model.inputs_.features
    measured = [name for name in features if name not in repairs.mostly_copied(answer.segments)]
    named = [name for name in answer.explanation.channels(features) if name in measured]
    shown = named or [name for name in _most_unusual(model, answer) if name in measured]
    channels = [
        _channel(model, answer, features.index(name)) | {"copied": repairs.copied.get(name, 0)}
        for name in shown[: MOST_NAMED if named else MOST_CHANNELS]
    ]
    drawn |= {"waveforms": None, "channels": channels, "named": len(named)}
    return drawn | _strip(model, answer)


def _waveforms(model: SubjectClassifier, answer: Diagnosis, marked: dict[str, int]) -> Drawing:
    rows, middles = answer.recording, model.reference_.segments.spans[:, SHARES.index(0.5)]
    axis = Axis.around(rows, middles)
    each_judged = answer.votes is not None and len(answer.votes) == len(rows)
    votes = np.asarray(answer.votes) if each_judged else np.full(len(rows), -1)
    return {
        "axis": axis,
        "lines": [(axis.line(rows[n]), votes[n]) for n in _thinned(len(rows), MOST_WAVEFORMS)],
        "marked": {which: axis.line(rows[number]) for which, number in marked.items()},
        "middles": [axis.line(each) for each in middles],
    }


def _most_unusual(model: SubjectClassifier, answer: Diagnosis) -> list[str]:
    """The channels, those furthest from the training cohort first."""
    spans = model.reference_.segments.spans
    width = np.fmax.reduce(spans[:, -1]) - np.fmin.reduce(spans[:, 0])
    apart = np.nan_to_num(np.abs(answer.recording - model.reference_.segments.typical)).mean(axis=0)
    order = np.argsort(-apart / np.fmax(width, 1e-12), kind="stable")
    return [model.inputs_.features[column] for column in order]


def _channel(model: SubjectClassifier, answer: Diagnosis, column: int) -> Drawing:
    values, spans = answer.recording[:, column], model.reference_.segments.spans[..., column]
    usual = np.nan_to_num([np.fmin.reduce(spans[:, 1]), np.fmax.reduce(spans[:, -2])])
    axis = Axis.around(values, usual)
    return {
        "name": model.inputs_.features[column],
        "unit": model.inputs_.units[column],
        "axis": axis,
        "line": axis.line(values),
        "band": (100 - axis(usual)).tolist(),
    }


def _strip(model: SubjectClassifier, answer: Diagnosis) -> Drawing:
    """Where along the recording each judged segment lies, and runs of like votes."""
    votes, view, steps = answer.votes, model.view_, len(answer.recording)
    step, length = (view.step, view.length) if isinstance(view, Windows) else (1, 1)
    # Where other views put their segments, or a second recording starts, is not known here.
    if votes is None or len(votes) != max(steps - length, 0) // step + 1:
        return {"runs": [], "window": 1}
    edges = (np.arange(len(votes) + 1) - 0.5) * step + (min(length, steps) - 1) / 2
    edges = _along(edges, steps).clip(0, 100).round(2)
    starts = np.flatnonzero(np.diff(votes, prepend=-2))
    widths = np.diff(edges[[*starts, -1]]).round(2)
    runs = zip(edges[starts], widths, votes[starts], strict=True)
    centres = ((edges[1:] + edges[:-1]) / 2).round(2)
    return {"runs": list(runs), "centres": centres, "window": length}


def _along(places: np.ndarray, count: int) -> np.ndarray:
    return 100 * (places + 0.5) / count


def _thinned(count: int, most: int) -> np.ndarray:
    return np.linspace(0, count - 1, min(count, most)).round().astype(int)
