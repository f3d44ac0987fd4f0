from dataclasses import replace

import numpy as np

from neurodx.data.gait import GaitReader
from neurodx.views.described_windows import DescribedWindows
from neurodx.views.gait_description import GaitDescription


def test_each_row_describes_one_slice_of_one_subject():
    cohort = GaitReader().simulate().take(np.arange(2))
    seen = DescribedWindows(60, 15, GaitDescription())(cohort)
    second = cohort.take([1])
    window = replace(second, values=second.values[15:75], counts=np.array([60]))
    np.testing.assert_array_equal(seen.by_subject()[1][1], GaitDescription()(window).values[0])
    assert seen.counts.tolist() == [(count - 60) // 15 + 1 for count in cohort.counts]


def test_a_short_walk_is_described_as_it_is():
    cohort = GaitReader().simulate().take([0])
    short = replace(cohort, values=cohort.values[:25], counts=np.array([25]))
    seen = DescribedWindows(60, 15, GaitDescription())(short)
    np.testing.assert_allclose(seen.values, GaitDescription()(short).values)
