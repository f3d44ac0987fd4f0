"""Filling the templates, and naming the files."""

import hashlib
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from neurodx.classifier.confidence import HeldOutRecord
from neurodx.classifier.diagnosis import Diagnosis
from neurodx.classifier.estimator import SubjectClassifier
from neurodx.reporting.pages import render
from neurodx.reporting.subject import drawings
from neurodx.reporting.subject.confidence import meaning

FOLDER = "subjects"
ELSEWHERE = ("The index page lists what cleaning repaired or dropped in this batch.",)
PLAIN = re.compile(r"(?!(con|prn|aux|nul|com\d|lpt\d)$)[a-z0-9]+([_-][a-z0-9]+)*")


def write_pages(
    model: SubjectClassifier, answers: Sequence[Diagnosis], notes: Sequence[str], folder: Path
) -> None:
    """`notes` say what reading repaired. They may name anyone, so only a lone subject gets them."""
    classes = model.classes_
    records = {name: HeldOutRecord.of(model.card_, name) for name in classes}
    shared = {"card": model.card_, "simulated": model.card_["simulated"], "classes": classes}
    (folder / FOLDER).mkdir()
    rows = []
    for answer in sorted(answers, key=lambda each: each.probability):
        record = records.get(answer.prediction)
        row = {
            "answer": answer,
            "confidence": "No diagnosis"
            if answer.probabilities is None
            else f"{answer.confidence.level.capitalize()} confidence",
            "file": f"{FOLDER}/{file_name(answer.subject)}",
        }
        page = render(
            "subject.html",
            **shared,
            **row,
            record=record,
            notes=notes if len(answers) == 1 else ELSEWHERE[: len(notes)],
            segment=model.segment_,
            calibrated=bool(np.any(model.calibration_.cutoffs)),
            meaning=meaning(model),
            findings=[drawings.finding(each) for each in answer.explanation.findings],
            recording=drawings.recording(model, answer),
            passes=answer.explanation.passes and drawings.passes(answer.explanation.passes),
        )
        (folder / str(row["file"])).write_text(page, encoding="utf-8")
        rows.append(row)
    index = render("index.html", **shared, rows=rows, notes=notes)
    (folder / "index.html").write_text(index, encoding="utf-8")


def file_name(subject: str) -> str:
    """Safe on any file system, and different for any two names, even if only in case."""
    if len(subject) <= 60 and PLAIN.fullmatch(subject):
        return f"{subject}.html"
    readable = "-".join(re.findall("[a-z0-9]+", subject.lower()))[:60] or "subject"
    digest = hashlib.sha256(subject.encode(errors="replace")).hexdigest()[:12]
    return f"{readable}--{digest}.html"
