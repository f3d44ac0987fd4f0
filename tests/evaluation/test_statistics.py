import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest

from neurodx.evaluation.statistics import Resampler, difference, intervals, permutation_test


def answers_of(labels, right, repeat=0):
    predictions = np.where(right, labels, "other")
    columns = {"subject": np.arange(len(labels)), "label": labels, "prediction": predictions}
    return pd.DataFrame(columns).assign(task="multiclass", method="m", repeat=repeat)


def bounds(answers, metric):
    return intervals(answers).set_index("metric").loc[metric, ["low", "high"]].tolist()


@pytest.mark.parametrize("right", [9, 14, 17])
def test_the_accuracy_interval_is_clopper_pearson(right):
    answers = answers_of(np.array(list("abc") * 6)[:17], np.arange(17) < right)
    expected = tuple(binomtest(right, 17).proportion_ci())
    assert bounds(answers, "accuracy") == pytest.approx(expected, abs=0.02)


def test_repeating_the_same_people_does_not_narrow_an_interval():
    labels, right = np.array(list("ab") * 10), np.arange(20) % 3 > 0
    tenfold = pd.concat([answers_of(labels, right, n) for n in range(10)], ignore_index=True)
    assert bounds(tenfold, "accuracy") == bounds(answers_of(labels, right), "accuracy")


@pytest.mark.parametrize("sizes", [(8, 3, 6), (16, 13, 20)])
def test_the_balanced_interval_holds_the_truth_about_95_times_in_100(sizes):
    random, recalls = np.random.default_rng(0), np.array([0.9, 0.55, 0.8])
    labels, chances = np.repeat(list("abc"), sizes), np.repeat(recalls, sizes)
    found = [
        bounds(answers_of(labels, random.random(len(labels)) < chances), "balanced_accuracy")
        for _ in range(150)
    ]
    assert np.mean([low <= recalls.mean() <= high for low, high in found]) >= 0.93


def test_the_p_value_counts_the_real_labels_among_the_shuffles():
    labels = np.array(list("ab") * 5)
    shuffled = [answers_of(labels, np.arange(10) < n, n) for n in (3, 5, 8, 9)]
    test = permutation_test(answers_of(labels, np.arange(10) < 8), pd.concat(shuffled))
    assert test["p_value"] == 3 / 5


@pytest.mark.parametrize(("gained", "clear"), [(0, False), (2, False), (4, False), (8, True)])
def test_a_paired_difference_is_clear_when_the_sign_test_says_so(gained, clear):
    labels = np.array(list("ab") * 20)
    better, worse = (answers_of(labels, np.arange(40) < n) for n in (20 + gained, 20))
    draws = [Resampler(worse).draws(each)["multiclass", "accuracy"] for each in (better, worse)]
    value, low, _ = difference(*draws)
    assert value == pytest.approx(gained / 40)
    assert (low > 0) == clear
