"""Nothing about a test subject reaches a model, and nothing is found where there is nothing."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.neighbors import KNeighborsClassifier

import neurodx
from neurodx.commands.build import cohort_of, methods_of
from neurodx.commands.config import load
from neurodx.commands.places import choices
from neurodx.decisions.decision import Decision
from neurodx.decisions.tree import Tree
from neurodx.evaluation.results import Results
from neurodx.evaluation.splits import KFold, Split
from neurodx.splitter import Fold


@dataclass(frozen=True)
class Given(Split):
    """The same parts whatever the labels are."""

    parts: tuple = ()

    def folds(self, labels, seed, repeats, groups=None):
        yield Fold(0, 0, seed, np.array(self.parts, dtype=object), saved=True)


def shipped_methods():
    for experiment in choices("experiment"):
        for name in methods_of(load("train", [f"+experiment={experiment}"])):
            yield experiment, name


@pytest.mark.parametrize(("experiment", "name"), list(shipped_methods()))
def test_test_subjects_leave_no_trace_in_anything_fitted(small, experiment, name, tmp_path):
    config = load("train", small(experiment))
    if config["estimator"] == "classifier":
        config = load("train", small(experiment, "scheme=multiclass", "scheme.multiclass=direct"))
    classifier, cohort = methods_of(config)[name], cohort_of(config)
    if name.startswith("mlp"):
        classifier.set_params(model__max_iter=5)
    gaps = cohort.values.copy()
    gaps[::7, 0] = np.nan  # So that the filling of gaps is tested too.
    cohort = replace(cohort, values=gaps)
    fold = next(KFold(classifier.validation, 4).folds(cohort.labels, 0, 1))
    tested, labels = fold.parts == "test", cohort.labels.copy()
    labels[tested] = np.roll(labels[tested], 2)
    values = np.where(tested[cohort.owners, None], 1.1 * cohort.values, cohort.values)

    def fitted(cohort, folder):
        split = Given(parts=tuple(fold.parts))
        results = neurodx.cross_validate(classifier, cohort, repeats=1, split=split, processes=1)
        results.classifier.save(folder)
        files = [(folder / name).read_bytes() for name in ("chain.json", "arrays.safetensors")]
        return files, results.subjects

    first, answers = fitted(cohort, tmp_path / "first")
    second, others = fitted(replace(cohort, values=values, labels=labels), tmp_path / "second")
    assert first == second
    assert not answers.equals(others)


def test_a_rule_learns_only_from_predictions_for_unseen_subjects():
    """One neighbour recalls every subject that it has seen, and no label that is random."""
    cohort = neurodx.read("simulated")
    cohort = replace(cohort, labels=np.random.default_rng(0).permutation(cohort.labels))
    tree = Decision(Tree(), "means")
    classifier = neurodx.SubjectClassifier(KNeighborsClassifier(1), decision=tree).fit(cohort)
    medians = classifier.chain_.tasks[0].ranges.spans[
        :, 2
    ]  # class × mean probability of each class
    assert np.diag(medians).max() < 0.5


class Witness(ClassifierMixin, BaseEstimator):
    """Its first feature is the family's number. It fails if it is asked about one that it knows."""

    def fit(self, X, y, clusters=None):
        assert pd.Series(X[:, 0]).groupby(clusters).nunique().max() == 1
        self.classes_, self.families_ = np.unique(y), np.unique(X[:, 0])
        return self

    def predict(self, X):
        assert not np.isin(X[:, 0], self.families_).any()
        return np.arange(len(X)) % 2


@pytest.mark.parametrize("validation", [0, 0.3])
@pytest.mark.parametrize("split", ["kfold", "holdout", "leave_one_out"])
def test_no_split_or_inner_fold_parts_a_family(split, validation, monkeypatch):
    # To weigh a measure, test subjects are lent training values, and so the family's number.
    monkeypatch.setattr("neurodx.evaluation.folds.schedule.clusters_of", lambda seen: None)
    cohort = neurodx.read("simulated")
    families = np.random.default_rng(0).permutation(len(cohort)) // 2
    values = np.column_stack([families[cohort.owners], cohort.values[:, 1:]])
    cohort = replace(cohort, values=values, groups=families.astype(str).astype(object))
    classifier = neurodx.SubjectClassifier(Witness(), validation=validation, inner_folds=2)
    results = neurodx.cross_validate(classifier, cohort, repeats=1, split=split, processes=1)
    parts = results.tables["split"]
    parts["family"] = parts["subject"].map(dict(zip(cohort.subjects, families, strict=True)))
    assert parts.groupby(["repeat", "fold", "family"])["part"].nunique().max() == 1


@pytest.mark.parametrize("experiment", ["gait_best", "table_best"])
def test_shuffled_labels_score_chance(finished, experiment):
    more = ["scheme=multiclass", "coverage=null", "baselines.psmerge=null", "permutations=4"]
    test = Results.read(finished(experiment, *more)).summary["permutation_test"]
    assert test["shuffled_mean"] == pytest.approx(1 / 4, abs=0.11)
    assert test["balanced_accuracy"] > 0.4
    assert test["p_value"] == 1 / 5
