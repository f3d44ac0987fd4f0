"""A broken measurement gives no confident answer, and an unusual batch is pointed out."""

import warnings
from functools import cache

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

import neurodx
from neurodx.estimators.checks.profile import Profile


def table(seed, people, rows):
    """Only the stride tells the classes apart."""
    owners = np.repeat(np.arange(people), rows)
    values = np.random.default_rng(seed).normal(10, 1, (len(owners), 3))
    values[:, 0] -= 4 * (owners % 2)
    who = {"subject": [f"s{n}" for n in owners], "label": np.array(["control", "pd"])[owners % 2]}
    return pd.DataFrame(values, columns=["stride", "swing", "stance"]).assign(**who)


@cache
def trained(rows):
    method = neurodx.SubjectClassifier(LogisticRegression())
    cohort = neurodx.read(table(0, 80, rows))
    return neurodx.cross_validate(method, cohort, repeats=1, processes=1).classifier


def predicted(rows, **changes):
    with warnings.catch_warnings(action="ignore"):
        return trained(rows).predict(table(1, 20, rows).assign(**changes))


@pytest.mark.parametrize("rows", [1, 8])
def test_sound_people_get_a_confident_answer(rows):
    assert predicted(rows)["confidence"].isin(["high", "moderate"]).mean() >= 0.8


@pytest.mark.parametrize("rows", [1, 8])
@pytest.mark.parametrize("value", [np.nan, 0])
def test_without_the_telling_measure_there_is_no_answer(rows, value):
    found = predicted(rows, stride=value)
    assert (found["prediction"] == "undecided").all()
    assert found["reason"].str.contains("stride").all()


def test_without_another_measure_there_is_an_answer_that_says_so():
    found = predicted(1, stance=np.nan)
    assert (found["prediction"] == found["label"]).mean() >= 0.85
    assert found["reason"].str.contains("Missing: stance.").all()


def test_a_measure_in_inches_is_named_and_not_trusted():
    found = predicted(8, stride=lambda rows: rows["stride"] / 2.54)
    assert (found["confidence"] == "low").all()
    assert found["reason"].str.contains("stride lies far outside").all()


def test_inches_that_pass_for_illness_in_one_person_show_in_the_batch():
    random = np.random.default_rng(0)
    rows = table(0, 80, 8)
    rows["stride"] += np.repeat(random.normal(0, 1.2, 80), 8)  # now patients reach down to 3
    model = neurodx.SubjectClassifier(LogisticRegression()).fit(neurodx.read(rows))
    healthy = table(1, 40, 8).query("label == 'control'")
    assert "low" not in set(model.predict(healthy)["confidence"])
    with pytest.warns(match="unlike the training cohort"):
        found = model.predict(healthy.assign(stride=healthy["stride"] / 2.54))
    assert (found["confidence"] == "low").all()
    assert found["reason"].str.contains("unlike the training cohort in stride").any()


def test_a_held_out_person_passes_the_same_check_and_stays_in_the_denominator():
    rows = table(0, 20, 8)
    rows.loc[rows["subject"] == "s0", "stride"] *= 1000
    rows.loc[rows["subject"] == "s1", ["stride", "swing", "stance"]] = np.nan
    method = neurodx.SubjectClassifier("psmerge", decision="vote")
    results = neurodx.cross_validate(method, neurodx.read(rows), repeats=1, processes=1)
    undecided = results.subjects.query("prediction == 'undecided'")
    assert undecided["subject"].tolist() == ["s0", "s1"]
    assert undecided["p_pd"].isna().all()
    assert results.summary["headline"]["accuracy"] == pytest.approx(0.9)


def test_a_batch_is_called_unlike_only_if_it_is():
    model = trained(8)
    batches = [neurodx.read(table(seed, 24, 8)) for seed in range(2, 22)]
    patients = [batch.take(batch.labels == "pd") for batch in batches]
    assert (
        sum(model.shifts(Profile.of(each))["shifted"].any() for each in [*batches, *patients]) <= 1
    )
    with pytest.warns(UserWarning, match=r"unlike the training cohort: swing is \d.\d SD higher"):
        model.predict(table(1, 24, 8).assign(swing=lambda rows: rows["swing"] + 0.8))
