import numpy as np
import pytest
from scipy.stats import binomtest
from scipy.stats import t as student

from benchmarks.intervals import Setting, rates
from neurodx.classifier.scores.answers import Answers
from neurodx.evaluation.cross_validation import p_value
from neurodx.stats.intervals import Sample


def answers_of(right, groups=None, trained=False):
    right = np.atleast_2d(right)
    targets = np.arange(right.shape[1]) % 2
    sample = Sample(np.arange(len(targets)), groups, trained)
    return Answers(sample, ("a", "b"), targets, np.where(right, targets, -1), np.eye(2)[right * 1])


def interval(answers):
    return answers.sample.of_share(answers.accuracy())


@pytest.mark.parametrize("right", [0, 9, 14, 17])
def test_a_frozen_models_accuracy_has_the_clopper_pearson_interval(right):
    expected = tuple(binomtest(right, 17).proportion_ci())
    assert interval(answers_of(np.arange(17) < right))[1:] == pytest.approx(expected)


def test_repeating_the_same_answers_does_not_narrow_an_interval():
    right = np.arange(20) % 3 > 0
    assert interval(answers_of([right] * 10)) == pytest.approx(interval(answers_of(right)))


def test_relatives_who_fare_alike_count_as_their_families():
    families = np.arange(100) % 4 > 0
    together = answers_of(families.repeat(4), groups=np.arange(400) // 4)
    assert interval(together) == pytest.approx(interval(answers_of(families)), abs=0.005)


def test_a_new_site_has_students_interval_and_a_few_sites_that_of_their_people():
    shares, place = np.array([0.56, 0.6, 0.64]), np.arange(30_000)
    right = place % 100 < 100 * shares[place // 10_000]
    three = answers_of(right, groups=place // 10_000)
    _, low, high = three.sample.elsewhere().of_share(three.accuracy())
    expected = student.interval(0.95, 2, shares.mean(), shares.std(ddof=1) / 3**0.5)
    assert (low, high) == pytest.approx(expected, abs=0.012)
    assert interval(three) == interval(answers_of(right))
    assert answers_of(right, groups=place // 15_000).sample.elsewhere() is None


def test_sites_that_agree_do_not_narrow_an_interval():
    right = np.arange(60) % 5 > 0
    three = answers_of(right, groups=np.arange(60) // 20)
    assert three.sample.elsewhere().of_share(three.accuracy()).low <= interval(three).low


@pytest.mark.parametrize(("gained", "clear"), [(0, False), (2, False), (4, False), (8, True)])
def test_a_paired_difference_is_clear_when_the_sign_test_says_so(gained, clear):
    better, worse = (answers_of(np.arange(40) < n) for n in (20 + gained, 20))
    value, low, _ = better.sample.of_difference(better.accuracy(), worse.accuracy())
    assert value == pytest.approx(gained / 40)
    assert (low > 0) == clear


@pytest.mark.parametrize(
    ("setting", "cohorts"),
    [
        (Setting(40, 1, "none"), 400),
        (Setting(40, 10, "weak"), 300),
        pytest.param(Setting(200, 10, "none"), 1000, marks=pytest.mark.slow),
        pytest.param(Setting(120, 10, "weak", "families of 4"), 1000, marks=pytest.mark.slow),
        pytest.param(Setting(80, 1, "strong"), 1000, marks=pytest.mark.slow),
    ],
    ids=str,
)
def test_intervals_and_verdicts_are_wrong_no_more_often_than_they_say(setting, cohorts):
    found = rates(setting, cohorts)
    assert found.pop("width") < 1.25
    del found["score"]
    assert {name: rate for name, rate in found.items() if rate > 0.065} == {}


def test_the_p_value_counts_the_real_labels_among_the_shuffles():
    assert p_value(0.8, np.array([0.3, 0.5, 0.8, 0.9])) == 3 / 5
