"""The model's own reason, for one segment that stands for each subject's."""

from dataclasses import replace

import numpy as np

from neurodx.data.cohort import Cohort
from neurodx.diagnosis.diagnoser import Step, Verdict
from neurodx.diagnosis.norms import Norms
from neurodx.explanation import Words
from neurodx.models.influence import explain
from neurodx.prediction.grounds import Grounds, told


def of_segments(
    step: Step, verdict: Verdict, subjects: np.ndarray, seen: Cohort, norms: Norms
) -> list[Grounds]:
    estimator, values = step.judge.estimator, step.judge.inputs(seen)
    if not hasattr(estimator, "explain") and (
        seen.waveform or not hasattr(estimator, "predict_proba")
    ):
        return [Grounds()] * len(subjects)  # One sample of a waveform explains nothing.
    picks = [_representative(step, verdict, seen, values, subject) for subject in subjects]
    places = [place for place, _ in picks]
    words = Words(seen.features, seen.units, step.task.classes, seen.segment)
    grounds = []
    for (place, opening), reason in zip(
        picks, explain(estimator, values[places], words, norms.typical), strict=True
    ):
        said = Grounds(opening) + told(reason, values[place], words, norms)
        gaps = {seen.features[column] for column in np.flatnonzero(np.isnan(seen.values[place]))}
        filled = [finding.name for finding in said.findings if finding.name in gaps]
        if filled:
            note = f"Missing, and replaced by the training cohort's median: {', '.join(filled)}."
            findings = tuple(each for each in said.findings if each.name not in gaps)
            said = replace(said, findings=findings) + Grounds((note,))
        grounds.append(said)
    return grounds


def _representative(
    step: Step, verdict: Verdict, seen: Cohort, values: np.ndarray, subject: int
) -> tuple[int, tuple[str, ...]]:
    """The middle segment of the commonest pattern among those that voted for the answer."""
    places = seen.starts[subject] + np.arange(seen.counts[subject])
    if len(places) == 1:
        return places[0], ()
    agreeing = places[verdict.judgement.votes[places] == verdict.choices[subject]]
    places = agreeing if len(agreeing) else places
    among = f"the {len(places):,} {seen.segment}s" + " judged so" * bool(len(agreeing))
    opening = f"Here is a typical one of {among}."
    if cuts := getattr(step.judge.estimator, "cuts_", None):
        levels = np.ascontiguousarray(cuts.levels(values[places]))
        patterns = levels.view(f"V{levels[0].nbytes}").ravel()
        _, which, counts = np.unique(patterns, return_inverse=True, return_counts=True)
        places = places[which == counts.argmax()]
        opening = f"Of {among}, {len(places):,} show the commonest pattern. Here is one of them."
    rows = values[places]
    distances = np.abs(rows - np.median(rows, axis=0)) / np.maximum(np.ptp(rows, axis=0), 1e-300)
    return places[distances.sum(axis=1).argmin()], (opening,)
