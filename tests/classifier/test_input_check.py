from dataclasses import replace

import numpy as np
import pytest
from sklearn.datasets import load_breast_cancer, load_wine

from neurodx.data.cohort import Cohort
from neurodx.data.gait import GaitReader
from neurodx.data.sca2 import Sca2Reader
from neurodx.data.table import TableReader
from neurodx.estimators.checks.input_check import InputCheck
from neurodx.estimators.checks.profile import Profile


def cohort_of(values, labels):
    owners = np.repeat([f"s{n}" for n in range(len(labels))], len(values) // len(labels))
    named = {f"s{n}": str(label) for n, label in enumerate(labels)}
    return Cohort.from_rows(values, owners, named, [f"f{n}" for n in range(values.shape[1])])


def around(cohort):
    return InputCheck.around(Profile.of(cohort))


def objections(guard, cohort):
    return guard.objections(Profile.of(cohort))


def splits(cohort, count):
    for seed in range(count):
        tested = np.random.default_rng(seed).permutation(len(cohort)) < len(cohort) // 5
        yield around(cohort.take(~tested)), cohort.take(tested)


def refused(guard, cohort, factor=1, column=slice(None)):
    values = cohort.values.copy()
    values[:, column] *= factor
    return np.mean([bool(why) for why in objections(guard, replace(cohort, values=values))])


@pytest.fixture(scope="module")
def walks():
    return next(splits(GaitReader().simulate(), 1))


@pytest.mark.parametrize("factor", [1000, 100, 0.01, 0.001, 0, -1, np.nan])
def test_each_channel_is_guarded(walks, factor):
    guard, tested = walks
    assert refused(guard, tested) == 0
    assert refused(guard, tested, factor) == 1
    assert refused(guard, tested, factor, 3) == 1


def test_objections_name_their_cause(walks):
    guard, tested = walks
    one = tested.take([0])
    values = one.values.copy()
    values[:, 0] *= 1000
    values[:, 1] = values[0, 1] + 1e-7 * values[:, 1]
    values[10:, 2] = np.nan
    assert objections(guard, replace(one, values=values)) == [
        "Most values of left swing are missing. "
        "The values of right stride are flat: check the sensor. "
        "The values of left stride are far larger than in the training data: check the units."
    ]
    short = replace(one, values=one.values[:4], counts=np.array([4]))
    assert objections(guard, short)[0].startswith("Too few strides: 4, where the model needs")


def test_waveforms_are_guarded():
    guard, tested = next(splits(Sca2Reader(subjects=25).simulate(), 1))
    assert refused(guard, tested) == 0
    assert refused(guard, tested, 30) == refused(guard, tested, 0.01) == 1
    assert refused(guard, tested, 1000, 7) == 1
    flat = replace(tested, values=np.repeat(tested.values[:, :1], 192, axis=1))
    assert all("the recording are flat" in why for why in objections(guard, flat))


@pytest.mark.parametrize("load", [load_wine, load_breast_cancer])
def test_subjects_of_one_row_are_guarded(load):
    values, labels = load(return_X_y=True)
    pairs = list(splits(cohort_of(values[::3], labels[::3]), 5))
    assert np.mean([refused(*pair) for pair in pairs]) <= 0.05
    assert np.mean([refused(*pair, 1000, n) for n, pair in enumerate(pairs)]) >= 0.95
    assert min(refused(*pair, factor) for pair in pairs for factor in (0.01, 100, np.nan)) == 1


def test_one_broken_training_subject_does_not_switch_it_off():
    values = np.random.default_rng(0).normal(10, 1, size=(20 * 50, 3))
    sound = cohort_of(values, [0, 1] * 10)
    values[:50, 0] *= 1000
    values[50:100, 1] = 10
    guard = around(cohort_of(values, [0, 1] * 10))
    assert refused(guard, sound) == 0
    assert refused(guard, sound, 1000, 0) == refused(guard, sound, 0, 1) == 1


def test_what_is_normal_in_the_cohort_is_let_through():
    """An age on every row, a rare event, and a small class at twenty times the level."""
    random, labels = np.random.default_rng(0), np.array([0] * 54 + [1] * 6)
    age = np.repeat(random.uniform(20, 80, 60), 20)
    level = random.lognormal(0, 0.3, 1200) * np.repeat(1 + 19 * labels, 20)
    cohort = cohort_of(np.column_stack([age, random.random(1200) < 0.05, level]), labels)
    assert max(refused(*pair) for pair in splits(cohort, 5)) == 0


@pytest.mark.parametrize("cleaned", [True, False])
def test_real_people_get_an_answer(public_data, as_rows, cleaned):
    cohort = GaitReader(clean=cleaned).read(public_data / "gaitndd")
    if not cleaned:
        cohort = TableReader().read(as_rows(cohort).assign(label=cohort.labels[cohort.owners]))
    pairs = list(splits(cohort, 24))
    assert np.mean([refused(*pair) for pair in pairs]) <= 0.05
    for factor in (1000, 0.01):
        assert np.mean([refused(*pair, factor, n % 12) for n, pair in enumerate(pairs)]) >= 0.99
