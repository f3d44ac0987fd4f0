"""What each column of a table is taken for, in training and in prediction."""

from dataclasses import asdict
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml

from neurodx.data.checks import check, labelled
from neurodx.data.table import TableReader
from neurodx.errors import UserError

STEP = np.tile(np.arange(30), 4)
FEATURES = ("stride", "Left Swing")


@pytest.fixture
def frame():
    random = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "subject": np.repeat(["s1", "s2", "s3", "s10"], 30),
            "label": np.repeat(["a", "b"], 60),
            "stride": random.normal(1.1, 0.1, 120),
            "Left Swing": random.normal(0.4, 0.1, 120),
        }
    )


def waveforms(frame, numbers):
    return frame[["subject", "label"]].assign(**{f"t{at}": frame.stride + at for at in numbers})


def test_the_config_holds_the_defaults():
    config = yaml.safe_load((Path(__file__).parents[2] / "conf/data/table.yaml").read_text())
    del config["_target_"], config["source"]
    assert config.keys() == asdict(TableReader()).keys() - {"person"}  # which only new files have
    assert TableReader(**config) == TableReader()


def test_clocks_and_text_are_left_out_and_trends_are_kept(frame):
    random = np.random.default_rng(1)
    timers = {
        "a": np.arange(120),
        "b": STEP + 1,
        "c": STEP % 15 / 200,
        "d": frame.groupby("subject").stride.cumsum(),
        "e": random.permutation(120),
        "trial": STEP // 4,
    }
    kept = {
        "fatigue": STEP / 10 + random.normal(0, 0.1, 120),
        "reaction time": random.normal(size=120),
    }
    frame = frame.assign(**timers, **kept, sex="f", day="2024-03-05", blank=np.nan)
    cohort = TableReader().read(frame)
    assert cohort.features == (*FEATURES, *kept)
    roles = cohort.columns.set_index("column").role
    assert list(roles.index) == list(frame) and set(roles[list(timers)]) == {"clock", "left out"}
    assert "blank (empty)" in " ".join(cohort.notes)
    assert "d" in TableReader(keep="D").read(frame).features


def test_covariates_and_ignored_columns_are_not_features(frame):
    frame = frame.assign(Age=np.repeat([40, 50, np.nan, 70], 30), sex=np.repeat([*"fmmf"], 30))
    cohort = TableReader(covariates=["age", "sex"], ignore="left_swing").read(frame)
    assert cohort.features == ("stride",)
    np.testing.assert_array_equal(cohort.covariates.age, [40, 50, np.nan, 70])
    assert cohort.covariates.sex.to_dict() == {"s1": "f", "s2": "m", "s3": "m", "s10": "f"}
    for setting in ("covariates", "ignore", "keep"):
        with pytest.raises(UserError, match=f"Did you mean 'stride'.*data.{setting}"):
            TableReader(**{setting: ["strde"]}).read(frame)


def test_numbered_columns_are_a_waveform_in_numeric_order(frame):
    wide = waveforms(frame, sorted(range(12), key=str)).assign(dose=frame.index // 30)
    cohort = TableReader().read(wide)
    assert cohort.waveform and list(cohort.covariates) == ["dose"]
    assert cohort.features == tuple(f"t{at}" for at in range(12))
    np.testing.assert_allclose(np.diff(cohort.values), 1)
    assert not TableReader(rows="step").read(wide).waveform
    assert TableReader(rows="waveform").read(frame).waveform
    assert not TableReader().read(frame.assign(mfcc1=1.0, mfcc2=2.0, mfcc3=3.0)).waveform
    assert TableReader().read_new(wide, cohort.features).waveform
    for length in (11, 13):
        with pytest.raises(UserError, match=f"waveforms of {length} samples.*trained on 12"):
            TableReader().read_new(waveforms(frame, range(length)), cohort.features)


@pytest.mark.parametrize("labels", ["column", "table", "subfolders"])
def test_a_folder_equals_its_table(labels, frame, tmp_path):
    for (subject, label), rows in frame.groupby(["subject", "label"]):
        folder = tmp_path / (label if labels == "subfolders" else "")
        folder.mkdir(exist_ok=True)
        rows = rows.iloc[:, 1 if labels == "column" else 2 :]
        rows = rows.iloc[:, ::-1].rename(columns=str.upper) if subject == "s3" else rows
        rows.to_csv(folder / f"{subject}.csv", index=False)
    (tmp_path / "._s1.csv").write_bytes(b"\0\5")
    (tmp_path / "README.txt").write_text("Four people.")
    if labels == "table":
        frame.iloc[::30, :2].to_csv(tmp_path / "labels.csv", index=False)
    whole = TableReader().read(frame)
    assert TableReader().read(tmp_path).fingerprint == whole.fingerprint
    np.testing.assert_array_equal(TableReader().read_new(tmp_path, FEATURES).values, whole.values)


def test_labels_and_covariates_from_a_second_table(frame, tmp_path):
    people = tmp_path / "people.csv"
    people.write_text("ID;Group;age\nS1;a;40,5\ns2;a;50\ns3;b;60\ns10;b;70\ns11;c;80\n")
    reader = TableReader(subject="id", label="group", labels=str(people), covariates="age")
    rows = frame.drop(columns="label").rename(columns={"subject": "id"})
    cohort = reader.read(rows)
    assert cohort.fingerprint == TableReader().read(frame).fingerprint
    assert (cohort.classes, list(cohort.covariates.age)) == (("a", "b"), [40.5, 50, 60, 70])
    assert list(labelled(reader.read(rows.replace("s2", "s9"))).left_out) == ["s9"]
    with pytest.raises(UserError, match="'s3' has two labels"):
        reader.read(rows.assign(group="a"))
    people.unlink()
    assert list(reader.read_new(rows, FEATURES).labels) == [""] * 4


def test_prediction_takes_just_the_features_of_one_persons_file(tmp_path):
    path = tmp_path / "Ana.csv"
    path.write_text("left_swing,remark,STRIDE\n" + "".join(f"{n},{n or 'x'},\n" for n in range(40)))
    cohort = TableReader(ignore="gone", covariates="age").read_new(path, FEATURES)
    assert (list(cohort.subjects), list(cohort.labels), cohort.features) == (
        ["Ana"],
        [""],
        FEATURES,
    )
    np.testing.assert_array_equal(cohort.values, [[np.nan, n] for n in range(40)])
    with pytest.raises(UserError, match=r"Ana\.csv: missing column force"):
        TableReader().read_new(path, ("stride", "force"))


def test_several_people_are_never_read_as_one(frame):
    for rows, name in ((frame, "ID"), (frame, ""), (frame[::30], "Patient ID")):
        with pytest.raises(UserError, match="seems to name several people"):
            TableReader().read_new(rows.rename(columns={"subject": name}), FEATURES)


def test_a_file_that_lacks_a_column_is_named(frame, tmp_path):
    frame[:30].to_parquet(tmp_path / "s1.parquet")
    frame[30:].drop(columns="stride").to_parquet(tmp_path / "others.parquet")
    with pytest.raises(UserError, match=r"others\.parquet: no column stride"):
        TableReader().read(tmp_path)


def test_real_elapsed_time_is_the_only_gait_column_left_out(public_data):
    series = {p.stem: pd.DataFrame(np.loadtxt(p)) for p in (public_data / "gaitndd").glob("*.ts")}
    frame = pd.concat(series, names=["subject", None]).set_axis([*"abcdefghijklm"], axis=1)
    cohort = TableReader().read(frame.assign(label="x"))
    assert (cohort.features, len(cohort.values)) == (tuple("bcdefghijklm"), 15160)


def test_a_nested_folder_is_not_taken_for_a_class(frame, tmp_path):
    (tmp_path / "pd/site1").mkdir(parents=True)
    frame.iloc[:30, 2:].to_csv(tmp_path / "pd/site1/s1.csv")
    with pytest.raises(UserError, match="no column 'label'"):
        check(TableReader().read(tmp_path))


def test_people_under_an_unknown_column_are_not_taken_for_one_person():
    table = pd.DataFrame({"Proband": [7] * 4 + [9] * 4, "stride": np.linspace(1, 2, 8) ** 2})
    with pytest.raises(UserError, match="'Proband' may name several people"):
        TableReader().read_new(table, ("stride",))
    assert len(TableReader().read_new(table.assign(Proband=7), ("stride",))) == 1


def test_identifiers_and_dates_are_left_out_and_lookalikes_are_kept(frame):
    visit = np.random.default_rng(0).integers(9, size=120)
    names = ["patient_id", "id", "MRN", "RecordID", "PATNO", "Date", "EXAMDATE", "date1", "Test #"]
    codes = dict.fromkeys(names, 45000 + visit) | {"seen": 20240305 + 100 * visit}
    kept = dict.fromkeys(["amyloid", "caudate", "lipid (mg)", "mid stance", "stage"], visit)
    kept["volume"] = 20240305 + 25 * visit
    frame = frame.assign(**codes, **kept)
    cohort = TableReader().read(frame)
    assert cohort.features == (*FEATURES, *kept)
    assert all(name in " ".join(cohort.notes) for name in codes)
    assert "id" in TableReader(keep="ID").read(frame).features


@pytest.mark.parametrize(
    ("name", "people"),
    [
        ("ID", ["A01", "A02", "A03"]),
        ("ID", [104, 230, 231]),
        ("ID", ["001", "002", "003"]),
        ("Proband", ["A01", "A02", "A03"]),
        ("", [1, 1, 1, 2, 2, 2]),
        ("ID", range(1, 21)),
        ("Proband", range(1, 21)),
        ("No.", [1, 2, 2, 3, 4, 4]),
    ],
)
def test_people_under_another_name_are_never_merged(name, people, tmp_path):
    def read(name, column):
        (tmp_path / "new.csv").write_text(f"{name},f\n" + "".join(f"{n},0.5\n" for n in column))
        return TableReader().read_new(tmp_path / "new.csv", ("f",))

    with pytest.raises(UserError, match=f"{name}.*several people"):
        read(name, people)
    for counter in ("", "stride", "Frame #"):
        assert list(read(counter, range(5, 11)).counts) == [6]


@pytest.mark.parametrize("copy", ["cohort.xlsx", "cohort (1).csv", "old.parquet"])
def test_a_copy_in_the_folder_stops_and_a_second_visit_does_not(copy, frame, tmp_path):
    frame.to_csv(tmp_path / "cohort.csv", index=False)
    frame.assign(stride=frame.stride + 0.01).to_csv(tmp_path / "visit2.csv", index=False)
    assert list(TableReader().read(tmp_path).counts) == [60] * 4
    save = {"xlsx": "to_excel", "csv": "to_csv", "parquet": "to_parquet"}[copy.split(".")[1]]
    getattr(frame[:90], save)(tmp_path / copy, index=False)
    with pytest.raises(UserError, match="Keep one"):
        TableReader().read(tmp_path)


def test_each_class_may_number_its_own_files_and_each_visit_may_not(frame, tmp_path):
    def save(rows):
        for at, folder in enumerate(("control", "pd")):
            (tmp_path / folder).mkdir(exist_ok=True)
            rows[30 * at : 30 * at + 30].to_csv(tmp_path / folder / "01.csv", index=False)
        return tmp_path

    cohort = TableReader().read(save(frame.iloc[:, 2:]))
    assert (list(cohort.subjects), cohort.classes) == (["control-01", "pd-01"], ("control", "pd"))
    assert list(TableReader().read_new(tmp_path, FEATURES).subjects) == list(cohort.subjects)
    with pytest.raises(UserError, match="names the same subject"):
        TableReader().read(save(frame.iloc[:, 1:]))  # the label is not the folder's name
