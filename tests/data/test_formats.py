"""Formats of clinics and statistics programs. Each gives what the same table gives as CSV."""

import gzip
import json
import sys

import edfio
import numpy as np
import pandas as pd
import pyreadstat
import pytest
import wfdb

from neurodx.data.table import TableReader
from neurodx.errors import UserError

PEOPLE = {f"F{number:02}": ("control", "pd")[number % 2] for number in range(12)}


@pytest.fixture
def walks():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(list(PEOPLE.items()) * 3, columns=["subject", "label"])
    table[["stride", "swing"]] = rng.normal([1.1, 0.4], 0.05, (36, 2)).round(3)
    return table.sort_values("subject", kind="stable", ignore_index=True)


def read(source, **settings):
    return TableReader(**settings).read(source)


def assert_same(cohort, table):
    expected = read(table)
    assert (cohort.fingerprint, cohort.features) == (expected.fingerprint, expected.features)


def each_person(folder, suffix):
    """A path in its class's folder, and 2 channels of noise."""
    rng = np.random.default_rng(0)
    for subject, label in PEOPLE.items():
        (folder / label).mkdir(parents=True, exist_ok=True)
        yield folder / label / f"{subject}{suffix}", rng.normal(0, 20, (200, 2)).round(2)


@pytest.mark.parametrize("name", ["walks.csv.gz", "walks.dta", "walks.sav", "walks.zsav"])
def test_a_table_in_another_format(tmp_path, walks, name):
    path = tmp_path / name
    if name.endswith("sav"):
        pyreadstat.write_sav(walks, path, compress=name.endswith("zsav"))
    elif name.endswith("dta"):
        walks.to_stata(path, write_index=False)
    else:
        walks.to_csv(path, index=False)
    assert_same(read(path), walks)
    assert_same(read(tmp_path), walks)


@pytest.mark.parametrize("suffix", [".sav", ".dta"])
def test_a_diagnosis_gets_its_value_label_and_a_score_stays_a_number(tmp_path, walks, suffix):
    walks["tremor"] = np.random.default_rng(1).integers(0, 3, len(walks))
    coded = walks.assign(label=walks["label"].map({"control": 1, "pd": 2}))
    words = {"label": {1: "control", 2: "pd"}, "tremor": {0: "none", 1: "mild", 2: "severe"}}
    write = pyreadstat.write_sav if suffix == ".sav" else pyreadstat.write_dta
    write(coded, path := tmp_path / f"walks{suffix}", variable_value_labels=words)
    assert_same(read(path), walks)


def test_gzip_is_no_part_of_a_persons_name(tmp_path):
    for path, values in each_person(tmp_path, ".csv.gz"):
        pd.DataFrame(values, columns=["a", "b"]).to_csv(path, index=False)
    assert list(read(tmp_path).subjects) == list(PEOPLE)


@pytest.mark.parametrize(
    "header",
    [
        "sensor,left,right,left,right\naxis,acc,acc,gyr,gyr",
        "Session 3\n,left,right,left,right\ntime,acc,acc,gyr,gyr",
        "sensor,left,right,left,right\naxis,acc,acc,gyr,gyr\nsample,,,,",
        ",acc,,gyr,\nsample,left,right,left,right",
    ],
)
def test_two_header_rows(tmp_path, header):
    for path, values in each_person(tmp_path, ".csv"):
        rows = pd.DataFrame(values.reshape(-1, 4)[:10]).to_csv(header=False)
        path.write_text(f"{header}\n{rows}")
    cohort = read(tmp_path)
    assert (len(cohort), len(cohort.values)) == (12, 120)
    names = [set(name.split()) for name in cohort.features]
    assert names == [{side, kind} for kind in ("acc", "gyr") for side in ("left", "right")]


def test_columns_name_a_file_without_a_header(tmp_path, walks):
    walks.to_csv(path := tmp_path / "walks.txt", index=False, header=False)
    with pytest.raises(UserError, match=r"name all 4 with data\.columns"):
        read(path)
    with pytest.raises(UserError, match=r"4 columns with no header, and data\.columns names 3"):
        read(path, columns=list(walks)[:3])
    cohort = read(path, columns=[list(walks), ["subject", "stride", "swing"]])
    assert_same(cohort, walks)
    for header in (True, False):
        walks.drop(columns="label").to_csv(path, index=False, header=header)
        new = cohort.reader.read_new(path, cohort.features)
        np.testing.assert_array_equal(new.values, cohort.values)


def write_edf(path, values, rate=50, unit="uV"):
    whole, signal = (
        (edfio.Bdf, edfio.BdfSignal) if path.suffix == ".bdf" else (edfio.Edf, edfio.EdfSignal)
    )
    channels = [
        signal(channel, rate, label=f"ch{number}", physical_dimension=unit)
        for number, channel in enumerate(values.T, 1)
    ]
    whole(channels).write(path)


@pytest.mark.parametrize("suffix", [".edf", ".bdf", ".hea"])
def test_a_signal_brings_its_rate_and_units(tmp_path, suffix):
    written = dict(each_person(tmp_path, suffix))
    for path, values in written.items():
        if suffix == ".hea":
            described = {"units": ["uV"] * 2, "sig_name": ["ch1", "ch2"], "fmt": ["16"] * 2}
            wfdb.wrsamp(path.stem, 50, p_signal=values, write_dir=path.parent, **described)
        else:
            write_edf(path, values)
    cohort = read(tmp_path)
    assert (cohort.rate, cohort.units, cohort.features) == (50, ("µV", "µV"), ("ch1", "ch2"))
    assert list(cohort.labels) == list(PEOPLE.values())
    np.testing.assert_allclose(cohort.values, np.vstack(list(written.values())), atol=0.01)
    assert not any("Not read" in note for note in cohort.notes)


def test_channels_of_one_file_may_differ_in_rate(tmp_path):
    fast, slow = np.sin(np.arange(400) / 100), np.sin(np.arange(100) / 25)
    signals = [edfio.EdfSignal(fast, 100, label="fast"), edfio.EdfSignal(slow, 25, label="slow")]
    edfio.Edf(signals).write(path := tmp_path / "a.edf")
    cohort = TableReader().read_new(path, ("fast", "slow"))
    np.testing.assert_allclose(*cohort.values.T, atol=0.03)


def test_a_bids_folder(tmp_path):
    people = {f"sub-{subject}": label for subject, label in PEOPLE.items()}
    table = pd.DataFrame(people.items(), columns=["participant_id", "group"])
    table.assign(age=range(50, 62)).to_csv(tmp_path / "participants.tsv", sep="\t", index=False)
    (tmp_path / "dataset_description.json").write_text('{"Name": "Rest"}')
    shared = {"SamplingFrequency": 50, "Columns": ["pulse", "breath"], "pulse": {"Units": "mV"}}
    (tmp_path / "task-rest_physio.json").write_text(json.dumps(shared))
    (tmp_path / "task-walk_physio.json").write_text(json.dumps({"SamplingFrequency": 1}))
    rng = np.random.default_rng(0)
    for subject in people:
        (folder := tmp_path / subject / "beh").mkdir(parents=True)
        (folder / f"{subject}_task-rest_events.tsv").write_text("onset\tduration\n1\t2\n")
        for run in (1, 2):
            path = folder / f"{subject}_task-rest_run-{run}_physio.tsv.gz"
            np.savetxt(path, rng.normal(size=(10, 2)), delimiter="\t")
    for settings in {"subject": "participant_id"}, {}:
        cohort = read(tmp_path, label="group", covariates=["age"], **settings)
        assert dict(zip(cohort.subjects, cohort.labels, strict=True)) == people
        assert (len(cohort.values), len(cohort.recordings.names)) == (240, 24)
        assert (cohort.features, cohort.units, cohort.rate) == (("pulse", "breath"), ("mV", ""), 50)
        assert list(cohort.covariates["age"]) == list(range(50, 62))
    assert "events.tsv" in str(cohort.notes) and "json" not in str(cohort.notes)
    assert list(cohort.reader.read_new(path, cohort.features).subjects) == [subject]
    own = {"Columns": ["breath", "pulse"]}
    path.with_name(path.name.replace(".tsv.gz", ".json")).write_text(json.dumps(own))
    swapped = cohort.reader.read_new(path, cohort.features)
    np.testing.assert_array_equal(swapped.values, cohort.values[-10:, ::-1])


@pytest.mark.parametrize(
    ("name", "content", "told"),
    [
        ("walks.arff", b"@relation walks\n@data\n1,2", "Weka ARFF file.*Save it as CSV"),
        ("walks.mat", b"MATLAB 5.0 MAT-file", "MATLAB file.*writetable"),
        ("gaze.edf", b"SR_RESEARCH_1000FILE", "EyeLink file.*edf2asc"),
        ("walks.xlsx.gz", gzip.compress(b"PK"), "Unpack it"),
        ("walks.csv.gz", gzip.compress(b"a,b\n" * 99)[:-12], "cannot be read as gzip"),
        ("walks.csv", bytes(range(256)) * 9, "not a text table"),
        *((f"a{end}", b"nonsense", "cannot be read") for end in (".edf", ".sav", ".dta", ".hea")),
    ],
)
def test_what_is_not_read_is_named_in_one_line(tmp_path, capfd, caplog, name, content, told):
    (tmp_path / name).write_bytes(content)
    for source in tmp_path, tmp_path / name:
        with pytest.raises(UserError, match=told) as refusal:
            read(source)
        assert "\n" not in str(refusal.value)
    assert (*capfd.readouterr(), caplog.text) == ("", "", "")


@pytest.mark.parametrize(
    ("name", "library"), [("a.edf", "edfio"), ("a.hea", "wfdb"), ("a.sav", "pyreadstat")]
)
def test_a_missing_extra_is_named(tmp_path, monkeypatch, name, library):
    monkeypatch.setitem(sys.modules, library, None)
    (tmp_path / name).write_text("0")
    with pytest.raises(UserError, match=r"pip install 'neurodx\[formats\]'"):
        read(tmp_path / name)


def test_no_file_is_passed_over_in_silence(tmp_path, walks):
    walks.to_csv(tmp_path / "walks.csv", index=False)
    names = ["F99.mat", "photo.jpg", "README.md", "old/pilot.csv", "notes.txt"]
    for name in names:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("anything")
    cohort = read(tmp_path, skip=["old", "note*"])
    assert_same(cohort, walks)
    assert all(name.split("/")[-1] in str(cohort.notes) for name in names)
    assert "MATLAB" in str(cohort.notes)
