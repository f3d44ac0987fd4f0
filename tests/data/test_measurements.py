"""Only measurements are learned from, and none of them is lost."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml

import neurodx
from neurodx.data.gait import GaitReader
from neurodx.data.gait.columns import FEATURES
from neurodx.data.table import TableReader
from neurodx.errors import UserError

PEOPLE = 30
MEASURED = ("speed", "cadence")


def study(rows, seed=0):
    """`rows` for each person. The table also gives its random numbers, and each row's person."""
    random = np.random.default_rng(seed)
    person = np.repeat(np.arange(PEOPLE), rows)
    table = pd.DataFrame(
        {
            "subject": [f"P{n}" for n in person],
            "label": np.where(person < PEOPLE / 2, "control", "pd"),
            "speed": random.normal(1.2, 0.15, len(person)).round(2),
            "cadence": random.normal(105, 9, len(person)).round(),
        }
    )
    return table, random, person


@pytest.mark.parametrize("rows", [2, 6, np.resize([1, 1, 3], PEOPLE)])
def test_facts_about_the_person_are_covariates_under_any_name(rows):
    table, random, person = study(rows)
    facts = {
        "alter": random.integers(40, 80, PEOPLE)[person],
        "ledd": (random.integers(2, 30, PEOPLE) * 50)[person] * (person >= 15),
        "akte": 200 + 3 * person,
        "once": np.where(table.subject.duplicated(), np.nan, person * 1.5),
        "ort": np.array([*"abcde"])[person % 5],
    }
    if not np.isscalar(rows):
        del facts["once"]  # where most people have one row, it is a measurement with gaps
    cohort = TableReader().read(table.assign(**facts, surname=table.subject + "son"))
    assert (cohort.features, list(cohort.covariates)) == (MEASURED, list(facts))
    assert list(cohort.covariates.akte) == list(range(200, 290, 3))
    assert all(name in " ".join(cohort.notes) for name in (*facts, "surname"))
    kept = TableReader(keep="ledd").read(table.assign(**facts))
    assert kept.features == (*MEASURED, "ledd") and "ledd" not in kept.covariates


def test_a_slip_does_not_turn_a_fact_into_a_feature_nor_a_rare_event_into_a_fact():
    table, _, person = study(4)
    table = table.assign(height=150.0 + person, freezes=0)
    table.loc[5, ["height", "freezes"]] = 15, 1
    assert TableReader().read(table).features == (*MEASURED, "freezes")


def test_facts_about_a_visit_are_not_features():
    table, random, _ = study(8)
    visit = table.index // 4
    table = table.assign(walk=visit % 2, dose=random.integers(1, 9, 60)[visit] * 100)
    assert TableReader(recording="walk").read(table).features == MEASURED


def test_with_one_row_a_subject_facts_and_identifiers_are_not_learned_from():
    table, random, person = study(1)
    facts = {
        "Age (years)": random.integers(40, 80, PEOPLE),
        "site_id": person % 3,
        "Gender": np.resize(["f", "m"], PEOPLE),
    }
    measured = {"centre of pressure": table.speed + 1, "voltage": table.speed + 2}
    others = {
        "chart no": random.permutation(9000)[:PEOPLE],
        "nummer": random.permutation(np.r_[100:115, 300:315]),
        "visit": 1 + person % 2,
    }
    cohort = TableReader().read(table.assign(**facts, **measured, **others))
    assert (cohort.features, list(cohort.covariates)) == ((*MEASURED, *measured), list(facts))


@pytest.mark.parametrize("shuffled", [False, True])
def test_visit_numbers_and_days_since_the_first_are_not_features(shuffled):
    table, random, person = study(np.resize([2, 3, 4], PEOPLE))
    first = ~table.subject.duplicated()

    def rising(low, high):
        return pd.Series(random.integers(low, high, len(table)) * ~first).groupby(person).cumsum()

    table = table.assign(besuch=1 + rising(1, 3), tage=rising(90, 400), jahre=rising(9, 40) / 30)
    table["akte"] = 500 + random.integers(1, 4, len(table)).cumsum()
    table["stamp"] = 1.7e9 + 1e5 * random.random(len(table)).cumsum()
    cohort = TableReader().read(table.sample(frac=1, random_state=0) if shuffled else table)
    assert cohort.features == MEASURED


def test_a_repeating_form_gives_its_measurements_alone():
    table, random, person = study(7)
    form = np.resize(["", "walk", "walk", "walk", "pills", "pills", "pills"], len(table))
    export = pd.DataFrame(
        {
            "record_id": person + 1,
            "redcap_repeat_instrument": form,
            "redcap_repeat_instance": np.resize([np.nan, 1, 2, 3, 1, 2, 3], len(table)),
            "dx": np.where(form == "", person % 2, np.nan),
            "tel": np.where(form == "", 5550100 + 7 * person, np.nan),
            "speed": table.speed.where(form == "walk"),
            "walk_complete": np.where(form == "walk", random.integers(3, size=len(table)), np.nan),
            "time_to_complete": table.cadence.where(form == "pills"),
        }
    )
    cohort = TableReader(subject="record_id", label="dx").read(export)
    assert (len(cohort), cohort.features) == (PEOPLE, ("speed", "time_to_complete"))


@pytest.mark.parametrize("rows", [1, 2, 3, 12])
@pytest.mark.parametrize("seed", range(3))
def test_measurements_of_all_kinds_are_kept(rows, seed):
    table, random, person = study(rows, seed)
    size, ill = len(table), person >= 15
    visit = table.groupby("subject").cumcount()
    kinds = {
        "score": (random.normal(0, 0.7, size) + 2 * ill).round().clip(0, 4),
        "falls": random.poisson(0.7, size),
        "volume": random.normal(1.4e6, 1e5, size).round(),
        "latency": random.lognormal(6, 0.8, size).round(),
        "change": random.normal(0, 4, size).round(),
        "decline": (random.normal(40, 3, size) + visit * (1 + ill)).round(),
        "percent": (100 - random.exponential(4, size)).round().clip(0, 100),
        "oxygen": random.choice([88, 95, 96, 97, 98, 99], size),
        "fell": random.random(size) < 0.3,
    }
    assert TableReader().read(table.assign(**kinds)).features == (*MEASURED, *kinds)


def test_features_are_the_only_columns_learned_from():
    table, _, person = study(1)
    table = table.assign(
        f_a=table.speed + 1, f_b=table.speed + 2, force=1 + table.speed, age=person
    )
    table["updrs"] = ["n.d."] + [3] * (PEOPLE - 1)
    cohort = TableReader(features=["F_*", "Speed"]).read(table)
    assert (cohort.features, list(cohort.covariates)) == (("speed", "f_a", "f_b"), ["age"])
    assert "Left out: cadence, force, updrs (" in cohort.notes[-1]
    assert TableReader(features=["age", "f_?"], ignore="*b").read(table).features == ("f_a", "age")
    with pytest.raises(UserError, match=r"no column 'g\*'.*data\.features"):
        TableReader(features="g*").read(table)


def test_kept_text_is_encoded_the_same_way_for_new_people():
    table, _, person = study(2)
    table["genotype"] = np.array(["E3", "E4", "E2"])[person % 3]
    reader = TableReader(keep="genotype")
    cohort = reader.read(table)
    assert cohort.features == (*MEASURED, "genotype=E2", "genotype=E3", "genotype=E4")
    assert reader.input_columns(cohort) == {"speed": True, "cadence": True, "genotype": False}
    np.testing.assert_array_equal(reader.read_new(table, cohort.features).values, cohort.values)
    new = table[:6:2].drop(columns="genotype").assign(Genotype=["e4", "E9", ""])
    people = reader.read_new(new, cohort.features)
    np.testing.assert_array_equal(people.values[:, 2:], [[0, 0, 1], [np.nan] * 3, [np.nan] * 3])
    assert "Taken as missing in 'genotype': E9" in people.notes[0]
    with pytest.raises(UserError, match="'surname' has 30 values"):
        TableReader(keep="surname").read(table.assign(surname=table.subject))


@pytest.mark.parametrize(
    ("column", "code", "cells"),
    [
        ("speed", -999, 12),
        ("speed", 99, 1),
        ("speed", -1, 5),
        ("cadence", 9999, 2),
        ("score", 9, 4),
    ],
)
def test_a_code_stops_the_run_until_it_is_declared(column, code, cells, tmp_path):
    table, random, _ = study(3)
    table["score"] = random.integers(5, size=len(table))
    table.loc[7 : 6 + cells, column] = code
    table.to_csv(tmp_path / "a.csv", sep=";", decimal=",", index=False)
    for source in (table, tmp_path / "a.csv"):
        with pytest.raises(UserError, match=rf"{code} in column '{column}'") as error:
            TableReader().read(source)
        offered = re.search(r"data\.missing=\[.*\]", str(error.value))[0]
        assert ("speed:" in offered) == (code == 99)  # which is a real cadence
        reader = TableReader(missing=yaml.safe_load(offered.partition("=")[2]))
        cohort = reader.read(source)
        assert np.isnan(cohort.values).sum() == cells
        np.testing.assert_array_equal(
            reader.read_new(source, cohort.features).values, cohort.values
        )
    assert not np.isnan(TableReader(keep=column).read(table).values).any()


def test_marks_may_be_words_and_never_touch_names_or_labels(tmp_path):
    (tmp_path / "a.csv").write_text(
        "subject,label,f,age\n9,9,N.D.,9\n9,9,1.5,9\n2,1,9e0,60\n2,1,2,60"
    )
    cohort = TableReader(missing=[9, "n.d."]).read(tmp_path / "a.csv")
    assert (list(cohort.subjects), list(cohort.labels)) == (["2", "9"], ["1", "9"])
    np.testing.assert_array_equal(cohort.values.ravel(), [np.nan, 2, np.nan, 1.5])
    np.testing.assert_array_equal(cohort.covariates.age, [60, np.nan])


def test_a_coded_age_stops_the_run():
    table, _, person = study(2)
    with pytest.raises(UserError, match="999 in column 'age'"):
        TableReader().read(table.assign(age=np.where(person == 3, 999, 50 + person)))


def test_numbered_columns_are_a_waveform_only_if_they_behave_like_one():
    table, random, _ = study(3)

    def beside(values, names=("subject", "label")):
        return table[list(names)].join(pd.DataFrame(values).add_prefix("t"))

    noise = random.normal(size=(len(table), 36))
    curves = np.sin(np.linspace(0, 6, 36) + random.normal(size=(len(table), 1))) + noise / 5
    assert TableReader().read(beside(curves)).waveform
    for values in (noise, noise + random.normal(0, 5, 36), (5 + noise) * np.logspace(-4, 3, 36)):
        cohort = TableReader().read(beside(values))
        assert (cohort.waveform, len(cohort.features)) == (False, 36)
    assert TableReader(rows="waveform").read(beside(noise)).waveform
    named = beside(curves, table.columns)
    assert len(TableReader().read(named).features) == 38
    assert TableReader(features="t*").read(named).waveform
    with pytest.raises(UserError, match="speed, cadence is no part of the waveform"):
        TableReader(rows="waveform").read(named)


def test_namesake_columns_keep_their_values_in_any_order():
    table = study(2)[0].rename(columns={"speed": "stepTime", "cadence": "step_time"})
    cohort = TableReader().read(table)
    again = TableReader().read_new(table.iloc[:, ::-1], cohort.features)
    np.testing.assert_array_equal(again.values, cohort.values)


def test_gait_takes_covariates_and_names_what_it_leaves_out():
    walks = GaitReader(subjects=8, clean=False).simulate()
    table = pd.DataFrame(walks.values, columns=FEATURES).assign(
        subject=walks.subjects[walks.owners], label=walks.labels[walks.owners]
    )
    table = table.assign(age=60, dose=walks.owners, shoe="flat")
    cohort = GaitReader(covariates="dose").read(table)
    assert list(cohort.covariates) == ["age", "dose"]
    assert "Left out: shoe (the same in every row)." in cohort.notes
    with pytest.raises(UserError, match=r"Did you mean 'dose'"):
        GaitReader(covariates=["dose", "doze"]).read(table)


def test_a_new_persons_code_is_a_gap_but_for_a_model_of_format_1():
    blank = study(10)[0][:20]
    blank.loc[[1, 4], "speed"] = np.nan
    blank.loc[3, "cadence"] = 99
    coded = blank.fillna(-999)
    people = TableReader().read_new(coded, MEASURED)
    np.testing.assert_array_equal(people.values, blank[list(MEASURED)])
    assert list(people.repairs) == ["P0"]
    assert "In 2 rows, speed is -999" in people.repairs["P0"].sentences[0]
    old = neurodx.load(Path(__file__).parents[1] / "fixtures/format1/strides-mlp").inputs_.reader
    for reader in (old, TableReader(keep="speed")):
        assert reader.read_new(coded, MEASURED).values.min() == -999
