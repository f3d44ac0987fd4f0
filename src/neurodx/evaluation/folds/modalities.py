"""What a fold tells of each modality: the answers from it alone, those without it, its measures."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from neurodx.data.cohort import Cohort
from neurodx.estimators.base import SubjectEstimator
from neurodx.estimators.cache import remembered, transformed
from neurodx.estimators.members import Asked
from neurodx.estimators.target import HeldOut, Rows, Test
from neurodx.evaluation.tables.modalities import ALONE, WITH_ALL, WITHOUT
from neurodx.views.clusters import clusters_of


def trials(fitted: SubjectEstimator, test: Test) -> Iterator[HeldOut]:
    """Each for all test subjects. Who lacks what it needs has no answer."""
    assert fitted.members_ is not None and test.predicted is not None
    members, asked = fitted.members_, test.predicted.parts
    # A model of several modalities is lost with any one, and would be put down to each.
    names = [name for name in members.names if name in asked]
    choices = {(WITH_ALL, ""): names}
    for name in members.names:
        choices[ALONE, name] = [each for each in names if each == name]
        choices[WITHOUT, name] = [each for each in names if each != name]
    for (trial, name), chosen in choices.items():
        predicted = members.predicted(fitted.chain_, test.cohort, {n: asked[n] for n in chosen})
        given = ~predicted.refused
        tested = fitted.target.tested(replace(test, predicted=predicted, primary=False))
        for answers in tested.answers:
            yield replace(answers, method=f"{trial}:{name}", answered=given)


def rules(fitted: SubjectEstimator, test: Test, people: Cohort) -> Iterator[tuple[str, Rows]]:
    """Those of each modality's model. `people` only lend the names of their measures."""
    assert fitted.members_ is not None
    for name, member in fitted.members_.by_name.items():
        if (own := member.people(people)) is not None:
            cases, chain = fitted.target.cases(own), member.estimator.chain_
            shown = transformed(member.estimator.view_, cases)
            alone = Test(test.method, chain, test.fold, cases, shown, None, workings=True)
            for table, rows in fitted.target.tested(alone).tables:
                if table == "rules":
                    yield table, rows | {"of": f"{name}: {rows['of']}"}


def importance(fitted: SubjectEstimator, test: Test, training: Cohort) -> Iterator[Rows]:
    """Of each modality's measures, to that modality's own answer."""
    assert test.predicted is not None
    asked: Asked
    for name, asked in test.predicted.parts.items():
        member, estimator = asked.member, asked.member.estimator
        if member.protocol is None and not asked.predicted.refused.all():
            train = transformed(estimator.view_, fitted.target.cases(member.people(training)))
            own = replace(
                test,
                chain=estimator.chain_,
                cohort=asked.cases,
                transformed=asked.predicted.transformed,
                predicted=asked.predicted,
            )
            whole = transformed(estimator.view_, asked.cases.cache.whole)
            rows = fitted.target.importance(own, train, _clusters(asked.cases.cache.whole, whole))
            yield rows | {"measures": f"{name}: " + rows["measures"]}


def _clusters(cases: Cohort, shown: Cohort) -> np.ndarray:
    """Those of the whole cohort, so that all folds name the same."""
    return remembered(cases, shown.features, lambda: clusters_of(shown))
