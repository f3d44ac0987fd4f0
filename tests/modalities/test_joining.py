"""Sources joined by person and by visit."""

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
