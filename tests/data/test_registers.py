import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from neurodx.data.checks import check_subjects
from neurodx.data.sca2 import Sca2Reader
from neurodx.errors import UserError

CLASSES = ("control", "presymptomatic", "sick")
NAMES = ("C020", "P003", "S008")
SAMPLES = tuple(f"t{at}" for at in range(192))
TIME = (np.arange(192) - 95.5) / 300
VALUES = np.random.default_rng(0).uniform(-0.5, 0.5, (3, 4, 192)).round(4)


def read_registers(source, training=True):
    if not training:
        return Sca2Reader().read_new(source, SAMPLES)
    check_subjects(cohort := Sca2Reader().read(source))
    return cohort


def one_table(names=NAMES, labels=CLASSES):
    owners = pd.DataFrame({"Register": np.repeat(names, 4), "Class": np.repeat(labels, 4)})
    return owners.join(pd.DataFrame(VALUES.reshape(-1, 192), columns=SAMPLES))


def write(folder, names=NAMES, save=np.savetxt, suffix=".txt"):
    for name, values in zip(names, VALUES, strict=True):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        save(folder / f"{name}{suffix}", values)
    return folder


def assert_whole(cohort):
    np.testing.assert_array_equal(cohort.values, VALUES.reshape(-1, 192))
    assert (tuple(cohort.labels), cohort.classes, cohort.features) == (CLASSES, CLASSES, SAMPLES)
    assert (cohort.waveform, cohort.segment, list(cohort.counts)) == (True, "saccade", [4] * 3)


LAYOUTS = {
    ".txt": np.savetxt,
    ".npy": np.save,
    ".csv": lambda path, values: pd.DataFrame(values).to_csv(path),
    ".dat": lambda path, values: pd.DataFrame(values.T).to_csv(path, sep=";", decimal=","),
    ".tab": lambda path, values: np.savetxt(path, np.c_[TIME, values.T], "%.4f"),
    ".TXT": lambda path, values: np.savetxt(path, np.vstack([TIME, values]), "%.4f"),
    ".tsv": lambda path, values: np.savetxt(path, np.c_[range(4), values, [2] * 4], "%g", "\t"),
}


@pytest.mark.parametrize("suffix", LAYOUTS)
def test_a_file_per_register(suffix, tmp_path):
    cohort = read_registers(write(tmp_path, save=LAYOUTS[suffix], suffix=suffix))
    assert_whole(cohort)
    assert tuple(cohort.subjects) == NAMES
    assert "3 registers and 12 saccades" in cohort.notes[0]
    assert "85, 5953 and 192" in cohort.notes[0]
    assert "4.0 ± 0.0 (4–4); the paper's Table 1 has 54.0 ± 49.0 (6–172)" in cohort.notes[3]


def test_classes_by_folder(tmp_path):
    assert_whole(read_registers(write(tmp_path, ["Controls/1", "presymptomatic/1", "SICK/1"])))


@pytest.mark.parametrize("kind", ["zip", "gztar"])
def test_an_archive_in_the_folder(kind, tmp_path):
    (write(tmp_path / "files") / "about.txt").write_text("Saccades of three people.\n")
    archive = Path(shutil.make_archive(tmp_path / "set", kind, tmp_path / "files"))
    cohort = read_registers(tmp_path)  # the archive, beside its unpacked files
    assert_whole(cohort)
    assert "about.txt" in cohort.notes[-1]
    archive.write_bytes(archive.read_bytes()[:500])
    with pytest.raises(UserError, match="cannot be unpacked"):
        read_registers(archive)


def test_one_table(tmp_path):
    one_table().to_csv(tmp_path / "all.csv", index=False, header=False)
    assert_whole(read_registers(tmp_path))
    assert_whole(read_registers(one_table().iloc[:, ::-1]))
    assert_whole(read_registers(one_table(labels=[2, 0, 1])))  # the names tell, and not the codes
    assert_whole(read_registers(one_table(names=["S1", "S2", "S3"])))


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (one_table(["a", "b", "c"], [0, 1, 2]), "'a' has no label"),
        (one_table(labels=["control", "sick", "sick"]), "row 5: subject 'P003' has two labels"),
        (one_table().iloc[:, :102], "12 rows of 100 numbers.*table_mcde"),
        (one_table().drop(columns="Register"), "'label' differs between its rows"),
    ],
)
def test_no_label_or_layout_is_guessed(table, message):
    with pytest.raises(UserError, match=message):
        read_registers(table)


def test_a_file_without_a_class_serves_for_prediction_only(tmp_path):
    write(tmp_path / "files", ["C020", "S008", "visitor"])
    archive = Path(shutil.make_archive(tmp_path / "set", "zip", tmp_path / "files"))
    with pytest.raises(
        UserError, match=r"set\.zip/visitor\.txt, row 1: subject 'visitor' has no label"
    ):
        read_registers(archive)
    cohort = read_registers(tmp_path / "files/visitor.txt", training=False)
    assert (list(cohort.subjects), list(cohort.labels), cohort.notes) == (["visitor"], [""], ())


def test_a_broken_register_is_not_passed_over(tmp_path):
    (write(tmp_path) / "S009.txt").write_text("0.1 0.2\n")
    with pytest.raises(UserError, match=r"S009\.txt: 1 rows of 2 numbers"):
        read_registers(tmp_path)


@pytest.mark.parametrize(
    ("path", "label"),
    [
        ("data/C020.csv", "control"),
        ("p003_left.txt", "presymptomatic"),
        ("S008/1.csv", "sick"),
        ("Sick/anna.csv", "sick"),
        ("healthy_12.csv", "control"),
        ("control/S008.csv", "control"),
        ("control/study/anna.csv", ""),
        ("patient12.csv", ""),
        ("SCA2.csv", ""),
        ("not_sick.csv", ""),
    ],
)
def test_the_class_in_a_path(path, label, tmp_path):
    (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
    np.savetxt(tmp_path / path, VALUES[0])
    assert list(Sca2Reader().read(tmp_path / path).labels) == [label]


@pytest.mark.parametrize("names", [["anna_s1", "bob_s1"], ["S1/anna", "S1/bob"]])
def test_people_who_share_a_code_are_not_one_register(names, tmp_path):
    cohort = read_registers(write(tmp_path, [*names, "C020_left"]), training=False)
    assert set(cohort.subjects) == {"C020", *(name.replace("/", "-") for name in names)}
    with pytest.raises(UserError, match="names register 'S1', as does"):
        read_registers(tmp_path)


def test_the_parts_of_a_register_are_one_person(tmp_path):
    write(tmp_path, ["C020_left", "c020 trial 2", "C020_3"])
    assert list(read_registers(tmp_path).counts) == [12]
    assert list(read_registers(tmp_path, training=False).counts) == [8, 4]


def test_people_under_another_column_are_not_one_register():
    table = one_table(["anna", "bob", "eva"]).drop(columns="Class")
    with pytest.raises(UserError, match="'name' seems to name several people"):
        read_registers(table.rename(columns={"Register": "name"}), training=False)
