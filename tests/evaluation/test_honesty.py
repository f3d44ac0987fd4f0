"""Nothing about a test subject reaches a model, and nothing is found where there is nothing."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.neighbors import KNeighborsClassifier

from neurodx.commands.build import data_of, study_of
from neurodx.commands.config import load
from neurodx.decisions.decision import Decision
from neurodx.decisions.tree import Tree
from neurodx.diagnosis.method import Family, Method
from neurodx.diagnosis.saved import SavedModel
from neurodx.diagnosis.training import Training, train_together
from neurodx.evaluation.job import Job
from neurodx.evaluation.results import Results
from neurodx.evaluation.shortcuts import shortcuts
from neurodx.evaluation.splits import KFold
from neurodx.views.segments import Rows


@pytest.fixture
def study(small):
    def of(*overrides):
        config = load("train", small(*overrides))
        return study_of(config, *data_of(config))

    return of


def first_fold(study):
    """The outcome and the saved bytes of the primary method."""
    fold = replace(study.folds[0], saved=True)
    job = Job(study.families[0], study.seen[0], study.tasks, [fold], 3, 0.9, True, study.primary)
    ((outcome, diagnoser),) = job()
    training = study.cohort.take(fold.parts != "test")
    return outcome, SavedModel.of(diagnoser, study.reader, training).files()


@pytest.mark.parametrize(
    "overrides",
    [("gait_mcde",), ("gait_psmerge",), ("table_best",), ("table_psmerge", "decision=forest")],
)
def test_test_subjects_leave_no_trace_in_the_model(study, overrides):
    clean = study(*overrides)
    values = clean.cohort.values.copy()
    values[::7, 0] = np.nan  # So that the filling of gaps is tested too.
    before = replace(clean, cohort=replace(clean.cohort, values=values))
    tested = (clean.folds[0].parts == "test")[clean.cohort.owners, None]
    after = replace(
        clean, cohort=replace(clean.cohort, values=np.where(tested, values * 3, values))
    )
    (first, model), (second, same) = first_fold(before), first_fold(after)
    assert model == same
    assert not first.tables["subjects"][0].equals(second.tables["subjects"][0])


def test_a_rule_learns_only_from_judgements_of_unseen_subjects(study):
    """One neighbour recalls every subject that it has seen, and no label that is random."""
    base = study("table_psmerge")
    labels = np.random.default_rng(0).permutation(base.cohort.labels)
    cohort = replace(base.cohort, labels=labels)
    method = Method("m", Decision(Tree(), "means"))
    family = Family(Rows(), KNeighborsClassifier(1), (method,))
    nobody = cohort.take(np.zeros(len(cohort), dtype=bool))
    training = Training(family, base.tasks, cohort, nobody, 0, 5, None)
    train_together([training])
    (task,) = base.tasks
    features, _ = training._features(method, task)
    assert (
        np.mean(training.judges[task](cohort).votes == task.targets(labels)[cohort.owners]) > 0.99
    )
    assert np.mean(features.argmax(axis=1) == task.targets(labels)) < 0.5


@pytest.mark.parametrize("experiment", ["gait_best", "table_best"])
def test_shuffled_labels_score_chance(finished, experiment):
    more = ["scheme=multiclass", "coverage=null", "baselines.psmerge=null", "permutations=4"]
    test = Results.read(finished(experiment, *more)).summary["permutation_test"]
    assert test["shuffled_mean"] == pytest.approx(1 / 4, abs=0.11)
    assert test["balanced_accuracy"] > 0.4
    assert test["p_value"] == 1 / 5


def test_the_checks_find_a_covariate_that_gives_the_label_away(study):
    cohort = study("table_psmerge").cohort
    numbers = pd.factorize(cohort.labels)[0]
    random = np.random.default_rng(0)
    covariates = {"site": [f"site {n}" for n in numbers], "noise": random.normal(size=len(cohort))}
    cohort = replace(cohort, covariates=pd.DataFrame(covariates, index=cohort.subjects))
    found = shortcuts(cohort, list(KFold().folds(cohort.labels, 0, 2)))
    scores = found.query("metric == 'balanced_accuracy'").set_index("shortcut")["value"]
    assert scores["site"] == 1
    assert scores["noise"] < 0.45
    assert "stride count" in scores
