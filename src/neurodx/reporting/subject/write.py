"""Filling the templates, and naming the files."""

import hashlib
import re
from collections.abc import Sequence
from datetime import date
from pathlib import Path
from typing import Any

import pandas as pd

from neurodx.classifier.confidence import LEVELS, HeldOutRecord
from neurodx.classifier.diagnosis import Diagnosis
from neurodx.classifier.estimator import SubjectClassifier
from neurodx.classifier.explanation import probability
from neurodx.data.cohort import Cohort
from neurodx.reporting.pages import render
from neurodx.reporting.subject import drawings, terms
from neurodx.text.wording import figure

FOLDER = "subjects"
PLAIN = re.compile(r"(?!(con|prn|aux|nul|com\d|lpt\d)$)[a-z0-9]+([_-][a-z0-9]+)*")


def write_pages(
    model: SubjectClassifier,
    cohort: Cohort,
    diagnoses: Sequence[Diagnosis],
    recordings: pd.DataFrame | None,
    unlike: str,
    folder: Path,
) -> None:
    """`recordings` has an answer for each; `unlike` says how the batch differs from training."""
    shared = {
        "model": model,
        "card": model.card_,
        "simulated": model.card_["simulated"],
        "classes": model.classes_,
        "names": model.full_names(),
        "assumption": terms.assumption(model),
        "probability": probability,
        "today": date.today().isoformat(),
        "unlike": unlike,
    }
    (folder / FOLDER).mkdir()
    rows = []
    for answer in sorted(diagnoses, key=_certainty):
        file = f"{FOLDER}/{file_name(answer.subject)}"
        own = [] if recordings is None else recordings[recordings["subject"] == answer.subject]
        page = render(
            "subject.html",
            **shared,
            **_about(model, cohort, answer),
            recordings=own.to_dict("records")
            if isinstance(own, pd.DataFrame) and len(own) > 1
            else [],
        )
        (folder / file).write_text(page, encoding="utf-8")
        rows.append({"answer": answer, "file": file, "repaired": answer.subject in cohort.repairs})
    index = render("index.html", **shared, rows=rows, notes=cohort.notes)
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


def _about(model: SubjectClassifier, cohort: Cohort, answer: Diagnosis) -> dict[str, Any]:
    repairs, explanation = cohort.repairs.get(answer.subject), answer.explanation
    facts = cohort.covariates.reindex([answer.subject]).iloc[0].dropna()
    return {
        "answer": answer,
        "covariates": {k: v if isinstance(v, str) else figure(float(v)) for k, v in facts.items()},
        "repairs": repairs.sentences if repairs else (),
        "record": HeldOutRecord.of(model.card_, answer.prediction),
        "segment": model.segment_,
        "terms": terms.explained(explanation.sentences),
        "findings": [drawings.finding(each) for each in explanation.findings],
        "recording": drawings.recording(model, answer, repairs.copied if repairs else {}),
        "passes": explanation.passes and drawings.passes(explanation.passes),
    }
