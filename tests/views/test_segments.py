import numpy as np
import pytest

from neurodx.data.cohort import Cohort
from neurodx.errors import UserError
from neurodx.views.segments import Windows


def cohort_of(counts):
    owners = np.repeat([f"s{n}" for n in range(len(counts))], counts)
    return Cohort.from_rows(np.arange(2.0 * len(owners)).reshape(-1, 2), owners, {}, ["a", "b"])


@pytest.mark.parametrize("seed", range(10))
def test_windows_are_slices_of_one_subject(seed):
    random = np.random.default_rng(seed)
    cohort, length, step = cohort_of(random.integers(1, 30, 5)), *random.integers(1, 9, 2).tolist()
    cut = Windows(length, step)(cohort)
    for rows, windows in zip(cohort.by_subject(), cut.by_subject(), strict=True):
        rows = np.resize(rows, (max(len(rows), length), 2))
        slices = [rows[at : at + length].T for at in range(0, len(rows) - length + 1, step)]
        np.testing.assert_array_equal(windows, slices)


def test_series_shorter_than_a_window_are_refused():
    with pytest.raises(UserError, match=r"model\.view\.length"):
        Windows(32).check(cohort_of([5, 6, 40]))
