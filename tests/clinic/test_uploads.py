"""From a colleague's files to the answers, without a server. All people here are simulated."""

import gc
import os
import tempfile
import zipfile
from io import BytesIO, StringIO
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import neurodx
from neurodx.clinic import uploads
from neurodx.clinic.server import application
from neurodx.clinic.uploads import Upload, answers_for, remove_leftovers
from neurodx.clinic.wording import ASK, without_settings
from neurodx.errors import UserError
from neurodx.reporting.subject.about import about
from tests.regressor.test_regressor import rated

FIXTURES = Path(__file__).parents[1] / "fixtures"
KINDS = ["format1/strides-psmerge", "format1/saccades-svm", "format1/gaze-psmerge"]
KINDS += ["format2/forces-trees", "format2/pixels-few_rules", "format2/signals-ensemble"]


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    """Whatever a test uploads, well or badly, the temporary folder is empty afterwards."""
    (folder := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    yield folder
    assert list(folder.iterdir()) == []


@pytest.fixture(scope="module")
def gait():
    return neurodx.load(FIXTURES / KINDS[0])


def rows_for(kind):
    """A person's rows, without their name."""
    table = pd.read_csv(FIXTURES / f"{kind.partition('-')[0]}.csv")
    return table[table["subject"] == table["subject"][0]].drop(columns="subject")


def as_file(rows, name):
    if not isinstance(rows, pd.DataFrame):
        return Upload(name, BytesIO(rows))
    content = BytesIO()
    (rows.to_excel if name.endswith("xlsx") else rows.to_csv)(content, index=False)
    return Upload(name, BytesIO(content.getvalue()))


def asked(model, files, person=""):
    return answers_for(model, {"": [as_file(v, k) for k, v in files.items()]}, person)


def table_of(answers):
    return pd.read_csv(StringIO(answers.table))


@pytest.mark.parametrize("kind", KINDS)
def test_the_empty_file_filled_in_gets_the_very_pages_of_predict(kind, tmp_path):
    model, file = neurodx.load(FIXTURES / kind), tmp_path / "Mrs Müller (2).csv"
    routes = {route.path: route.endpoint for route in application(model, 1).routes}
    empty = routes["/empty0.csv"].body
    with pytest.raises(UserError, match=r"^empty\.csv: "):
        asked(model, {"empty.csv": empty})
    rows_for(kind)[pd.read_csv(BytesIO(empty)).columns].to_csv(file, index=False)

    answers = asked(model, {file.name: file.read_bytes()})
    neurodx.predict(model, file, output_dir=tmp_path / "out")
    assert answers.table == (tmp_path / "out/subjects.csv").read_text(encoding="utf-8")
    assert table_of(answers)["prediction"].isin(model.classes_).all()
    assert answers.pages[answers.first] == (tmp_path / "out" / answers.first).read_text("utf-8")
    assert "<h1>Mrs Müller (2)</h1>" in answers.pages[answers.first]
    score = model.record_.held_out.scores["balanced_accuracy"]
    assert f"was right for {score:.0%}" in routes["/"].body.decode()


def test_files_are_people_unless_a_name_makes_them_one_persons_recordings(gait):
    walk = rows_for(KINDS[0])
    files = {"morning.xlsx": walk.iloc[::2], "evening.csv": walk.iloc[1::2]}
    apart, joined = asked(gait, files), asked(gait, files, "Eva <b>")
    assert (apart.first, set(table_of(apart)["subject"])) == ("index.html", {"morning", "evening"})
    assert table_of(joined)["subject"].tolist() == ["Eva <b>"]
    assert table_of(joined)["segments"][0] == table_of(apart)["segments"].sum()
    assert "<h1>Eva &lt;b&gt;</h1>" in joined.pages[joined.first]
    assert "<td>morning</td>" in joined.pages[joined.first]
    assert gait.inputs_.reader.person is None


def test_a_name_never_overrules_the_one_in_a_file(gait):
    walk = rows_for(KINDS[0])
    assert len(table_of(asked(gait, {"a.csv": walk.assign(subject="p7")}, "P7"))) == 1
    with pytest.raises(UserError, match=r"^a\.csv: has rows of 'p7', and the name given is 'Eva'"):
        asked(gait, {"a.csv": walk.assign(subject="p7")}, "Eva")
    with pytest.raises(UserError, match="'patient' seems to name several people"):
        asked(gait, {"a.csv": walk.assign(patient=np.arange(len(walk)) // 9 + 50)}, "Eva")


def test_a_score_for_each_visit_whatever_the_files_are_called():
    study, new = rated(24, 2), rated(1, 2, seed=1)
    study["subject"] += "_" + study.pop("visit").astype(str)
    pattern = r"^(?P<subject>.+)_(?P<recording>[^_]+)$"
    cohort = neurodx.read(study, target="score", pattern=pattern)
    model = neurodx.SubjectRegressor(model="few_measures", inner_folds=2).fit(cohort)
    files = {
        f"visit_{name}.csv": rows[list(cohort.features)] for name, rows in new.groupby("visit")
    }
    answers = asked(model, files, "Eva")
    expected = model.predict(new.assign(subject="Eva_" + new["visit"].astype(str)))
    assert table_of(answers)["prediction"].tolist() == pytest.approx(list(expected["prediction"]))
    assert "Has it changed?" in answers.pages[answers.first]
    assert "score" in about(model).title and "no record" in about(model).performance[0]


def test_a_record_of_several_files_and_one_that_lacks_a_part():
    model, walk = neurodx.load(FIXTURES / KINDS[3]), rows_for(KINDS[3])
    signals = "".join(f"w.dat 16 1/N 16 0 0 0 0 {foot}\n" for foot in ("left", "right"))
    header = f"w 2 50 {len(walk)}\n{signals}".encode()
    samples = walk[["left", "right"]].to_numpy().astype("<i2").tobytes()
    answers = asked(model, {"a/w.hea": header, "a/w.dat": samples, "a/letter.pdf": b"%PDF"})
    chances = table_of(asked(model, {"w.csv": walk})).filter(like="p_")
    pd.testing.assert_frame_equal(table_of(answers).filter(like="p_"), chances, atol=1e-5)
    assert any("Not read: letter.pdf" in note for note in answers.notes)
    with pytest.raises(UserError, match=r"^w\.hea: needs w\.dat\. Give all files"):
        asked(model, {"w.hea": header})


@pytest.mark.parametrize(
    ("files", "line"),
    [
        ({}, "No file was given. Choose one, or drop it on the page."),
        ({"scan.pdf": b"%PDF"}, "scan.pdf: a document, which neurodx does not read. Copy"),
        ({"a.png": b"1", "b.png": b"2"}, "these files: no CSV"),
        ({"data.csv": b"1,2\n3,4\n"}, "data.csv: no header was found. Add a first row that"),
        ({"../../a.csv": b"x,y\n3,4\n"}, "a.csv: missing column left stride"),
        ({"a.csv": b"1", "./a.csv": b"2"}, "./a.csv: two files have this name."),
        ({"a" * 300: b"1"}, "a" * 300 + ": cannot be taken"),
    ],
    ids=range(7),
)
def test_a_bad_file_gets_one_line_with_its_own_name_and_no_setting(files, line, gait, scratch):
    with pytest.raises(UserError) as refused:
        asked(gait, files)
    said = str(refused.value)
    assert said.startswith(line)
    assert not any(each in said for each in ("\n", str(scratch), "data.columns"))


@pytest.mark.parametrize(
    ("message", "plain"),
    [
        ("a: odd. Add it, or set data.rate, or move it.", "a: odd. Add it, or move it."),
        ("a: odd. Set data.rate; or drop it.", "a: odd. Drop it."),
        ("a: odd, and data.rate is 3. Correct data.rate.", f"a: odd. {ASK}"),
        ("a: needs an extra. Run: pip install 'x'", f"a: needs an extra. {ASK}"),
        ("Brought to 5 Hz (data.rate). They were: 9.", "Brought to 5 Hz. They were: 9."),
        ("data.csv: odd. Save data.csv; or not.", "data.csv: odd. Save data.csv; or not."),
    ],
)
def test_remedies_that_are_settings_are_left_out(message, plain):
    assert without_settings(message, ASK) == plain


def test_norms_take_a_typed_age_and_sex_unless_the_files_say_otherwise():
    random = np.random.default_rng(0)
    table = pd.DataFrame({"subject": [f"c{n}" for n in range(40)], "sex": ["F", "M"] * 20})
    table["age"] = random.integers(30, 80, 40)
    table[["speed", "sway"]] = random.normal(size=(40, 2)) + table[["age"]].to_numpy() / 9
    model = neurodx.NormativeModel().fit(neurodx.read(table))
    row = pd.DataFrame({"speed": [4.2], "sway": [3.9]})

    def answer(rows, **facts):
        return table_of(answers_for(model, {"": [as_file(rows, "a.csv")]}, "", facts))

    in_the_file = answer(row.assign(age=70, sex="F"))
    pd.testing.assert_frame_equal(answer(row, age="70", sex="female"), in_the_file)
    pd.testing.assert_frame_equal(answer(row.assign(age=70), age="70", sex="f"), in_the_file)
    assert answer(row, age="35", sex="f")["deviation"][0] < in_the_file["deviation"][0]
    for rows, facts, message in [
        (row.assign(age=70), {"age": "35"}, "gives an age of 70"),
        (row.assign(sex="M"), {"sex": "f"}, "another sex"),
        (row, {"age": "1956"}, "in years"),
        (table[:2], {"age": "70"}, "of 2 people"),
    ]:
        with pytest.raises(UserError, match=message):
            answer(rows, **facts)


def test_too_many_people_are_refused(gait, monkeypatch):
    monkeypatch.setattr(uploads, "MOST_PEOPLE", 1)
    with pytest.raises(UserError, match="These are 2 people"):
        asked(gait, {"a.csv": rows_for(KINDS[0]), "b.csv": rows_for(KINDS[0]) * 1.1})


def test_an_archive_is_unpacked_within_the_uploads_own_folder(gait, scratch, monkeypatch):
    packed, places, extract = BytesIO(), [], zipfile.ZipFile.extractall
    walk = rows_for(KINDS[0])
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr("eva.ts", walk.reset_index().to_csv(sep="\t", header=False, index=False))
    monkeypatch.setattr(
        zipfile.ZipFile, "extractall", lambda own, to: (places.append(to), extract(own, to))
    )
    assert asked(gait, {"walks.zip": packed.getvalue()}).first == "subjects/eva.html"
    assert places[0].relative_to(scratch).parts[0].startswith(uploads.PREFIX)


def test_no_cache_keeps_a_name(gait):
    """The name is made here, so that the test's own code does not hold it."""
    half = "qzb"
    asked(gait, {f"{half * 2}.xlsx": rows_for(KINDS[0]).assign(subject=half * 2)}, half * 2)
    gc.collect()
    held = gc.get_referents(*gc.get_objects())
    held += gc.get_referents(*(each for each in held if not gc.is_tracked(each)))
    assert not any(type(each) is str and half * 2 in each for each in held)


def test_what_a_killed_server_left_goes_and_what_a_running_one_holds_stays(scratch):
    dead, alive = (scratch / f"{uploads.PREFIX}{pid}-x" for pid in (2**31 - 2, os.getppid()))
    for folder in dead, alive:
        (folder / "0").mkdir(parents=True)
    remove_leftovers()
    assert not dead.exists()
    (alive / "0").rmdir()
    alive.rmdir()
