"""The model's own reason, for one segment that stands for each subject's."""

from dataclasses import replace

import numpy as np

from neurodx.classifier.explanation import Explanation, told
from neurodx.classifier.predictions import SubjectPredictions, TaskModel
from neurodx.classifier.ranges import ReferenceRanges
from neurodx.data.cohort import Cohort
from neurodx.explanation import Words
from neurodx.models.influence import explain
from neurodx.models.protocols import Explainer, has_probabilities
from neurodx.models.psmerge.base import MergingClassifier


def of_segments(
    fitted: TaskModel,
    predictions: SubjectPredictions,
    subjects: np.ndarray,
    seen: Cohort,
    ranges: ReferenceRanges,
) -> list[Explanation]:
    estimator, values = fitted.model.estimator, fitted.model.inputs(seen)
    if not isinstance(estimator, Explainer) and (seen.waveform or not has_probabilities(estimator)):
        return [Explanation()] * len(subjects)  # One sample of a waveform explains nothing.
    picks = [_representative(fitted, predictions, seen, values, subject) for subject in subjects]
    places = [place for place, _ in picks]
    words = Words(seen.features, seen.units, fitted.task.classes, seen.segment)
    found = []
    for (place, opening), reason in zip(
        picks, explain(estimator, values[places], words, ranges.typical), strict=True
    ):
        said = Explanation(opening) + told(reason, values[place], words, ranges)
        gaps = {seen.features[column] for column in np.flatnonzero(np.isnan(seen.values[place]))}
        filled = [finding.name for finding in said.findings if finding.name in gaps]
        if filled:
            note = f"Missing, and replaced by the training cohort's median: {', '.join(filled)}."
            findings = tuple(each for each in said.findings if each.name not in gaps)
            said = replace(said, findings=findings) + Explanation((note,))
        found.append(said)
    return found


def _representative(
    fitted: TaskModel,
    predictions: SubjectPredictions,
    seen: Cohort,
    values: np.ndarray,
    subject: int,
) -> tuple[int, tuple[str, ...]]:
    """The middle segment of the commonest pattern among those that voted for the answer."""
    places = seen.starts[subject] + np.arange(seen.counts[subject])
    if len(places) == 1:
        return places[0], ()
    agreeing = places[predictions.segments.votes[places] == predictions.choices[subject]]
    places = agreeing if len(agreeing) else places
    among = f"the {len(places):,} {seen.segment}s" + " judged so" * bool(len(agreeing))
    opening = f"Here is a typical one of {among}."
    if isinstance(estimator := fitted.model.estimator, MergingClassifier):
        levels = np.ascontiguousarray(estimator.cuts_.levels(values[places]))
        patterns = levels.view(f"V{levels[0].nbytes}").ravel()
        _, which, counts = np.unique(patterns, return_inverse=True, return_counts=True)
        places = places[which == counts.argmax()]
        opening = f"Of {among}, {len(places):,} show the commonest pattern. Here is one of them."
    rows = values[places]
    distances = np.abs(rows - np.median(rows, axis=0)) / np.maximum(np.ptp(rows, axis=0), 1e-300)
    return places[distances.sum(axis=1).argmin()], (opening,)
