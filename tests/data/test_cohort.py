"""Recordings carry a score, a time, a modality and covariates through all that a cohort does."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from neurodx.data import prepared
from neurodx.data.cohort import Cohort

DAYS = np.array([730, 730, 0, 0, 365, "NaT"], dtype="timedelta64[D]")


def cohort_of(**stated):
    return Cohort.from_rows(np.arange(6.0)[:, None], [*"aaaabb"], {}, ["x"], **stated)


@pytest.fixture(params=[np.timedelta64(0, "s"), np.datetime64("2024-03-05", "s")])
def visits(request):
    cohort = cohort_of(
        scores=np.array([30, 30, 20, 20, np.nan, 7]),
        when=request.param + DAYS,
        modalities=["walk", "walk", "walk", "talk", "walk", "walk"],
        target="updrs",
    )
    ages = pd.DataFrame({"age": [60.0, 60, 62, 71, np.nan]})
    return replace(cohort, recordings=cohort.recordings._replace(covariates=ages))


def test_recordings_lie_in_order_of_time_and_modalities_share_their_visits_name(visits):
    recordings = visits.recordings
    assert visits.values.ravel().tolist() == [3, 2, 0, 1, 4, 5]
    assert list(recordings.names) == ["1", "1", "2", "1", "2"]
    assert list(recordings.modalities) == ["talk", "walk", "walk", "walk", "walk"]
    np.testing.assert_array_equal(recordings.scores, [20, 20, 30, np.nan, 7])
    np.testing.assert_allclose(recordings.years, [0, 0, 730 / 365.25, 0, np.nan])
    assert visits.summary()[1] == "Score updrs: in 4 of 5 recordings, from 7 to 30."


def test_they_outlast_choosing_and_viewing(visits):
    second = visits.take(np.array([1])).recordings
    np.testing.assert_array_equal(second.scores, [np.nan, 7])
    np.testing.assert_array_equal(second.covariates["age"], [71, np.nan])
    np.testing.assert_array_equal(second.when, visits.recordings.when[3:])
    assert list(second.owners) == [0, 0]
    firsts = visits.per_recording(
        lambda each: replace(each, values=each.values[each.starts], counts=np.ones(5, dtype=int))
    )
    np.testing.assert_equal(firsts.recordings.stated, visits.recordings.stated)
    assert (list(firsts.counts), firsts.target) == ([3, 2], "updrs")
    assert list(visits.apart().take(np.array([2])).recordings.scores) == [30]


def test_they_outlast_a_prepared_file(visits, tmp_path):
    prepared.write(visits, {}, tmp_path / "visits.cohort")
    after = prepared.read(tmp_path / "visits.cohort", {}, {})
    np.testing.assert_equal(after.recordings.stated, visits.recordings.stated)
    pd.testing.assert_frame_equal(after.recordings.covariates, visits.recordings.covariates)
    assert (after.fingerprint, after.target) == (visits.fingerprint, "updrs")


def test_each_counts_in_the_fingerprint_and_gives_a_person_a_recording():
    stated = [
        {"recordings": [*"111111"]},
        {"scores": np.ones(6)},
        {"scores": np.zeros(6)},
        {"when": DAYS[[0] * 6]},
        {"modalities": [*"uuuuuu"]},
    ]
    cohorts = [cohort_of(**each) for each in stated]
    assert all(list(each.recordings.counts) == [4, 2] for each in cohorts)
    assert len({each.fingerprint for each in cohorts}) == len(cohorts)
