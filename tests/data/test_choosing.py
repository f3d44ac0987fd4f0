"""`data.where`, `data.classes` and `data.describe`, with every reader."""

import json
from itertools import count

import numpy as np
import pandas as pd
import pytest

import neurodx
from neurodx.data import prepared
from neurodx.data.checks import check
from neurodx.data.people.subjects import near_matches
from neurodx.errors import UserError
from neurodx.presets import build, preset
from tests.data import test_manifest
from tests.data.test_manifest import every_reader, labels_in, save, table_of

VISITS = pd.DataFrame(
    [
        ("anna", "pd", "1", "usual", "north", 22),
        ("anna", "pd", "2", "dual", "north", 22),
        ("bob", "hc", "1", "usual", "south", 29),
        ("eva", "msa", "1", "dual", "north", 25),
        ("ida", "hc", "2", "usual", "north", 28),
    ],
    columns=["subject", "label", "visit", "task", "site", "moca"],
)


@pytest.fixture(autouse=True)
def same_seeds(monkeypatch):
    monkeypatch.setattr(test_manifest, "SEEDS", count())


def study(people=18, classes=("control", "pd", "msa")):
    """A usual and a dual-task row a person. Only the usual one tells the class."""
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"subject": [f"n{n}" for n in range(people)]})
    table["label"] = np.resize(classes, people)
    table["site"] = np.resize(["north", "south"], people)
    table["moca"] = rng.integers(18, 31, people)
    table = table.merge(pd.DataFrame({"task": ["usual", "dual"]}), how="cross")
    shift = 4 * (table["task"] == "usual") * pd.factorize(table["label"])[0]
    return table.assign(speed=shift + rng.normal(size=len(table)), sway=rng.normal(size=len(table)))


def quick(**settings):
    return neurodx.SubjectClassifier(model="svm", decision="mean", inner_folds=2, **settings)


def flow_of(cohort, classifier=None):
    results = neurodx.cross_validate(classifier or quick(), cohort, k=2, repeats=1, processes=1)
    return results, [tuple(row) for row in results.tables["flow"].fillna("").to_numpy()]


@every_reader
def test_what_is_kept_is_read_as_if_there_were_nothing_else(kind):
    table = table_of(kind, VISITS)
    settings = {"recording": "visit", "describe": ["moca"]}
    where = {"Task": "USUAL", "site": {"not": "south"}}
    cohort = neurodx.read(table, kind, where=where, **settings)
    by_hand = neurodx.read(table.query("task == 'usual' and site != 'south'"), kind, **settings)
    assert cohort.fingerprint == by_hand.fingerprint
    assert list(cohort.left_out) == ["eva", "bob"] and "site is not south" in cohort.left_out["bob"]
    assert "Left out 1 subject (eva): data.where asks that Task is USUAL." in cohort.notes
    assert list(cohort.described["moca"]) == [22, 28]
    assert "moca" not in [*cohort.covariates, *cohort.features]


@every_reader
@pytest.mark.parametrize("told_by", ["pattern", "table"])
def test_files_are_chosen_by_their_names_or_by_the_table_of_labels(kind, told_by, tmp_path):
    save(tmp_path, kind, {f"{r.subject}_0{r.visit}_{r.task}": {} for r in VISITS.itertuples()})
    pd.DataFrame({"pitch": np.arange(192.0) ** 2}).to_csv(
        tmp_path / "anna_03_voice.csv", index=False
    )
    pattern = "(?P<subject>.+)_(?P<recording>.+)_(?P<modality>.+)"
    if told_by == "table":
        pattern = pattern.replace("?P<modality>", "")
        VISITS.to_csv(tmp_path / "labels.csv", index=False)
    settings = {"pattern": pattern, "modality": "task"}
    if told_by == "table":
        settings["recording"] = "visit"
    cohort = neurodx.read(tmp_path, kind, where={"modality": "usual"}, **settings)
    assert list(cohort.subjects) == ["anna", "bob", "ida"] and list(cohort.left_out) == ["eva"]
    assert list(cohort.recordings.names) == ["01", "01", "02"]
    second = neurodx.read(tmp_path, kind, where={"recording": 2}, **settings)
    assert list(second.recordings.modalities) == ["dual", "usual"]

    (tmp_path / "anna_03_voice.csv").unlink()
    new = cohort.reader.read_new(tmp_path, cohort.features)
    assert list(new.recordings.modalities) == ["usual", "usual", "dual", "usual"]
    assert list(new.withheld) == ["eva"]


def test_samples_are_chosen_before_a_signal_is_cut():
    walk = table_of("gait_forces", VISITS[:1])
    walk["phase"] = np.where(walk["time"] < 1, "standing", "walking")
    by_hand = neurodx.read(walk[walk["time"] >= 1], "gait_forces").fingerprint
    assert by_hand != neurodx.read(walk, "gait_forces").fingerprint
    for where in {"phase": "walking"}, {"time": {"min": 1}}:
        assert neurodx.read(walk, "gait_forces", where=where).fingerprint == by_hand


def test_a_chosen_file_that_cannot_be_cut_still_stops_the_run(tmp_path):
    pd.DataFrame({"pitch": [1.5, 2.5], "task": "usual"}).to_csv(tmp_path / "anna.csv", index=False)
    with pytest.raises(UserError, match=r"anna\.csv: no one column is plainly the force"):
        neurodx.read(tmp_path, "gait_forces", where={"task": "usual"})


def test_one_visit_of_a_clinical_table_can_be_taken(tmp_path):
    rows = [("anna", "BL", "mci", 4), ("anna", "V2", "ad", 9), ("bob", "V2", "hc", 1)]
    rows += [("eva", "BL", "hc", 0)]
    clinical = pd.DataFrame(rows, columns=["subject", "event", "label", "cdr"])
    clinical.to_csv(labels := tmp_path / "clinical.csv", index=False)
    table = table_of("table", VISITS[["subject"]].drop_duplicates())
    cohort = neurodx.read(table, labels=labels, target="cdr", where={"event": "BL"})
    assert labels_in(cohort) == {"anna": "mci", "eva": "hc"}
    assert list(cohort.recordings.scores) == [4, 0] and list(cohort.left_out) == ["bob", "ida"]


@pytest.mark.parametrize(
    ("cells", "wanted", "kept"),
    [
        (["ON", "off", "Off ", ""], False, "bc"),
        ([1, 0, 1, 0], True, "ac"),
        (["01", "2", "1", "10"], np.int64(1), "ac"),
        ([59.5, 60, 70, np.nan], {"min": 60}, "bc"),
        (["59,5", "60,5", "70", "71"], {"min": 60, "max": 70}, "bc"),
        (["x", "y", "z", ""], {"not": ["x", "y"]}, "cd"),
        (["25.03.2023", "25.03.2024", "26.03.2024", ""], {"max": "2024-03-25"}, "ab"),
    ],
)
def test_values_match_as_people_write_them(cells, wanted, kept):
    table = table_of("table", pd.DataFrame({"subject": list("abcd"), "state": cells}))
    assert "".join(neurodx.read(table, where={"state": wanted}).subjects) == kept


def test_what_is_said_of_a_person_may_stand_in_one_row_but_a_mark_holds_for_its_own():
    table = study(6).assign(best=["x", ""] * 6)
    table.loc[table["task"] == "dual", ["label", "site", "moca"]] = np.nan
    cohort = neurodx.read(table, where={"site": "north", "task": "dual"}, describe="moca")
    assert labels_in(cohort) == {"n0": "control", "n2": "msa", "n4": "pd"}
    assert cohort.described["moca"].notna().all()
    assert list(neurodx.read(table, where={"best": "x"}).counts) == [1] * 6


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"where": {"taks": "usual"}}, "no column 'taks'. Did you mean 'task'"),
        ({"where": {"task": ["usual", "duel"]}}, "'duel', which is nowhere in 'task'. Did you"),
        ({"where": {"site": "north", "moca": {"min": 99}}}, "nobody is left"),
        ({"where": {"task": {"min": 1}}}, "'usual' in column 'task'"),
        ({"where": {"moca": {"above": 1}}}, "takes min, max and not"),
        ({"where": {"moca": {"min": "high"}}}, "'high' is no bound"),
        ({"where": "task == 'usual'"}, "gives the values to keep"),
        ({"where": {"task": []}}, "gives the values to keep"),
        ({"classes": ["control", "pdd"]}, "'pdd', which nobody has. Did you mean 'pd'"),
        ({"classes": {"a": ["pd"], "b": ["pd"]}}, "names 'pd' twice"),
        ({"classes": [["pd"], None]}, "keeps classes, as in"),
        ({"describe": ["mocca"]}, r"Did you mean 'moca'.*data\.describe"),
    ],
)
def test_a_slip_stops_the_run(settings, message):
    with pytest.raises(UserError, match=message):
        neurodx.read(study(6), **settings)


@every_reader
def test_classes_are_kept_and_joined(kind):
    table = table_of(kind, VISITS.drop_duplicates("subject")).replace("msa", "MSA")
    cohort = neurodx.read(table, kind, classes=[{"patient": ["PD", "msa"]}])
    assert labels_in(cohort) == {"anna": "patient", "eva": "patient"}
    assert cohort.left_out == dict.fromkeys(
        ["bob", "ida"], "class hc, which data.classes does not keep"
    )
    assert len(cohort.reader.read_new(table, cohort.features)) == 4


@pytest.mark.parametrize(
    ("classes", "labels"),
    [
        ("pd", "pd"),
        (["control", "pd"], "control pd"),
        ({"pd": "ill", "msa": "ill", "psp": "ill"}, "control ill ill"),
        ({"ill": ["pd", "msa"]}, "control ill ill"),
        ({"well": "control", "ill": ["pd"]}, "well ill"),
        (np.array(["msa", "pd"]), "pd msa"),
    ],
)
def test_each_form_of_classes(classes, labels):
    cohort = neurodx.read(study(3), classes=classes)
    assert list(cohort.labels) == labels.split()
    assert neurodx.read(study(3), classes=cohort.reader.classes).fingerprint == cohort.fingerprint


@pytest.mark.parametrize("kind", ["gait", "table"])
def test_a_simulated_cohort_is_chosen_from_too(kind):
    settings = {"classes": ["control", {"ill": ["pd", "als"]}], "where": {"age": {"min": 50}}}
    whole, cohort = (neurodx.read("simulated", kind, **each) for each in ({}, settings))
    wanted = (whole.labels != "hd") & (whole.covariates["age"][whole.subjects] >= 50).to_numpy()
    assert list(cohort.subjects) == list(whole.subjects[wanted]) and cohort.simulated
    assert cohort.classes == ("control", "ill") and len(cohort.left_out) == (~wanted).sum()
    assert list(cohort.labels == "control") == list(whole.labels[wanted] == "control")


def test_the_flow_counts_everyone_and_a_described_column_is_never_checked(tmp_path):
    table = study(36)
    clinical = table[["subject", "label", "moca"]].drop_duplicates()[2:]
    clinical.to_csv(labels := tmp_path / "clinical.csv", index=False)
    settings = {"labels": labels, "describe": ["moca"], "where": {"task": "usual", "site": "north"}}
    results, flow = flow_of(neurodx.read(table.drop(columns=["label", "moca"]), **settings))
    assert flow[:4] == [
        ("read", "", 36),
        ("left out", "data.where asks that site is north", 18),
        ("left out", "not in the table of labels", 1),
        ("analysed", "", 17),
    ]
    with_moca = [name for name, each in results.tables.items() if "moca" in each.to_csv()]
    assert with_moca == ["participants"]


def test_a_table_that_lacks_people_is_joined_unless_it_spells_them_otherwise(tmp_path):
    table, labels = study(6), tmp_path / "clinical.csv"
    clinical = table[["subject", "label", "site", "moca"]].drop_duplicates()
    clinical[1:].to_csv(labels, index=False)
    cohort = neurodx.read(table.drop(columns="moca"), labels=labels, covariates="moca")
    assert list(cohort.covariates["moca"].isna()) == [True] + [False] * 5
    assert "Not in clinical.csv: 1 subject (n0)." in cohort.notes
    bare = table[["subject", "speed", "sway"]]
    assert list(neurodx.read(bare, labels=labels, group="site").left_out) == ["n0"]
    clinical.replace("n0", "N_00").to_csv(labels, index=False)
    with pytest.raises(UserError, match=r"'n0' has no label.*spelled alike"):
        check(neurodx.read(bare, labels=labels))


def test_names_nearly_match_only_by_their_spelling():
    others = ["p_001", "sub-02", "P3", "HC04", "P50"]
    found = near_matches(["P1", "02", "3", "PD04", "P5"], others)
    assert found == {"P1": "p_001", "02": "sub-02", "3": "P3"}


def test_a_part_of_a_cohort_with_two_classes_trains():
    cohort = neurodx.read(study(), where={"task": "usual"})
    two = cohort.take(cohort.labels != "msa")
    assert "msa" not in repr(two)
    assert quick(sensitivity=0.8).fit(two).classes_ == ("control", "pd")
    assert flow_of(two)[0].summary["data"]["classes"] == ["control", "pd"]


@pytest.mark.filterwarnings("ignore:.*unlike")
def test_new_people_are_held_to_the_kind_of_row_and_nobody_vanishes(tmp_path):
    table = study(48)
    settings = {"where": {"task": "usual", "site": "north"}, "classes": ["control", "pd"]}
    quick(check_input=False).fit(neurodx.read(table, **settings)).save(tmp_path / "model")
    model = neurodx.load(tmp_path / "model")
    new = table[:10].copy()
    new.loc[new["subject"] == "n4", "task"] = "dual"
    answers = model.predict(new).set_index("subject")
    assert list(answers.index) == ["n0", "n1", "n2", "n3", "n4"]
    assert list(answers["prediction"][["n0", "n1", "n3"]]) == ["control", "pd", "control"]
    assert answers["prediction"]["n4"] == "undecided"
    assert "only where task is usual" in answers["reason"]["n4"]
    assert "task" in [column["name"] for column in model.card()["request"]]
    untold = model.read(new.query("task == 'usual'").drop(columns="task"))
    assert len(untold) == 4 and "Nothing tells the task of n0" in untold.notes[0]

    results = neurodx.evaluate(model, table, where={"site": "south"})
    assert list(results.tables["flow"]["subjects"][:4]) == [48, 24, 8, 16]
    with pytest.raises(UserError, match=r"no column 'task'.*data\.where=null"):
        neurodx.evaluate(model, table.drop(columns="task"))


@pytest.mark.filterwarnings("ignore:.*unlike")
def test_a_regressor_withholds_its_estimate_alike():
    table = study(24).drop(columns="label")
    cohort = neurodx.read(table, target="moca", where={"task": "usual"})
    answers = neurodx.SubjectRegressor(inner_folds=2).fit(cohort).predict(table[1:4])
    assert list(answers["prediction"].isna()) == [True, False]
    assert "only where task is usual" in answers["reason"][0]


def test_a_prepared_cohort_keeps_the_choice(tmp_path):
    settings = {"where": {"task": "usual", "site": "north"}, "describe": "moca"}
    cohort, path = neurodx.read(study(), **settings), tmp_path / "table.cohort"
    prepared.write(cohort, type(cohort.reader)(**settings).settings, path)
    for again in neurodx.read(path, **settings), cohort.reader.load(str(path)):
        assert (again.left_out, again.reader) == (cohort.left_out, cohort.reader)
        pd.testing.assert_frame_equal(again.described, cohort.described, check_index_type=False)
    with pytest.raises(UserError, match=r"other settings \(data\.where\)"):
        neurodx.read(path, **settings | {"where": {"task": "usual", "site": "south"}})


def test_a_published_sets_own_skips_and_classes_hold_beside_the_users(tmp_path):
    names = ["GaCo01_01", "GaCo02_01", "GaPt03_01", "GaPt18_01"]
    save(tmp_path, "gait_forces", {name: {} for name in names})
    (tmp_path / "format.txt").write_text("About the files")
    (tmp_path / "demographics.txt").write_text("ID\tAge\tGender\tStudy\nGaCo01\t60\t1\tGa\n")
    cohort = neurodx.read(tmp_path, "gaitpdb", skip="GaCo02*")
    assert labels_in(cohort) == {"GaCo01": "control", "GaPt03": "pd"}
    assert list(neurodx.read(tmp_path, "gaitpdb", classes=["pd"]).subjects) == ["GaPt03"]

    now = build(preset("data", "gaitpdb"), "data", without=("source",)).settings
    then = {key: now[key] for key in now.keys() - {"naming", "where", "describe"}}
    then["classes"] = {"Co": "control", "Pt": "pd"}  # as 0.2.0 stored them
    prepared.write(cohort, json.loads(json.dumps(then)), path := tmp_path / "gaitpdb.cohort")
    assert neurodx.read(path, "gaitpdb").fingerprint == cohort.fingerprint
