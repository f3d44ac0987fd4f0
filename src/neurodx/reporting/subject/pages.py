"""A folder of answers: the tables, and the pages that go with them."""

import hashlib
import logging
import re
from collections.abc import Iterable, Sequence
from datetime import date
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from neurodx.classifier.answers.confidence import HeldOutRecord
from neurodx.classifier.answers.diagnosis import Diagnosis
from neurodx.classifier.estimator import SubjectClassifier
from neurodx.data.cohort import Cohort, Repairs
from neurodx.estimators.base import SubjectEstimator
from neurodx.estimators.checks import shift
from neurodx.estimators.checks.profile import Profile
from neurodx.estimators.confidence import LEVELS
from neurodx.evaluation.same_people import trained_on
from neurodx.evaluation.tables.covariates import as_text
from neurodx.execution.output import Output
from neurodx.explanation import Explanation
from neurodx.normative.answers import Standing
from neurodx.normative.estimator import NormativeModel
from neurodx.regressor.estimates import Estimate
from neurodx.regressor.estimator import SubjectRegressor
from neurodx.reporting import cuts
from neurodx.reporting.pages import render
from neurodx.reporting.subject import course, drawings
from neurodx.text.spreadsheet import write_csv
from neurodx.text.wording import listed, probability

TABLE = "subjects.csv"
FOLDER = "subjects"
MOST_SCORES = 25
UNTOUCHED = Repairs((), {}, 0)
ROUTINE = 0.1  # of a recording: so much goes to turns and blinks, and is no cause for a warning
PLAIN = re.compile(r"(?!(con|prn|aux|nul|com\d|lpt\d)$)[a-z0-9]+([_-][a-z0-9]+)*")
TERMS = {
    "window": "A window is a short stretch of the recording, which the model judges by itself.",
    "DFA": "The DFA exponent says how long a change of pace lingers: 0.5 not at all, 1 for long.",
    "double support": "Double support is the time with both feet on the ground.",
    "swing": "Swing is the time that a foot is in the air.",
    "stance": "Stance is the time that a foot is on the ground.",
    "interquartile range": "The interquartile range is the span of the middle half of the values.",
    "autocorrelation": "Autocorrelation says how much each value resembles the one before it.",
    "skewness": "Skewness says whether the rare values are high (above 0) or low.",
    "kurtosis": "Kurtosis says how far out the rare values lie; a bell curve has 3.",
    "burstiness": "Burstiness says whether large changes come in runs.",
    "spectral flatness": "Spectral flatness is high for noise, and low for a steady rhythm.",
    "SD": "SD is the standard deviation.",
    "passes": "A pass is one of many slightly different versions of the model.",
    "entropy": "Entropy is doubt: 0 for none, and 1 for a toss-up between two classes.",
}

Shared = dict[str, Any]  # what all pages of a folder are given


def publish(
    model: SubjectEstimator, people: Cohort, out: Output, pages: bool = True
) -> tuple[pd.DataFrame, str]:
    """The table, and how these people differ from the training cohort, if they do."""
    cohort = model.target.cases(people)
    profile = Profile.of(cohort)
    answers, unlike = model.explain(cohort, profile), shift.sentence(model.shifts(profile))
    table = model.table(answers)
    recordings = None
    if cohort.recordings is not None and "recording" not in table:
        recordings = model.table_of_recordings(cohort)
    known = trained_on(model, people) if pages else []
    if known:
        logging.getLogger("neurodx").warning(
            f"The model was trained on {listed(known)}, so their answers are no test of it."
        )
    shared = _of_the_model(model, unlike) | {"trained_on": set(known)}
    with out.publishing(last=TABLE) as draft:
        write_csv(table, draft / TABLE)
        if recordings is not None:
            write_csv(recordings, draft / "recordings.csv")
        if pages and isinstance(model, SubjectRegressor):
            write_courses(model, cohort, answers, shared, draft)
        elif pages and isinstance(model, NormativeModel):
            write_standings(model, cohort, answers, shared, draft)
        elif pages and isinstance(model, SubjectClassifier):
            write_pages(model, cohort, answers, recordings, shared, draft)
    return table, unlike


def write_pages(
    model: SubjectClassifier,
    cohort: Cohort,
    diagnoses: Sequence[Diagnosis],
    recordings: pd.DataFrame | None,
    shared: Shared,
    folder: Path,
) -> None:
    """`recordings` has an answer for each."""
    shared = shared | {
        "classes": model.classes_,
        "names": model.full_names(),
        "worded": cuts.worded(model.chain_, model.full_names()),
        "cut_on": model.chain_.cut_on,
        "about_cut": " ".join(cuts.of_model(model)),
        "assumption": assumption(model),
        "probability": probability,
    }
    (folder / FOLDER).mkdir()
    rows = []
    for answer in sorted(diagnoses, key=_certainty):
        file = f"{FOLDER}/{file_name(answer.subject)}"
        own = []
        if recordings is not None:
            own = recordings[recordings["subject"] == answer.subject].to_dict("records")
        page = render(
            "subject.html",
            **shared,
            **_about(model, cohort, answer),
            recordings=own if len(own) > 1 else [],
        )
        (folder / file).write_text(page, encoding="utf-8")
        repaired = _much_repaired(cohort, answer.subject)
        rows.append({"answer": answer, "file": file, "repaired": repaired})
    index = render("index.html", **shared, rows=rows, notes=cohort.notes)
    (folder / "index.html").write_text(index, encoding="utf-8")


def write_courses(
    model: SubjectRegressor,
    cases: Cohort,
    answers: Sequence[Estimate],
    shared: Shared,
    folder: Path,
) -> None:
    rows: list[dict[str, Any]] = []
    chain = model.chain_
    shared = shared | {"scale": chain.scale, "name_of": course.name_of}
    (folder / FOLDER).mkdir()
    for visits in course.by_person(answers):
        answer, change = course.latest(visits), course.change(visits, chain)
        file = f"{FOLDER}/{file_name(answer.subject)}"
        page = render(
            "course.html",
            **shared,
            **_of_the_person(cases, answer.subject, answer.explanation),
            answer=answer,
            visits=visits,
            change=change,
            drawn=course.drawing(visits, chain),
        )
        (folder / file).write_text(page, encoding="utf-8")
        rows.append({"answer": answer, "file": file})
    rows.sort(
        key=lambda row: (row["answer"].is_given, LEVELS.index(row["answer"].confidence.level))
    )
    index = render("course_index.html", **shared, rows=rows, notes=cases.notes)
    (folder / "index.html").write_text(index, encoding="utf-8")


def write_standings(
    model: NormativeModel, cohort: Cohort, answers: Sequence[Standing], shared: Shared, folder: Path
) -> None:
    rows = []
    (folder / FOLDER).mkdir()
    for answer in sorted(answers, key=lambda each: -np.nan_to_num(each.deviation, nan=np.inf)):
        file = f"{FOLDER}/{file_name(answer.subject)}"
        scores = pd.Series(answer.z, model.chain_.features[: len(answer.z)]).dropna()
        page = render(
            "standing.html",
            **shared,
            **_of_the_person(cohort, answer.subject, answer.explanation),
            answer=answer,
            scores=scores.sort_values(key=abs, ascending=False).head(MOST_SCORES).to_dict(),
        )
        (folder / file).write_text(page, encoding="utf-8")
        rows.append({"answer": answer, "file": file})
    index = render("standing_index.html", **shared, rows=rows, notes=cohort.notes)
    (folder / "index.html").write_text(index, encoding="utf-8")


def file_name(subject: str) -> str:
    """Safe on any file system, and different for any two names, even if only in case."""
    if len(subject) <= 60 and PLAIN.fullmatch(subject):
        return f"{subject}.html"
    readable = "-".join(re.findall("[a-z0-9]+", subject.lower()))[:60] or "subject"
    digest = hashlib.sha256(subject.encode(errors="replace")).hexdigest()[:12]
    return f"{readable}--{digest}.html"


def _certainty(answer: Diagnosis) -> tuple[bool, int, float]:
    decided = answer.probabilities is not None
    return decided, LEVELS.index(answer.confidence.level), answer.probability


def _of_the_model(model: SubjectEstimator, unlike: str) -> dict[str, Any]:
    shown = {"model": model, "card": model.card(), "simulated": model.record_.simulated}
    return shown | {"today": date.today().isoformat(), "unlike": unlike}


def _much_repaired(cohort: Cohort, subject: str) -> bool:
    return cohort.repairs.get(subject, UNTOUCHED).share > ROUTINE


def _of_the_person(cohort: Cohort, subject: str, explanation: Explanation) -> dict[str, Any]:
    known = cohort.covariates.reindex([subject]).iloc[0].dropna()
    return {
        "covariates": {k: as_text(v) for k, v in known.items()},
        "repairs": cohort.repairs.get(subject, UNTOUCHED).sentences,
        "much_repaired": _much_repaired(cohort, subject),
        "terms": explained(explanation.sentences),
        "findings": [drawings.finding(each) for each in explanation.findings],
    }


def _about(model: SubjectClassifier, cohort: Cohort, answer: Diagnosis) -> dict[str, Any]:
    repairs, explanation = cohort.repairs.get(answer.subject, UNTOUCHED), answer.explanation
    return {
        **_of_the_person(cohort, answer.subject, explanation),
        "answer": answer,
        "record": HeldOutRecord.of(model.record_.held_out, answer.prediction),
        "segment": model.segment_,
        "recording": drawings.recording(model, answer, repairs),
        "passes": explanation.passes and drawings.passes(explanation.passes),
    }


def explained(sentences: Iterable[str]) -> list[str]:
    text = " ".join(sentences)
    return [meaning for term, meaning in TERMS.items() if term in text]


def assumption(classifier: SubjectClassifier) -> str:
    """What the probabilities take for granted, as a sentence."""
    shares, names = classifier.chain_.assumed, classifier.full_names()
    if shares is None or not classifier.chain_.calibration.calibrate:
        return "These figures are the method's own support, uncalibrated, and no chance of disease."
    if prevalence := classifier.chain_.calibration.prevalence:
        positive = names[classifier.chain_.positive or ""]
        share = f"{100 * prevalence:g}%"
        return f"Probabilities are for a population in which {share} have {positive}."
    if len({round(share, 6) for share in shares.values()}) == 1:
        return "Probabilities assume that the classes are equally common."
    listing = ", ".join(f"{share:.0%} {names[name]}" for name, share in shares.items())
    return f"Probabilities assume that the classes are as common as in training: {listing}."
