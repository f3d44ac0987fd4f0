"""External validation: a frozen model on people from elsewhere, whose truth is known."""

from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from neurodx.arguments import checked
from neurodx.data.cohort import Cohort
from neurodx.data.reader import existing
from neurodx.errors import UserError
from neurodx.estimators import saved
from neurodx.estimators.base import SubjectEstimator
from neurodx.estimators.cache import cached, profile_of
from neurodx.estimators.inputs import People
from neurodx.estimators.target import Test
from neurodx.evaluation.folds import modalities
from neurodx.evaluation.results import Results
from neurodx.evaluation.same_people import trained_on
from neurodx.evaluation.tables.rows import tables_of
from neurodx.evaluation.tables.summary import assembled
from neurodx.splitter import TEST, Fold
from neurodx.text.wording import listed


@checked
def evaluate(
    classifier: SubjectEstimator | Path | str,
    cohort: People,
    *,
    sensitivity: float | None = None,
    threshold: float | None = None,
    prevalence: float | None = None,
    positive: str | None = None,
    **settings: Any,
) -> Results:
    """Score a fitted classifier on labelled people whom it has never seen. Nothing is refitted.

    Parameters
    ----------
    classifier : SubjectClassifier or path
        A fitted one, or its model folder.
    cohort : Cohort, DataFrame or path
        A table, file or folder is read as the training cohort was. It may lack a class.
    sensitivity, threshold, prevalence, positive : optional
        In place of the model's own. A cut is chosen on its training subjects, never on these.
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
    model = classifier
    if not isinstance(model, SubjectEstimator):
        model = saved.load(existing(model))
    model = model.under(
        sensitivity=sensitivity, threshold=threshold, prevalence=prevalence, positive=positive
    )
    people, record = read_external(model, cohort, **settings), model.record_
    everyone = Fold(0, 0, 0, np.full(len(people), TEST, dtype=object))
    predicted = model.predict(people, as_frame=False)
    chain, cases = model.chain_.answering(), model.target.cases(people)
    test = Test(record.method, chain, everyone, cases, predicted.transformed, predicted)
    tested = model.target.tested(test)
    answers = [*tested.answers, *(modalities.trials(model, test) if model.members_ else ())]
    tables = tables_of((everyone, name, rows) for name, rows in tested.tables)
    if len(shifts := model.shifts(profile_of(cases), by_stratum=True)):
        tables["shift"] = shifts
    about = {
        "experiment": f"{record.experiment or record.method}, external validation",
        "primary_method": record.method,
        "methods": [record.method],
        "data": {"judged_segment": model.segment_, "classes": model.card().get("classes", [])},
        "split": {"name": "External"},
        "seed": model.as_fitted.random_state,
        "repeats": 1,
        **model.about(),
        "methods_described": {record.method: model.described()},
        "external": {
            "held_out": asdict(record.held_out) if record.held_out else None,
            "cohort": {"subjects": sum(record.subjects.values())},
            "simulated": record.simulated,
            "known_people_checked": model.reference_.fingerprints is not None,
        },
    }
    scored = replace(people, simulated=people.simulated or record.simulated)
    return Results(*assembled(model.target, scored, [everyone], answers, tables, about))


def read_external(model: SubjectEstimator, source: People, **settings: Any) -> Cohort:
    """People with the model's features and a known truth, none of whom it was trained on."""
    check_is_fitted(model, "chain_")
    cohort = model.read(model.inputs_.read_external(source, **settings))
    cohort = model.target.external(model.chain_, cohort)
    if known := trained_on(model, cohort):
        raise UserError(
            f"The model was trained on recordings of {listed(known)}, so this would be no external "
            "validation. Leave these people out."
        )
    return cached(cohort)
