import shutil

import numpy as np
import pandas as pd
import pytest

from neurodx.data.checks import check
from neurodx.data.gait import GaitReader
from neurodx.data.gait.columns import COLUMNS, FEATURES, from_phases
from neurodx.errors import UserError

RAW = GaitReader(clean=False, elapsed_time=True)


def walk(variability=0.03, seed=0):
    rng = np.random.default_rng(seed)
    stride = 1.1 * rng.lognormal(0, variability, (100, 1)) * rng.lognormal(0, 0.01, (100, 2))
    return from_phases(stride, stride * rng.normal(0.36, 0.01, (100, 2))).round(4)


def save(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    np.savetxt(path, np.column_stack([np.arange(len(rows)), rows]), "%.4f", "\t")
    return path


@pytest.fixture
def folder(tmp_path):
    database = tmp_path / "download" / "gaitndd-1.0.0"
    for seed, name in enumerate(["control10", "control2", "hunt1", "park1", "als1"]):
        rows = walk(seed=seed)
        rows[seed, :2] = 9
        save(database / f"{name}.ts", rows)
    (database / "._als1.ts").write_bytes(b"\0\5")
    (database / "subject-description.txt").write_text(
        "\tGROUP\tAGE\tHEIGHT\tWeight\tgender\tSpeed\tSeverity\r\n"
        "hunt1\thunt\t33\t1.57\t45\tf\tMISSING\n\t9\r\n"
        "als1\tsubjects\t66\t1.83\tMISSING\tm\t0.8\t34\r\n"
    )
    return database.parent


@pytest.fixture
def clean(tmp_path):
    return lambda rows: GaitReader().read_new(save(tmp_path / "new patient.ts", rows), FEATURES)


def test_a_folder_and_its_zip_give_one_cohort(folder):
    cohort = GaitReader().read(folder)
    assert list(cohort.subjects) == ["als1", "control2", "control10", "hunt1", "park1"]
    assert list(cohort.labels) == ["als", "control", "control", "hd", "pd"]
    assert cohort.classes == ("control", "als", "hd", "pd")
    assert list(cohort.covariates) == ["age", "sex", "height", "weight"]
    assert list(cohort.covariates.loc["hunt1"]) == [33, "f", 1.57, 45]
    assert np.isnan(cohort.covariates.loc["als1", "weight"])
    archive = shutil.make_archive(str(folder), "zip", folder)
    assert GaitReader().load(archive).fingerprint == cohort.fingerprint


def test_a_table_is_cleaned_like_the_files(folder, tmp_path):
    raw = RAW.read(folder)
    table = pd.DataFrame(raw.values, columns=COLUMNS)
    table["subject"], table["label"] = raw.subjects[raw.owners], raw.labels[raw.owners]
    table["age"] = 50 + raw.owners % 2
    table.to_csv(tmp_path / "gait.csv")
    for reader in (GaitReader(), RAW):
        for source in (table, tmp_path / "gait.csv"):
            assert reader.read(source).fingerprint == reader.read(folder).fingerprint
    assert list(GaitReader().read(table).covariates["age"]) == [50, 51, 50, 51, 50]


@pytest.mark.parametrize("by_folder", [True, False])
def test_tables_take_labels_from_subfolders_or_a_second_table(tmp_path, by_folder):
    for seed, (name, label) in enumerate([("anna", "control"), ("bob", "park")]):
        (folder := tmp_path / (label if by_folder else "")).mkdir(exist_ok=True)
        pd.DataFrame(walk(seed=seed), columns=FEATURES).to_csv(folder / f"{name}.csv")
    if not by_folder:
        (tmp_path / "labels.csv").write_text("subject,label\nanna,control\nbob,PD\n")
    assert list(GaitReader().read(tmp_path).labels) == ["control", "pd"]


def test_case_twins_in_a_table_stop_training():
    table = pd.DataFrame(walk()[:90], columns=FEATURES)
    table["subject"] = np.repeat(["als1", "ALS1", "pd1"], 30)
    table["label"] = np.repeat(["als", "als", "pd"], 30)
    with pytest.raises(UserError, match="only in case"):
        check(GaitReader().read(table))


def test_a_series_saved_by_a_spreadsheet_is_the_same_series(tmp_path):
    path = save(tmp_path / "als1.ts", walk())
    plain = GaitReader().read(path).fingerprint
    text = path.read_text().replace("0.0000", "#N/A", 1)
    for saved in (text.encode(), text.replace(".", ",").encode("utf-16")):
        path.write_bytes(saved)
        assert GaitReader().read(path).fingerprint == plain


def test_ignored_features_are_left_out(folder):
    assert GaitReader(ignore=["left stride"]).read(folder).features == FEATURES[1:]
    with pytest.raises(UserError, match="Did you mean 'left stride'"):
        GaitReader(ignore=["left strid"]).read(folder)


def test_a_label_is_never_guessed(folder):
    path = save(folder / "parker.ts", walk())
    assert list(GaitReader().read_new(path, FEATURES).labels) == [""]
    with pytest.raises(UserError, match=r"parker\.ts.*'parker' has no label"):
        check(GaitReader().read(folder))


def test_two_series_of_one_name_are_refused(folder):
    save(folder / "als1.ts", walk(seed=9))
    with pytest.raises(UserError, match=r"als1\.ts: names the same subject"):
        GaitReader().read(folder)


@pytest.mark.parametrize(
    ("text", "cause"), [("", "empty"), ("\n7 2 3", "row 2.*has 3"), ("7 " * 12 + "x", "row 1.*x")]
)
def test_a_bad_file_is_named_with_the_cause(tmp_path, text, cause):
    (tmp_path / "als1.ts").write_text(text)
    with pytest.raises(UserError, match=f"als1.ts.*{cause}"):
        GaitReader().read(tmp_path)


@pytest.mark.parametrize("variability", [0.02, 0.25])
def test_a_stop_is_dropped_and_an_unsteady_walk_is_kept(clean, variability):
    rows = walk(variability)
    rows[7, :2] = 12
    cohort = clean(rows)
    assert np.array_equal(cohort.values, np.delete(rows, 7, axis=0))
    assert cohort.notes == ("Dropped, as turns or stops, 1 stride (new patient: 1).",)


@pytest.mark.parametrize("side", [0, 1])
@pytest.mark.parametrize("fault", ["frozen", "broken", "negative"])
def test_a_faulty_foot_is_replaced_by_the_other(clean, side, fault):
    sound, rows = walk(), walk()
    first = 0 if fault == "broken" else 30
    rows[first:, [side, side + 2]] = {
        "frozen": rows[first, [side, side + 2]],
        "broken": rows[first:, [side, side + 2]] * [40, 1],
        "negative": -1,
    }[fault]
    values = clean(rows).values
    assert np.array_equal(values[:first], sound[:first])
    for foot in (0, 1):
        assert np.array_equal(values[first:, foot:10:2], sound[first:, 1 - side : 10 : 2])
    assert values[first:, 11] == pytest.approx(100 - 2 * values[first:, 4], abs=0.05)


def test_cleaning_is_free_of_units(clean):
    rows = walk()
    rows[3, :2], rows[5, 10], rows[50:, 1:10:2] = 8, -1, rows[50, 1:10:2]
    scale = np.array([1 if name.endswith("share") else 1000 for name in FEATURES])
    seconds, milliseconds = clean(rows), clean(rows * scale)
    assert milliseconds.values == pytest.approx(seconds.values * scale)
    assert milliseconds.notes == seconds.notes and len(seconds.notes) == 3


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "rows", [walk()[:1], walk()[[0] * 50], np.zeros((9, 12)), np.full((9, 12), np.nan)]
)
def test_flat_or_tiny_input_reaches_prediction_as_it_is(clean, rows):
    assert np.array_equal(clean(rows).values, rows, equal_nan=True)


def test_training_refuses_a_subject_without_a_possible_stride(tmp_path):
    with pytest.raises(UserError, match="als1: no row"):
        GaitReader().read(save(tmp_path / "als1.ts", np.zeros((9, 12))))


def test_the_database_is_read_exactly(public_data):
    cohort = RAW.read(public_data / "gaitndd")
    for subject, rows in zip(cohort.subjects, cohort.by_subject(), strict=True):
        assert np.array_equal(rows, np.loadtxt(public_data / "gaitndd" / f"{subject}.ts"))
    strides = [cohort.counts[cohort.labels == label].sum() for label in cohort.classes]
    assert strides == [4076, 2550, 4846, 3688]


def test_the_database_is_cleaned_of_its_known_faults_and_little_else(public_data):
    cohort = GaitReader().read(public_data / "gaitndd")
    assert (cohort.counts > 0.93 * RAW.read(public_data / "gaitndd").counts).all()
    assert cohort.values.min() >= 0 and cohort.values[:, 11].max() <= 100
    assert cohort.values[:, :2].max() < 4
    assert "(hunt20: 237, als5: 91)" in cohort.notes[0]
    assert cohort.covariates["age"].notna().all()


def test_each_person_carries_their_own_repairs(tmp_path):
    rows = walk()
    rows[40:, [1, 3]], rows[7, :2] = -1, 12
    save(tmp_path / "hunt1.ts", rows)
    save(tmp_path / "control1.ts", walk(seed=1))
    cohort = GaitReader().read(tmp_path)
    assert list(cohort.repairs) == ["hunt1"]
    sentences, copied, share = cohort.take(np.array([1])).repairs["hunt1"]
    assert "right foot's sensor was faulty in 60 of 100 strides" in sentences[0]
    assert sentences[1:] == ("Left out as turns or stops: 1 of 100 strides.",)
    assert share == 0.61
    assert copied == {name: 60 for name in FEATURES if not name.startswith("left")}
