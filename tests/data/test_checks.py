import shlex
from dataclasses import replace

import numpy as np
import pytest

from neurodx.data.checks import check
from neurodx.data.cohort import Cohort
from neurodx.errors import UserError


@pytest.fixture
def cohort():
    values = np.random.default_rng(0).normal(size=(12, 2))
    labels = dict(zip("abcd", ["x", "x", "x", "y"], strict=True))
    return Cohort.from_rows(values, np.repeat([*"abcd"], 3), labels, ["u", "v"], segment="stride")


def test_one_class(cohort):
    with pytest.raises(UserError, match="one class only, 'x'"):
        check(cohort.take(np.arange(3)))


@pytest.mark.parametrize(("label", "cause"), [("Undecided", "unclear cases"), ("a|b", "parts")])
def test_a_label_that_would_pass_for_an_answer(cohort, label, cause):
    cohort.labels[3] = label
    with pytest.raises(UserError, match=f"Subject 'd'.*{cause}"):
        check(cohort)


def test_names_of_one_class_that_differ_only_in_case(cohort):
    cohort.subjects[3] = "A"
    check(cohort)
    cohort.subjects[1] = "A"
    with pytest.raises(UserError, match="'a' and 'A' differ only in case"):
        check(cohort)


def test_a_shared_recording_stops_and_shared_rows_do_not(cohort):
    cohort.values[0, 0] = np.nan
    cohort.values[9:11] = cohort.values[[2, 0]]
    cohort.values[3:9] = 1  # two subjects with one and the same row
    check(cohort)
    cohort.values[11] = cohort.values[1]
    with pytest.raises(UserError, match="'a' and 'd' have the same recording"):
        check(cohort)


def test_recordings_that_differ_in_sign_or_column_are_not_the_same(cohort):
    cohort.values[3:6] = -cohort.values[:3]
    cohort.values[6:9] = cohort.values[:3, ::-1]
    check(cohort)
    cohort.values[9:] = cohort.values[3:6]
    with pytest.raises(UserError, match="'b' and 'd'"):
        check(cohort)


def test_the_label_in_disguise_stops_and_a_strong_predictor_does_not(cohort):
    cohort.values[:, 1] = 5
    check(cohort)
    cohort.values[9:, 1] = [100, np.nan, 101]
    check(cohort)
    cohort.values[11, 1] = 100
    with pytest.raises(
        UserError, match=r"'v' has exactly one value per class.*data.ignore=\[\"v\"\]"
    ):
        check(cohort)


def test_the_remedy_for_a_label_in_disguise_can_be_pasted_into_a_shell(cohort):
    cohort.values[:, 1] = np.where(cohort.labels == cohort.labels[0], 0, 50)[cohort.owners]
    with pytest.raises(UserError, match="one value per class") as stop:
        check(replace(cohort, features=("u", "dose (mg, daily)")))
    typed = str(stop.value).partition("Drop it with ")[2].removesuffix(".")
    assert shlex.split(typed) == ['data.ignore=["dose (mg, daily)"]']


def test_summary(cohort):
    assert replace(cohort, simulated=True, name="gait", notes=("A note.",)).summary() == [
        "SIMULATED cohort gait: 4 subjects, 12 strides",
        "  x: 3 subjects, 9 strides",
        "  y: 1 subject, 3 strides",
        "2 features: u, v",
        "A note.",
    ]
    assert "SIMULATED" not in cohort.summary()[0]
