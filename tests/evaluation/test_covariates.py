from dataclasses import replace

import numpy as np
import pandas as pd

from neurodx.data.cohort import Cohort
from neurodx.evaluation.tables.covariates import candidates
from neurodx.evaluation.tables.participants import participants

NAMES = [f"P{n}" for n in range(12)]


def cohort_of(visits=1, **details):
    values = np.random.default_rng(0).normal(size=(12 * visits, 3))
    labels = dict(zip(NAMES, ["control", "pd"] * 6, strict=True))
    recordings = np.tile(np.arange(visits).astype(str), 12) if visits > 1 else None
    return Cohort.from_rows(values, np.repeat(NAMES, visits), labels, "abc", recordings, **details)


def test_what_is_the_same_for_all_is_no_candidate():
    assert candidates(cohort_of(covariates=pd.DataFrame({"site": "A"}, NAMES))) == {}


def test_numbers_and_dates_are_amounts_however_they_are_typed():
    days = pd.date_range("2020-01-01", periods=12, freq="7D")
    columns = {
        "age": [*map(str, range(60, 71)), "90 or older"],
        "seen": days,
        "typed": days.astype(str),
        "dated": days.date,
        "since": days - days[0],
        "clinic": pd.Categorical([*"ABCDEFGHIJK", None]),
        "smokes": [True, False] * 6,
    }
    cohort = cohort_of(covariates=pd.DataFrame(columns, NAMES))
    found = candidates(cohort)
    assert list(found["age"]) == [*range(60, 71), 90]
    for name in "seen", "typed", "dated", "since":
        assert list(found[name]) == list(range(0, 84, 7))
    assert list(found["clinic"]) == [*"ABCDEFGHIJK", None]
    assert found["smokes"].dtype == object
    assert "2020-01-01 to 2020-01-22" in set(participants(cohort)["level"])


def test_each_recording_counts_and_so_do_sites_and_gaps():
    cohort = cohort_of(2, groups=dict(zip(NAMES, "AAAAAABBBBBB", strict=True)))
    own = pd.DataFrame({"rate": np.arange(24) * 10.0, "unit": ["g"] * 21 + ["m/s²"] * 3})
    cohort = replace(cohort, recordings=cohort.recordings._replace(covariates=own))
    cohort.values[:4, 1] = np.nan
    found = candidates(cohort)
    assert list(found) == ["rate", "unit", "site", "pattern of gaps"]
    assert list(found["rate"]) == list(range(5, 240, 20))
    assert list(found["unit"][-3:]) == ["g", "g and m/s²", "m/s²"]
    assert len(set(found["pattern of gaps"][:2])) == len(set(found["pattern of gaps"][2:])) == 1
