import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import balanced_accuracy_score

import neurodx
from neurodx.errors import UserError
from neurodx.evaluation.results import Results
from neurodx.models.psmerge import RuleClassifier


def table(seed, people=30):
    owners = np.repeat(np.arange(people), 12)
    values = np.random.default_rng(seed).normal(10, 1, (len(owners), 4))
    values[:, 0] -= 0.6 * (owners % 2)
    values[:, 1] = values[:, 0] + 0.1 * values[:, 1]
    who = {"subject": [f"s{n}" for n in owners], "label": np.array(["control", "pd"])[owners % 2]}
    return pd.DataFrame(values, columns=["speed", "twin", "noise", "more noise"]).assign(**who)


@pytest.fixture(scope="module")
def inside():
    method, cohort = neurodx.SubjectClassifier(LogisticRegression()), neurodx.read(table(0))
    return neurodx.cross_validate(method, cohort, repeats=2, learning_curve=[0.2], processes=1)


def test_the_scores_are_those_of_predict_with_undecided_as_wrong(inside, tmp_path):
    rows = table(1).assign(noise=lambda rows: rows["noise"] + 1)
    rows.loc[rows["subject"] == "s0", "speed":"more noise"] *= 1000
    outside = neurodx.evaluate(inside.classifier, rows)
    with pytest.warns(UserWarning, match="noise"):
        said = inside.classifier.predict(rows)
    assert outside.subjects["prediction"].tolist() == said["prediction"].tolist()
    assert said["prediction"][0] == "undecided"
    with pytest.warns(UserWarning, match="not in y_true"):
        expected = balanced_accuracy_score(said["label"], said["prediction"])
    assert outside.summary["headline"]["balanced_accuracy"] == pytest.approx(expected)
    assert outside.tables["shift"].query("shifted")["feature"].tolist() == ["noise"]
    assert outside.summary["external"]["held_out"]["scores"] == inside.summary["headline"]
    outside.write(tmp_path)
    assert Results.read(tmp_path).summary["split"]["name"] == "External"


def test_a_cohort_of_patients_has_a_sensitivity_and_no_specificity(inside, tmp_path):
    patients = table(1).query("label == 'pd'").rename(columns={"label": "dx"}).assign(dx="PD")
    outside = neurodx.evaluate(inside.classifier, patients, label="dx")
    scores = outside.summary["headline"]
    assert scores["sensitivity"] == (outside.subjects["prediction"] == "pd").mean()
    assert "specificity" not in scores
    outside.write(tmp_path)


def test_a_training_subject_is_refused_under_any_name(inside, tmp_path):
    inside.classifier.save(tmp_path)
    known = table(0).query("subject == 's3'").assign(subject="stranger")
    with pytest.raises(UserError, match="trained on recordings of stranger,"):
        neurodx.evaluate(tmp_path, pd.concat([table(1), known]))


def test_a_class_that_the_model_does_not_know_is_named(inside):
    with pytest.raises(UserError, match="'msa', and the model knows control, pd"):
        neurodx.evaluate(inside.classifier, table(1).replace({"pd": "msa"}))


def test_correlated_measures_matter_together_in_every_fold(inside):
    first, *others = inside.tables["importance"].itertuples()
    assert (first.measures, first.top_share) == ("speed; twin", 1)
    assert all(abs(each.importance) < first.importance / 4 for each in others)


def test_the_learning_curve_ends_at_the_runs_own_score(inside):
    curve = inside.tables["learning"]
    assert curve["subjects"].tolist() == [4, 24]
    score = inside.summary["headline"]["balanced_accuracy"]
    assert curve["balanced_accuracy"].iloc[-1] == pytest.approx(score)


def test_a_condition_on_the_telling_measure_recurs():
    rules = neurodx.SubjectClassifier(RuleClassifier("learned", select=1), coverage=None)
    cohort = neurodx.read(table(0), ignore=["twin"])
    found = neurodx.cross_validate(rules, cohort, repeats=2, processes=1).tables["conditions"]
    (row,) = found.itertuples()
    assert (row.feature, row.folds, row.share) == ("speed", 10, 1)
    assert 9 < row.low <= row.median <= row.high < 11
