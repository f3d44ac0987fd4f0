import numpy as np
import pytest
from mapie.classification import SplitConformalClassifier
from scipy.special import expit, logit
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression

import neurodx
from neurodx.classifier.answers.calibration import conformal_cutoff
from neurodx.data.cohort import Cohort
from neurodx.errors import UserError


@pytest.mark.parametrize("subjects", [11, 34, 200])
def test_the_cutoff_gives_mapies_sets(subjects):
    random = np.random.default_rng(subjects)
    y = np.arange(subjects + 400) % 3
    X = random.normal(size=(len(y), 2)) + y[:, None]
    model, own, new = LogisticRegression().fit(X[-99:], y[-99:]), slice(subjects), X[subjects:]
    theirs = SplitConformalClassifier(model, confidence_level=0.9).conformalize(X[own], y[own])
    cutoff = conformal_cutoff(model.predict_proba(X[own])[np.arange(subjects), y[own]], 0.9)
    assert np.array_equal(model.predict_proba(new) >= cutoff, theirs.predict_set(new)[1][..., 0])


def test_too_few_subjects_rule_out_no_class():
    assert conformal_cutoff(np.ones(8), 0.9) == 0


def people(seed, controls, patients, gap=1.5):
    """One row each. The true log odds of a patient are gap × x − gap² / 2, were both as common."""
    sick = np.repeat([0, 1], [controls, patients])
    x = np.random.default_rng(seed).normal(size=(len(sick), 1)) + gap * sick[:, None]
    names = [f"s{number}" for number in range(len(sick))]
    labels = dict(zip(names, np.array(["control", "pd"])[sick].tolist(), strict=True))
    return Cohort.from_rows(x + 20, names, labels, ["x"])


def answered(seeds, sizes, model=None, **settings):
    """The predictions for 2000 new people, of a classifier for each training cohort."""
    new = people(999, 1000, 1000)
    for seed in range(seeds):
        classifier = neurodx.SubjectClassifier(model or LinearDiscriminantAnalysis(), **settings)
        yield classifier.fit(people(seed, *sizes)).chain_.predict(new).tasks["multiclass"]


SICK = np.repeat([0, 1], 1000)


def test_sets_hold_a_small_class_as_often_as_a_large_one():
    found = [each.sets[np.arange(2000), SICK] for each in answered(20, (380, 20))]
    controls, patients = np.mean(found, axis=0).reshape(2, -1).mean(axis=1)
    assert controls > 0.88  # Their answer is nearly always right, and is always in the set.
    assert 0.88 < patients < 0.94


@pytest.mark.parametrize("wanted", [0.7, 0.9])
def test_a_threshold_gives_its_sensitivity_on_new_people(wanted):
    found = list(answered(30, (60, 39), sensitivity=wanted))
    assert np.mean([each.choices[1000:].mean() for each in found]) == pytest.approx(
        wanted, abs=0.03
    )
    assert all(each.sets[np.arange(2000), each.choices].all() for each in found)


def test_a_timid_model_is_made_as_sure_as_it_is_right():
    def gap(calibrate):
        timid = LogisticRegression(C=0.01)
        found = answered(5, (60, 60), timid, calibrate=calibrate)
        return np.mean([p.probabilities.max(1).mean() - np.mean(p.choices == SICK) for p in found])

    assert gap(False) < -0.15
    assert abs(gap(True)) < 0.03


@pytest.mark.parametrize("weight", [None, "balanced"])
def test_with_a_prevalence_the_probability_is_that_populations_and_no_answer_changes(weight):
    model = LogisticRegression(class_weight=weight)
    (plain,), (moved,) = (answered(1, (900, 300), model, prevalence=p) for p in (None, 0.05))
    x = people(999, 1000, 1000).values[:, 0] - 20
    truth = expit(1.5 * x - 1.5**2 / 2 + logit(0.05))
    assert np.abs(moved.probabilities[:, 1] - truth).mean() < 0.025
    assert np.array_equal(plain.choices, moved.choices)


def test_the_threshold_is_saved_and_the_reason_agrees_with_it(tmp_path):
    settings = {"sensitivity": 0.95, "prevalence": 0.1}
    classifier = neurodx.SubjectClassifier(LinearDiscriminantAnalysis(), **settings)
    classifier.fit(people(0, 40, 40)).save(tmp_path)
    loaded = neurodx.load(tmp_path)
    found = loaded.predict(people(1, 20, 20))
    assert (found["prediction"] == "pd").equals(found["p_pd"] >= loaded.card()["threshold"])
    assert (found["p_pd"][found["prediction"] == "pd"] < 0.5).any()
    assert found["reason"].str.contains("the cut of").all()
    assert loaded.card()["assumed"] == pytest.approx({"control": 0.9, "pd": 0.1})


def test_a_threshold_needs_a_positive_class():
    cohort = neurodx.read("simulated")
    with pytest.raises(UserError, match="positive="):
        neurodx.SubjectClassifier(sensitivity=0.9).fit(cohort)
    with pytest.raises(UserError, match="Did you mean 'als'"):
        neurodx.SubjectClassifier(positive="alz").fit(cohort)
