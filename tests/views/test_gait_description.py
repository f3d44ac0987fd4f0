from dataclasses import replace

import numpy as np
import pytest

from neurodx.data.cohort import Cohort
from neurodx.data.gait import GaitReader
from neurodx.data.gait.columns import FEATURES, from_phases
from neurodx.errors import UserError
from neurodx.views.gait_description import GaitDescription

pytestmark = pytest.mark.filterwarnings("error")


def walks(*strides):
    """The left swing is 40% of the stride, and the right 36%."""
    rows = [from_phases(np.outer(each, [1, 1]), np.outer(each, [0.4, 0.36])) for each in strides]
    owners = np.repeat([f"s{n}" for n in range(len(rows))], [len(each) for each in rows])
    view = GaitDescription()(Cohort.from_rows(np.vstack(rows), owners, {}, FEATURES))
    return dict(zip(view.features, view.values.T, strict=True))


def test_a_known_walk():
    found = walks(np.tile([0.95, 1.05], 50))
    assert found["stride time"] == pytest.approx(1)
    assert found["stance time"] == pytest.approx(0.62)
    assert found["double support share"] == pytest.approx(24)
    assert found["stride-to-stride change in stride time"] == pytest.approx(10)
    assert found["swing asymmetry"] == pytest.approx(100 * np.log(0.4 / 0.36))
    assert walks(1.001 ** np.arange(100))["slowing over 40 strides"] == pytest.approx(4, abs=0.01)


def test_dfa_tells_noise_from_a_random_walk():
    noise = np.random.default_rng(0).normal(0, 1e-3, 5000)
    found = walks(1 + noise, 1 + noise.cumsum())["DFA exponent of stride time"]
    np.testing.assert_allclose(found, [0.5, 1.5], atol=0.1)


def test_no_measure_tells_the_length_of_the_walk():
    rng = np.random.default_rng(0)
    found = walks(*(rng.lognormal(0, 0.04, size) for size in [120] * 150 + [320] * 150))
    for name, values in found.items():
        assert abs(values[:150].mean() - values[150:].mean()) <= 0.4 * values.std() + 1e-9, name


def test_short_and_empty_walks_leave_gaps():
    found = walks(np.ones(1), np.full(60, np.nan), np.ones(60))
    np.testing.assert_array_equal(found["stride time"], [1, np.nan, 1])
    np.testing.assert_array_equal(found["spread of stride time"], [np.nan, np.nan, 0])


def test_it_ignores_the_clock_and_the_company():
    cohort = GaitReader(elapsed_time=True).simulate()
    view = GaitDescription()(cohort)
    assert np.isfinite(view.values).all()
    np.testing.assert_array_equal(view.values, GaitDescription()(GaitReader().simulate()).values)
    np.testing.assert_array_equal(view.values[7], GaitDescription()(cohort.take([7])).values[0])


def test_a_missing_column_is_named():
    cohort = GaitReader().simulate()
    with pytest.raises(UserError, match="needs left stride"):
        GaitDescription()(replace(cohort, features=("other", *cohort.features[1:])))


def test_a_foot_copied_from_the_other_shows_no_symmetry():
    strides = np.outer(np.tile([0.95, 1.05], 50), [1, 1])
    rows = np.vstack([from_phases(strides, strides * [0.4, right]) for right in (0.4, 0.36)])
    cohort = Cohort.from_rows(rows, np.repeat(["a", "b"], 100), {}, FEATURES)
    seen = GaitDescription()(cohort)
    assert np.isnan(seen.values[:, seen.features.index("swing asymmetry")]).tolist() == [
        True,
        False,
    ]
