"""Sources joined by person and by visit."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import neurodx
from neurodx.data.modalities import who_has
from neurodx.errors import UserError


def sheet(subjects, seed=0, **columns):
    values = np.random.default_rng(seed).normal(size=len(subjects))
    return pd.DataFrame({"subject": subjects, f"x{seed}": values, **columns})


def combined(first, second, **settings):
    return neurodx.combine(
        {"a": neurodx.read(first, **settings), "b": neurodx.read(second, **settings)}
    )


def test_people_labels_and_covariates_come_from_any_part():
    first = sheet(["P1", "P2", "P10"], label=["PD", "control", "PD"])
    cohort = combined(first, sheet(["P10", "P3"], 1, label=["pd", "control"], age=[70, 50]))
    assert dict(zip(cohort.subjects, cohort.labels, strict=True)) == {
        **{"P1": "PD", "P2": "control", "P3": "control", "P10": "PD"}
    }
    assert cohort.covariates["age"].dropna().to_dict() == {"P3": 50, "P10": 70}
    assert who_has(cohort).to_dict("list") == {"a": [1, 1, 0, 1], "b": [0, 0, 1, 1]}
    assert "a 3, b 2. In all of them: 1" in repr(cohort) and "Without b: P1, P2" in repr(cohort)
    assert who_has(cohort.take(cohort.labels == "control")).to_numpy().tolist() == [[1, 0], [0, 1]]


@pytest.mark.parametrize(
    ("subjects", "columns", "message"),
    [
        (["P01", "P02"], {"label": ["pd", "pd"]}, "'P02' has the label control in 'a' and pd in"),
        (["P01", "P02"], {"Age": [60, 71]}, "'P02' has the age 70.* in 'a' and 71"),
        (["P01", "p-2"], {}, "'P02' in 'a' and 'p-2' in 'b' nearly match"),
        (["P01", "P02", "P2"], {}, "'P02' in 'a' and 'P2' in 'b' nearly match"),
        (["7", "8"], {}, "Nobody in 'a'"),
    ],
)
def test_parts_that_contradict_each_other_stop(subjects, columns, message):
    first = sheet(["P01", "P02"], label=["pd", "control"], age=[60, 70])
    with pytest.raises(UserError, match=message):
        combined(first, sheet(subjects, 1, **columns))


def test_visits_join_by_their_day_where_their_names_say_otherwise():
    days = ["2024-01-05", "2025-01-07", "2024-03-01"]
    first = neurodx.read(sheet(list("AAB"), date=days, sara=[5, 8, 2]), when="date", target="sara")
    second = neurodx.read(sheet(list("AB"), 1, date=days[1:]), when="date")
    cohort = neurodx.combine({"a": first, "b": second})
    assert cohort.recordings.scores.tolist() == [5, 8, 2]
    assert np.isnan(cohort.values[:, 1]).tolist() == [True, False, False]


def test_a_sheet_without_visits_goes_with_each_and_scores_of_a_visit_must_agree():
    visits = sheet(list("AAB"), visit=["1", "2", "1"], sara=[5, 8, 2])
    settings = {"recording": "visit", "target": "sara"}
    labs = neurodx.read(sheet(list("AB"), 1))
    cohort = neurodx.combine({"a": neurodx.read(visits, **settings), "b": labs})
    assert cohort.values[:, 1].tolist() == labs.values[[0, 0, 1], 0].tolist()
    with pytest.raises(UserError, match=r"'A' has, for one visit \(2\), 8.0 in 'a', 9.0 in 'b'"):
        combined(visits, sheet(list("AAB"), 1, visit=["1", "2", "1"], sara=[5, 9, 2]), **settings)


def test_each_part_is_measured_as_it_would_be_alone():
    walks = neurodx.read("simulated", kind="gait", subjects=12)
    moca = pd.DataFrame({"subject": walks.subjects[2:], "moca": np.arange(10) % 7 + 20.5})
    measures = neurodx.measure(
        neurodx.combine({"gait": walks, "sheet": neurodx.read(moca, distinct=True)})
    )
    units, alone = measures.units.groupby("modality")["measure"], neurodx.measure(walks)
    assert list(units.get_group("sheet")) == ["moca"]
    own = measures.differences.query("modality == 'gait'")
    assert own["g"].tolist() == pytest.approx(alone.differences["g"].tolist(), nan_ok=True)
    rows = measures.table.query("modality == 'sheet'")
    assert dict(rows[["subject", "moca"]].to_numpy()) == dict(moca.to_numpy())


def test_sheets_may_say_the_same_in_other_words():
    first = sheet(["1-11", "11-1"], sex=["F", "M"], age=[60, 70], visit="Baseline")
    second = sheet(["1-11", "2-1"], 1, sex="female", age=[60.4, 50], visit="baseline")
    cohort = combined(first, second, recording="visit")
    assert sorted(cohort.covariates["sex"]) == ["F", "F", "M"]
    assert list(cohort.recordings.names) == ["Baseline"] * 3


def test_people_whom_the_part_with_labels_lacks_are_left_out():
    names = [f"P{n}" for n in range(22)]
    cohort = combined(sheet(names[:20], label=["pd", "control"] * 10), sheet(names, 1))
    kept = neurodx.SubjectClassifier().target.checked(cohort)
    assert (len(kept), set(kept.left_out)) == (20, {"P20", "P21"})


def test_a_visit_without_a_date_keeps_its_place():
    first = sheet(list("AA"), visit=["V1", "V3"], date=["2024-01-05", "2026-01-07"])
    parts = {
        "a": neurodx.read(first, recording="visit", when="date"),
        "b": neurodx.read(sheet(list("A"), 1, visit="V2"), recording="visit"),
    }
    assert list(neurodx.combine(parts).recordings.names) == ["V1", "V2", "V3"]


def test_a_part_none_of_whose_visits_has_a_score_stops_a_regressor():
    names = [f"P{n}" for n in range(12)]
    scored = sheet(names, visit="V0", sara=np.arange(12.0))
    parts = {
        "a": neurodx.read(scored, recording="visit", target="sara"),
        "b": neurodx.read(sheet(names, 1, visit="0"), recording="visit"),
    }
    with pytest.raises(UserError, match=r"No visit of 'b' \(0\) is one with a score \(V0\)"):
        neurodx.SubjectRegressor().fit(neurodx.combine(parts))


def test_how_a_part_was_recorded_is_adjusted_for_only_when_named():
    names = [f"P{n}" for n in range(16)]
    first = neurodx.read(sheet(names, label=["pd", "control"] * 8, age=np.arange(16.0) + 50))
    lengths = pd.DataFrame({"length (s)": np.arange(16.0) ** 2}, names)
    second = replace(neurodx.read(sheet(names, 1)), covariates=lengths)
    cohort = neurodx.combine({"a": first, "b": second})
    assert set(neurodx.measure(cohort).differences["adjusted_for"]) == {"age"}
    named = neurodx.measure(cohort, adjust_for="length (s) (b)")
    assert set(named.differences["adjusted_for"]) == {"length (s) (b)"}


def test_a_run_leaves_the_parts_notes_to_the_report():
    cohort = combined(sheet(list("AB"), age=[50, 60]), sheet(list("AB"), 1, sex=["F", "M"]))
    brief = "\n".join(cohort.summary(brief=True))
    assert "Covariates" in repr(cohort) and "Covariates" not in brief
    assert "People in each modality" in brief and "The report has" in brief


def test_modalities_with_their_own_scores_stop_a_regressor():
    names, ratings = [f"P{n // 2}" for n in range(40)], np.arange(40) % 3
    hands = sheet(names, hand=["left", "right"] * 20, rating=ratings)
    regressor = neurodx.SubjectRegressor("few_measures", inner_folds=2)
    with pytest.raises(UserError, match=r"left, right each have their own score.*data\.recording"):
        regressor.fit(neurodx.read(hands, target="rating", modality="hand"))
    assert not regressor.fit(neurodx.read(hands, target="rating", recording="hand")).members_
    visits = pd.concat(
        [sheet(names, n, visit=list("12") * 20, rating=ratings, task=f"t{n}") for n in (0, 1)]
    )
    cohort = neurodx.read(visits, target="rating", recording="visit", modality="task")
    assert regressor.fit(cohort).members_.names == ["t0", "t1"]


def test_no_visit_gets_another_score_or_that_of_another_time():
    visits = sheet(list("AAB"), visit=["1", "2", "1"], sara=[5, None, None])
    rated = neurodx.read(visits, recording="visit", target="sara")
    intake = neurodx.read(sheet(list("AB"), 1, SARA=[5, 2]), target="SARA")
    scores = neurodx.combine({"a": rated, "b": intake}).recordings.scores
    np.testing.assert_equal(scores, [5, np.nan, 2])
    memory = neurodx.read(sheet(list("AB"), 1, moca=[28, 24]), target="moca")
    with pytest.raises(UserError, match="different scores: sara in 'a', moca in 'b'"):
        neurodx.combine({"a": rated, "b": memory})


def test_one_misnamed_visit_does_not_part_the_tests_of_other_people():
    first = sheet(list("AB"), visit="V1", date="2024-01-05")
    second = sheet(list("AB"), 1, visit=["V1", "V 1"], date=["2024-01-08", "2024-01-05"])
    cohort = combined(first, second, recording="visit", when="date")
    assert cohort.values.shape == (2, 2) and not np.isnan(cohort.values).any()


def test_a_conflict_shows_both_sides_though_one_has_no_score():
    first = sheet(list("AB"), visit="V1", date="2024-01-05", sara=[5, 2])
    second = sheet(list("AB"), 1, visit="V1", date="2024-06-05")
    settings = {"recording": "visit", "when": "date"}
    rated, other = neurodx.read(first, target="sara", **settings), neurodx.read(second, **settings)
    with pytest.raises(UserError, match="2024-01-05 in 'a', 2024-06-05 in 'b'"):
        neurodx.combine({"a": rated, "b": other})
