"""Folders of simulated force recordings as a gait cohort, and the two public databases."""

import shutil

import numpy as np
import pandas as pd
import pytest

import neurodx
from neurodx.commands.build import reader_of
from neurodx.commands.config import load
from neurodx.data.gait.columns import FEATURES
from neurodx.data.gait.forces import ForceReader
from neurodx.data.gait.simulated import simulate_forces
from neurodx.errors import UserError


@pytest.fixture(scope="module")
def forces():
    table, _ = simulate_forces(8, seed=0)
    return table[table["time"] < 20].round(2)


@pytest.fixture
def walk(forces):
    return forces[forces["subject"] == forces["subject"][0]][["time", "left", "right"]]


def strides_of(table, **settings):
    return ForceReader(**settings).read_new(table, FEATURES)


def shipped(*overrides):
    return reader_of(load("train", ["+experiment=gait_best", *overrides]))


def test_the_cohort_holds_each_walks_strides(walk):
    cohort = strides_of(walk, clean=False)
    found = neurodx.find_strides(walk["left"], walk["right"], 100)
    np.testing.assert_allclose(cohort.values, found[list(FEATURES)], atol=1e-3)
    assert (cohort.segment, cohort.units[0], cohort.rate) == ("stride", "s", None)


@pytest.mark.parametrize(
    ("change", "settings"),
    [
        (
            lambda w: w.set_axis(["Time (ms)", "Left Force (N)", "R_force"], axis=1) * [1e3, 1, 1],
            {},
        ),
        (
            lambda w: w.assign(left_heel=0, right_heel=0).rename(
                columns={"left": "total left", "right": "total right"}
            ),
            {},
        ),
        (lambda w: w.drop(columns="time"), {"rate": 100}),
        (lambda w: w.assign(toe=w["left"] / 3, left=w["left"] * 2 / 3), {"left": ["left", "toe"]}),
        (lambda w: w.assign(left=w["left"] * 1e-3 + 2), {}),
    ],
)
def test_names_units_and_sensors_change_nothing(walk, change, settings):
    changed = strides_of(change(walk), **settings)
    np.testing.assert_allclose(changed.values, strides_of(walk).values, atol=1e-3)


@pytest.mark.parametrize(
    ("change", "told"),
    [
        (lambda w: w.drop(columns="time"), r"data\.rate"),
        (lambda w: w.assign(patient=np.where(w["time"] < 9, "A", "B")), "several people"),
        (lambda w: w.set_axis(["time", "a", "b"], axis=1), r"Set data\.left"),
        (lambda w: w.rename(columns={"left": "left toe"}).assign(left_heel=1), r"Set data\.left"),
    ],
)
def test_what_is_unclear_is_asked(walk, change, told):
    with pytest.raises(UserError, match=told):
        strides_of(change(walk))


def test_rows_that_the_device_lost_shorten_no_stride(walk):
    whole = strides_of(walk, clean=False).values[:, 0]
    cut = strides_of(walk[~walk["time"].between(8, 8.4)], clean=False).values[:, 0]
    assert len(whole) - 3 <= len(cut) < len(whole)
    assert np.abs(cut[:, None] - whole).min(axis=1).max() < 0.002


def test_the_other_foot_stands_in_for_a_dead_sensor_and_that_is_said(walk):
    cohort = strides_of(walk.assign(left=0))
    np.testing.assert_array_equal(cohort.values[:, 0], cohort.values[:, 1])
    assert np.isfinite(cohort.values).all()
    assert "left foot's sensor was faulty" in cohort.repairs["subject"].sentences[0]


def test_names_give_the_class_and_nobody_is_dropped(tmp_path, forces):
    names = ["control1", "control2", "park1", "park2", "hunt1"]
    for name, (_, walk) in zip(names, forces.groupby("subject"), strict=False):
        walk = walk.assign(left=1, right=1) if name == "park2" else walk
        walk[["time", "left", "right"]].to_csv(tmp_path / f"{name}.csv", index=False)
    cohort = ForceReader().read(tmp_path)
    assert (len(cohort), cohort.classes) == (5, ("control", "hd", "pd"))
    assert np.isnan(cohort.by_subject()[-1]).all()
    assert "No stride was found in a walk of park2.csv." in cohort.notes


def test_a_folder_in_the_form_of_gaitpdb(tmp_path, forces):
    people = ["GaCo01", "GaPt01", "JuCo01", "JuPt02"]
    names = [f"{person}_{walk}" for person in people for walk in ("01", "10")]
    for name, (_, walk) in zip(names, forces.groupby("subject"), strict=True):
        feet = walk[["left", "right"]].to_numpy() * (name != "GaCo01_10")
        sensors = [feet.repeat(8, axis=1) / 8] * name.startswith("Ga")
        suffix = ".txt" if sensors else ".txt.gz"
        rows = np.column_stack([walk["time"], *sensors, feet])
        np.savetxt(tmp_path / f"{name}{suffix}", rows, "%.2f", "\t")
    shutil.copy(tmp_path / "GaPt01_01.txt", tmp_path / "GaPt01_02.txt")
    facts = {"ID": people, "Study": ["Ga", "Ga", "Ju", "Ju"], "Gender": 1, "Age": [60, 61, 62, 63]}
    pd.DataFrame(facts).to_csv(tmp_path / "demographics.txt", sep="\t", index=False)
    (tmp_path / "format.txt").write_text("Each line has 19 columns.")
    cohort = shipped("data=gaitpdb", "data.group=Study").read(tmp_path)
    assert (list(cohort.subjects), list(cohort.groups)) == (people, facts["Study"])
    assert list(cohort.labels) == ["control", "pd"] * 2
    assert list(cohort.recordings.names) == ["01", *["01", "10"] * 3]
    assert list(cohort.covariates["Age"]) == facts["Age"]
    assert "same person: GaPt01_02.txt." in str(cohort.notes)


@pytest.mark.slow
def test_a_saved_model_diagnoses_from_forces(finished, tmp_path):
    folder = finished(
        "gait_best",
        "data=gait_forces",
        "data.subjects=16",
        "scheme=multiclass",
        "baselines.psmerge=null",
    )
    forces, _ = simulate_forces(8, seed=1)
    walk = forces[forces["subject"] == forces["subject"][0]][["time", "left", "right"]]
    walk.to_csv(tmp_path / "new.txt", sep="\t", header=False, index=False)
    walk.assign(left=0, right=0).to_csv(tmp_path / "still.csv", index=False)
    answers = neurodx.predict(folder / "model", tmp_path).set_index("subject")["prediction"]
    assert answers["new"] in ("control", "als", "hd", "pd")
    assert answers["still"] == "undecided"


@pytest.mark.slow
def test_gaitndds_raw_records_give_its_people(public_data):
    raw, published = (
        shipped(f"data={kind}").read(public_data / "gaitndd") for kind in ("gait_forces", "gait")
    )
    assert dict(zip(raw.subjects, raw.labels, strict=True)) == dict(
        zip(published.subjects, published.labels, strict=True)
    )
    pd.testing.assert_frame_equal(raw.covariates[list(published.covariates)], published.covariates)
    medians = [[np.median(rows[:, 0]) for rows in each.by_subject()] for each in (raw, published)]
    np.testing.assert_allclose(*medians, atol=0.03)


def test_gaitpdbs_whole_files_give_the_strides_of_their_last_columns(public_data):
    reader, data = shipped("data=gaitpdb"), public_data / "gaitpdb"
    whole = reader.read_new(data / "whole/JuPt03_01.txt", FEATURES)
    short = reader.read_new(data / "walks/JuPt03_01.txt.gz", FEATURES)
    assert list(whole.subjects) == ["JuPt03"]
    np.testing.assert_array_equal(whole.values, short.values)
