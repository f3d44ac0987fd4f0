from dataclasses import replace
from math import log
from statistics import fmean, median

import numpy as np
import pytest

from neurodx.data.cohort import Cohort
from neurodx.data.gait.columns import FEATURES, from_phases
from neurodx.errors import UserError
from neurodx.persistence.legacy.gait_windows import GaitWindows
from neurodx.views.segments import Rows


def walks(*counts, seed=0):
    random, total = np.random.default_rng(seed), sum(counts)
    stride, swing = random.uniform(1, 1.3, (total, 2)), random.uniform(0.3, 0.45, (total, 2))
    owners = np.repeat([f"s{n}" for n in range(len(counts))], counts)
    return Cohort.from_rows(from_phases(stride, swing), owners, {}, FEATURES)


@pytest.mark.parametrize("seed", range(5))
def test_channels_agree_with_a_plain_loop(seed):
    cohort = walks(15, seed=seed)
    seen = GaitWindows(15)(cohort)
    channels = dict(zip(seen.features, seen.values[0], strict=True))
    feet = [cohort.values[:, FEATURES.index(f"{side} swing")] for side in ("left", "right")]
    ratios = [log(left / right) for left, right in zip(*feet, strict=True)]
    for at in range(15):
        change = fmean(abs(foot[at] - foot[abs(at - 1)]) / median(foot) for foot in feet)
        deviation = fmean(abs(foot[at] / median(foot) - 1) for foot in feet)
        expected = {
            "log swing time": log(fmean(foot[at] for foot in feet)),
            "log change in swing time": log(change + 0.005),
            "log deviation of swing time": log(deviation + 0.005),
            "swing asymmetry": ratios[at] if median(ratios) > 0 else -ratios[at],
        }
        assert {name: channels[name][at] for name in expected} == pytest.approx(expected)


@pytest.mark.parametrize("tied", [False, True])
def test_the_side_does_not_matter(tied):
    cohort = walks(40, 50)
    if tied:  # A coarse clock makes the median difference between the feet exactly zero.
        cohort.values[::2, FEATURES.index("left swing")] = cohort.values[::2, 3]
    mirrored = replace(cohort, values=cohort.values[:, [1, 0, 3, 2, 5, 4, 7, 6, 9, 8, 10, 11]])
    seen = GaitWindows(10, 5)(cohort).values
    np.testing.assert_allclose(GaitWindows(10, 5)(mirrored).values, seen, atol=1e-12)
    assert seen[:, -1].any(axis=1).all()


def test_a_subject_looks_the_same_alone_and_without_the_clock():
    cohort, view = walks(40, 1, 25), GaitWindows(10, 5)
    clock = np.arange(len(cohort.values))
    timed = replace(
        cohort,
        values=np.column_stack([clock, cohort.values]),
        features=("elapsed time", *FEATURES),
        units=("s", *cohort.units),
    )
    for number, windows in enumerate(view(timed).by_subject()):
        np.testing.assert_array_equal(windows, view(cohort.take([number])).values)


def test_a_longer_walk_of_the_same_kind_gives_only_more_windows():
    once, view = walks(20), GaitWindows(10, 5)
    thrice = replace(once, values=np.tile(once.values, (3, 1)), counts=3 * once.counts)
    np.testing.assert_allclose(view(thrice).values[:3], view(once).values)


@pytest.mark.filterwarnings("error")
def test_one_foot_covers_for_the_other_and_an_impossible_value_is_a_gap():
    cohort = walks(12)
    cohort.values[3, FEATURES.index("left stride")] = np.nan
    cohort.values[7, FEATURES.index("double support share")] = 0
    seen = GaitWindows(12)(cohort)
    assert seen.values[0, 0, 3] == pytest.approx(log(cohort.values[3, 1]))
    gaps = [
        (seen.features[channel], at) for channel, at in np.argwhere(~np.isfinite(seen.values[0]))
    ]
    assert gaps == [("log double support share", 7)]
    assert not np.isinf(seen.values).any()


def test_a_missing_column_is_named():
    with pytest.raises(UserError, match=r"left stride.*data\.ignore"):
        GaitWindows()(Rows(FEATURES[1:])(walks(40)))
