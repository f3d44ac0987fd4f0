"""Outside validation: a frozen model on labelled people from elsewhere."""

from dataclasses import fields, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from neurodx.classifier import saved
from neurodx.classifier.estimator import People, SubjectClassifier
from neurodx.classifier.profile import Profile
from neurodx.classifier.scheme import MULTICLASS, Task
from neurodx.data import prepared
from neurodx.data.checks import check_subjects
from neurodx.data.cohort import Cohort
from neurodx.data.long import seen_by
from neurodx.data.marks import recognised
from neurodx.data.reader import existing
from neurodx.errors import UserError
from neurodx.evaluation import rows
from neurodx.evaluation.described import answers_described, method_described
from neurodx.evaluation.results import Results
from neurodx.evaluation.splits import TEST, Fold
from neurodx.evaluation.summary import assembled
from neurodx.text.wording import listed, suggest


def evaluate(
    classifier: SubjectClassifier | Path | str, cohort: People, **settings: Any
) -> Results:
    """Score a fitted classifier on labelled people whom it has never seen. Nothing is refitted.

    Parameters
    ----------
    classifier : SubjectClassifier or path
        A fitted one, or its model folder.
    cohort : Cohort, DataFrame or path
        A table, file or folder is read as the training cohort was. It may lack a class.
    **settings
        Reader settings that differ for this cohort, such as `label`, `labels` or `covariates`.

    Returns
    -------
    Results
        With the tables of `cross_validate`, and `shift`: the measures that differ from training.

    Examples
    --------
    >>> import neurodx
    >>> here, there = (neurodx.read("simulated", kind="gait", seed=seed) for seed in (0, 1))
    >>> rules = neurodx.SubjectClassifier(model="psmerge", decision="vote").fit(here)
    >>> len(neurodx.evaluate(rules, there).subjects)
    40
    """
    if not isinstance(classifier, SubjectClassifier):
        classifier = saved.load(existing(classifier))
    people = read_outside(classifier, cohort, **settings)
    card, name = classifier.card_, classifier.card_.get("method", "model")
    profile = Profile.of(people)
    tables = _answers(classifier, people, profile, name)
    if len(shifts := classifier.shifts(profile, by_class=True)):
        tables["shift"] = shifts
    about = {
        "experiment": f"{card.get('experiment', name)}, outside validation",
        "primary_method": name,
        "methods": [name],
        "data": {"judged_segment": classifier.segment_, "classes": list(classifier.classes_)},
        "split": {"name": "Outside"},
        "seed": classifier.random_state,
        "repeats": 1,
        **answers_described(classifier),
        "methods_described": {name: method_described(classifier, classifier.assumed_)},
        "outside": {
            "held_out": card.get("held_out"),
            "cohort": {"subjects": sum(card["cohort"]["subjects"].values())},
            "simulated": card["simulated"],
            "known_people_checked": classifier.marks_ is not None,
        },
    }
    everyone = Fold(0, 0, 0, np.full(len(people), TEST, dtype=object))
    scored = replace(people, simulated=people.simulated or card["simulated"])
    return Results(*assembled(scored, [everyone], tables, about))


def read_outside(classifier: SubjectClassifier, source: People, **settings: Any) -> Cohort:
    """Labelled people with the model's features and class names, none of whom it knows."""
    cohort = classifier.read(
        source if isinstance(source, Cohort) else _labelled(classifier, source, settings)
    )
    spelling = {name.casefold(): name for name in classifier.classes_}
    for subject, label in zip(cohort.subjects, cohort.labels, strict=True):
        if label and label.casefold() not in spelling:
            raise UserError(
                f"Subject '{subject}' has the label '{label}', and the model knows "
                f"{listed(classifier.classes_)}. Rename that class, or leave its people out."
            )
    labels = np.array([spelling.get(label.casefold(), "") for label in cohort.labels], dtype=object)
    cohort = replace(
        cohort, labels=labels, classes=tuple(c for c in classifier.classes_ if c in labels)
    )
    check_subjects(cohort)
    if len(known := cohort.subjects[recognised(classifier.marks_ or [], cohort)]):
        raise UserError(
            f"The model was trained on recordings of {listed(known)}, so this would be no outside "
            "validation. Leave these people out."
        )
    return cohort


def _labelled(classifier: SubjectClassifier, source: Any, settings: dict[str, Any]) -> Cohort:
    reader, features = classifier.reader_, tuple(classifier.card_["features"])
    known = [each.name for each in fields(reader)]
    for key in settings.keys() - known:
        raise UserError(f"This model's reader has no setting '{key}'. {suggest(key, known)}")
    reader = replace(reader, **settings)
    if isinstance(source, pd.DataFrame):
        return reader.read_labelled(source, features)
    if str(source).endswith(prepared.SUFFIX) or source in ("simulated", "published"):
        return reader.load(str(source))
    return reader.read_labelled(existing(source), features)


def _answers(
    classifier: SubjectClassifier, people: Cohort, profile: Profile, name: str
) -> dict[str, pd.DataFrame]:
    refused = np.array(classifier.objections(profile)) != ""
    seen = seen_by(classifier.view_, people)
    # The model never sees values that the input check objects to.
    values = seen.values.copy()
    values[refused[seen.owners]] = np.nan
    predictions = classifier.predict_tasks(replace(seen, values=values))[MULTICLASS].withheld(
        refused
    )
    task = Task(MULTICLASS, classifier.classes_)
    found: dict[str, list[rows.Rows]] = {}
    for table, columns in [
        *rows.of_subjects(seen, task, predictions),
        *rows.of_segments(seen, task, TEST, predictions.segments),
    ]:
        keys = {"task": MULTICLASS, "method": name, "repeat": 0}
        found.setdefault(table, []).append(keys | columns | {"fold": 0})
    return {table: rows.table_of(parts) for table, parts in found.items()}
