"""Every reader learns whose a file is from the same manifest."""

from dataclasses import asdict, dataclass, fields, replace
from itertools import count

import numpy as np
import pandas as pd
import pytest

import neurodx
from neurodx.commands.cli import main
from neurodx.data.checks import check
from neurodx.data.gait.columns import FEATURES, from_phases
from neurodx.data.people.settings import People
from neurodx.data.signal_reader import Segments, SignalReader
from neurodx.errors import UserError
from neurodx.presets import CONF, build, preset
from tests.data.test_traces import step

VISITS = pd.DataFrame(
    {
        "subject": ["anna", "anna", "bob"],
        "label": ["ataxia", "ataxia", "hc"],
        "visit": ["first", "second", "first"],
        "date": ["2023-03-25", "2024-03-24", "2023-05-01"],
        "sara": [8.5, 12, np.nan],
        "task": ["usual", "dual", "usual"],
        "age": [60, 61, 70],
    }
)
NAMED = {"target": "sara", "when": "date", "modality": "task", "covariates": ["age"]}


def measures(rng):
    return pd.DataFrame(rng.normal(1, 0.1, (6, 2)), columns=["pitch", "jitter"])


def strides(rng):
    stride = rng.normal(1.1, 0.02, (6, 2))
    return pd.DataFrame(from_phases(stride, 0.36 * stride), columns=FEATURES)


def forces(rng):
    time = np.arange(300) / 50
    phase = time / rng.uniform(1, 1.2) + 0.1 * np.sin(time + rng.uniform(0, 6))
    left, right = ((phase + shift) % 1 < 0.62 for shift in (0, 0.5))
    return pd.DataFrame({"time": time, "left": 1.0 * left, "right": 1.0 * right})


def saccades(rng):
    return pd.DataFrame(rng.uniform(-0.5, 0.5, (3, 192))).add_prefix("t")


def gaze(rng):
    time = np.arange(300) / 100
    return pd.DataFrame({"time": time, "angle": 30 * step(time - 1.5) + rng.normal(0, 0.03, 300)})


KINDS = {
    "table": measures,
    "gait": strides,
    "gait_forces": forces,
    "sca2": saccades,
    "eye_traces": gaze,
}
every_reader = pytest.mark.parametrize("kind", KINDS)
SEEDS = count()


@pytest.fixture(autouse=True)
def same_seeds(monkeypatch):
    monkeypatch.setitem(globals(), "SEEDS", count())


def recording(kind, **columns):
    return KINDS[kind](np.random.default_rng(next(SEEDS))).assign(**columns)


def table_of(kind, visits):
    return pd.concat([recording(kind, **row) for row in visits.to_dict("records")])


def save(folder, kind, files):
    """`files` has each one's further columns."""
    for name, columns in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        recording(kind, **columns).to_csv(folder / f"{name}.csv", index=False)
    return folder


def labels_in(cohort):
    return dict(zip(cohort.subjects, cohort.labels, strict=True))


def assert_visits(cohort):
    recordings = cohort.recordings
    assert (list(cohort.subjects), list(recordings.owners)) == (["anna", "bob"], [0, 0, 1])
    np.testing.assert_array_equal(recordings.scores, VISITS["sara"])
    np.testing.assert_array_equal(recordings.when, VISITS["date"].to_numpy("datetime64[s]"))
    assert list(recordings.modalities) == list(VISITS["task"])
    assert cohort.target == "sara" and "sara" not in cohort.features


@pytest.mark.parametrize(
    "kind", sorted({file.stem for file in (CONF / "data").glob("*.yaml")} - {"combined"})
)
def test_every_config_has_the_people_settings_and_its_readers_own_naming(kind):
    config = preset("data", kind)
    reader = build(config, "data", without=("source",))
    settings = config.keys() - {"_target_", "source"} | {"person"}  # Only new files have one.
    assert {each.name for each in fields(People)} <= settings
    assert settings == asdict(reader).keys()
    if kind != "gaitpdb":  # Older models and configs go by the reader's own.
        assert reader.naming == type(reader)().naming


@every_reader
@pytest.mark.parametrize("visit", ["visit", None])
def test_columns_give_scores_dates_and_modalities_to_new_people_too(kind, visit):
    table = table_of(kind, VISITS)
    cohort = neurodx.read(table, kind, recording=visit, **NAMED)
    assert_visits(cohort)
    assert labels_in(cohort) == {"anna": "ataxia", "bob": "hc"}
    assert list(cohort.recordings.covariates["age"]) == [60, 61, 70]
    assert list(cohort.covariates["age"]) == [60, 70]
    assert_visits(cohort.reader.read_new(table, cohort.features))
    assert {"sara", "date", "task"} <= cohort.reader.input_columns(cohort).keys()
    bare = cohort.reader.read_new(recording(kind), cohort.features)
    assert (len(bare), bare.recordings, bare.target) == (1, None, None)


@every_reader
def test_a_table_of_labels_may_have_a_row_for_each_visit(kind, tmp_path):
    save(tmp_path, kind, {f"{row.subject}_{row.visit}": {} for row in VISITS.itertuples()})
    VISITS[::-1].to_csv(tmp_path / "labels.csv", index=False)
    pattern = "(?P<subject>.+)_(?P<recording>.+)"
    cohort = neurodx.read(tmp_path, kind, pattern=pattern, recording="visit", **NAMED)
    assert_visits(cohort)
    assert list(cohort.recordings.covariates["age"]) == [60, 61, 70]
    assert_visits(cohort.reader.read_new(tmp_path, cohort.features))
    with pytest.raises(UserError, match=r"'anna' has more than one .*data\.recording"):
        neurodx.read(tmp_path, kind, pattern=pattern, **NAMED)


@every_reader
def test_a_pattern_finds_them_in_paths(kind, tmp_path):
    names = ["2023-03-25/anna_usual_8.5", "2024-03-24/anna_dual_12", "2023-05-01/bob_usual_"]
    pattern = "(?P<when>.+)/(?P<subject>.+)_(?P<modality>.+)_(?P<target>.*)"
    save(tmp_path, kind, {name: {} for name in names})
    cohort = neurodx.read(tmp_path, kind, pattern=pattern, target="sara")
    assert_visits(cohort)
    assert cohort.classes == ()


@every_reader
def test_a_score_alone_parts_the_recordings_in_the_order_of_the_file(kind):
    visits = VISITS[["subject"]].assign(sara=[12, 8.5, 3])
    recordings = neurodx.read(table_of(kind, visits), kind, target="sara").recordings
    assert (list(recordings.scores), list(recordings.names)) == ([12, 8.5, 3], ["1", "2", "1"])


@every_reader
def test_labels_are_optional_until_a_classifier_is_trained(kind):
    table = table_of(kind, VISITS[1:][["subject", "label"]])
    renamed = table.rename(columns={"label": "disease"})
    cohort = neurodx.read(renamed, kind)
    assert (list(cohort.labels), cohort.classes) == (["", ""], ())
    with pytest.raises(UserError, match=r"no column 'label'.*disease.*data\.label"):
        check(cohort)
    with pytest.raises(UserError, match=r"no column 'desease'\. Did you mean 'disease'"):
        neurodx.read(renamed, kind, label="desease")
    with pytest.raises(UserError, match=r"subject 'bob' has no label\. Fill it in"):
        check(neurodx.read(table.replace("hc", ""), kind))


@every_reader
@pytest.mark.parametrize("folders", [("hc", "pd"), ("control", "ataxia")])
def test_a_folder_is_the_class_whatever_letter_its_people_are_numbered_by(kind, folders, tmp_path):
    expected = {"S01": folders[0], "S02": folders[0], "P01": folders[1], "P02": folders[1]}
    save(tmp_path, kind, {f"{label}/{name}": {} for name, label in expected.items()})
    assert labels_in(neurodx.read(tmp_path, kind)) == expected


@every_reader
def test_a_column_beats_a_pattern_and_a_pattern_beats_a_folder(kind, tmp_path):
    files = {"north/A_anna": {"disease": "ataxia"}, "south/N_bob": {"disease": "none"}}
    save(tmp_path, kind, files)
    settings = {}
    for further, labels in [
        ({}, ["north", "south"]),
        ({"pattern": "(?P<label>.)_"}, ["a", "n"]),
        ({"label": "disease"}, ["ataxia", "none"]),
    ]:
        settings |= further
        assert [each.lower() for each in neurodx.read(tmp_path, kind, **settings).labels] == labels


@every_reader
@pytest.mark.parametrize(
    ("misfiled", "settings", "source"),
    [("a/eva", {}, "its folder"), ("a_eva", {"pattern": "^(?P<label>.)[_/]"}, "data.pattern")],
)
def test_a_conflict_stops_the_run(kind, misfiled, settings, source, tmp_path):
    files = {"a/anna": {"label": "a"}, "b/bob": {"label": "b"}, misfiled: {"label": "b"}}
    save(tmp_path, kind, files)
    with pytest.raises(UserError, match=f"eva' has two labels, 'b' and 'a', which {source}"):
        neurodx.read(tmp_path, kind, **settings)
    labels = neurodx.read(tmp_path, kind, label_changes="last", **settings).labels
    assert sorted(labels) == ["a", "b", "b"]


@pytest.mark.parametrize(
    ("kind", "names", "labels"),
    [
        ("eye_traces", ["x/C1", "x/S1", "y/C2", "y/P1"], "control control presymptomatic sick"),
        ("gait_forces", ["x/control1", "y/park1"], "control pd"),
    ],
)
def test_published_names_in_folders_of_sites(kind, names, labels, tmp_path):
    save(tmp_path, kind, {name: {} for name in names})
    assert list(neurodx.read(tmp_path, kind).labels) == labels.split()


def test_folders_of_visits_never_make_two_people_of_one_in_a_study_of_scores(tmp_path):
    save(tmp_path, "table", {"v1/01": {"sara": 3}, "v2/01": {"sara": 4}})
    with pytest.raises(UserError, match="names the same subject") as error:
        neurodx.read(tmp_path, target="sara")
    offered = str(error.value).split("data.pattern='")[1].split("'")[0]
    cohort = neurodx.read(tmp_path, target="sara", pattern=offered)
    assert (list(cohort.subjects), list(cohort.recordings.scores)) == (["01"], [3, 4])
    assert list(cohort.reader.read_new(tmp_path, cohort.features).subjects) == ["01"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"sara": [8, 12, 3], "visit": "first"}, "two scores, 8 and 12"),
        ({"sara": [8, "high", 3]}, "row 7: 'high' in column 'sara' is not a plain number"),
        ({"sara": [8, -999, 3]}, r"-999 in column 'sara' looks like a code"),
        ({"task": ["usual", "", "usual"]}, "row 7: the modality is empty"),
    ],
)
def test_what_is_unclear_about_a_recording_stops_the_run(change, message):
    table = table_of("table", VISITS.assign(task="usual").assign(**change))
    with pytest.raises(UserError, match=message):
        neurodx.read(table, recording="visit", target="sara", modality="task")


def test_a_score_need_not_be_on_every_row_and_must_agree_with_the_table(tmp_path):
    table = table_of("table", VISITS[["subject", "visit", "sara"]])
    sparse = table.assign(sara=table["sara"].where(table.index == 0))
    cohort = neurodx.read(sparse, recording="visit", target="sara", keep="*")
    np.testing.assert_array_equal(cohort.recordings.scores, VISITS["sara"])
    assert "sara" not in cohort.features
    with pytest.raises(UserError, match="empty in most rows"):
        neurodx.read(sparse, target="sara")
    VISITS.assign(sara=[8.5, 13, 0]).to_csv(tmp_path / "people.csv")
    with pytest.raises(UserError, match=r"score is 12\.0 here, and 13\.0 by .*people\.csv"):
        neurodx.read(table, recording="visit", target="sara", labels=tmp_path / "people.csv")


def times(column, name="date", **settings):
    table = pd.DataFrame({"subject": [*"abc"], "x": [1.5, 2.7, 0.2], name: column})
    return neurodx.read(table, when=name, **settings).recordings.when


@pytest.mark.parametrize(
    "form",
    [
        *("%Y-%m-%d", "%Y/%m/%d", "%Y%m%d", "%d.%m.%Y", "%d/%m/%Y", "%m/%d/%y", "%d-%m-%Y"),
        *("%d %b %Y", "%B %d, %Y", "%d-%b-%y", "%d%b%Y", "%Y-%m-%dT%H:%M:%SZ", "%a %d/%m/%Y %H:%M"),
    ],
)
def test_dates_as_people_type_them(form):
    dates = pd.to_datetime(["2024-02-01", "2023-12-25", None])
    np.testing.assert_array_equal(times(dates.strftime(form)), dates)


def test_a_date_that_may_be_either_way_round_is_asked_about():
    column = ["01/02/2024", "03/03/2024", ""]
    with pytest.raises(UserError, match=r"row 1: '01/02/2024'.*data\.date_order=dmy"):
        times(column)
    assert str(times(column, date_order="dmy")[0]).startswith("2024-02-01")
    assert str(times(column, date_order="mdy")[0]).startswith("2024-01-02")


@pytest.mark.parametrize(
    ("name", "column"),
    [
        ("days", [0, 182.625, 730.5]),
        ("Follow-up (months)", ["0", "6,0", "24"]),
        ("yearsSinceBaseline", [0, 0.5, 2]),
        ("visit", ["month 0", "6 months", "2 years"]),
        ("elapsed", pd.to_timedelta([0, 182.625, 730.5], "D")),
    ],
)
def test_a_number_has_its_unit_in_its_name_or_beside_it(name, column):
    np.testing.assert_allclose(times(column, name) / np.timedelta64(1, "D"), [0, 182.625, 730.5])


@pytest.mark.parametrize(
    ("column", "message"),
    [
        ([1, 2, 3], "its name gives no one unit"),
        (["25/12/2023", "12/25/2023", ""], "has both"),
        (["2024-02-01", "March", ""], "row 2: 'March' in column 'date' is no date"),
        (["2024-02-30", "", ""], "is no date"),
    ],
)
def test_what_is_no_time_is_named(column, message):
    with pytest.raises(UserError, match=message):
        times(column)


def test_prepare_takes_scores_without_labels_and_train_asks_for_those(tmp_path, capsys):
    table_of("table", VISITS.drop(columns="label")).to_csv(tmp_path / "a.csv", index=False)
    settings = ["data.target=sara", "data.when=date", "data.modality=task"]
    main(["prepare", f"data.source={tmp_path}/a.csv", f"output_dir={tmp_path}", *settings])
    assert "Score sara: in 2 of 3 recordings" in capsys.readouterr().out
    path = tmp_path / "table.cohort"
    assert_visits(neurodx.read(path, **NAMED | {"covariates": []}))
    with pytest.raises(SystemExit):
        main(["train", "+experiment=table_best", f"data.source={path}", *settings])
    assert "no column 'label'" in capsys.readouterr().err


def test_a_new_kind_of_signal_only_cuts_segments(tmp_path):
    @dataclass(frozen=True)
    class Seconds(SignalReader):
        segment_features = ("mean",)

        def cut(self, signal, place):
            samples = signal.cells["angle"].astype(float).to_numpy()
            return Segments(samples.reshape(-1, 100).mean(axis=1, keepdims=True))

    table_of("eye_traces", VISITS).to_csv(tmp_path / "all.csv", index=False)
    reader = replace(Seconds(), **NAMED)
    assert_visits(cohort := reader.read(tmp_path))
    assert list(cohort.recordings.counts) == [3, 3, 3]


def test_real_visits_and_conditions(public_data):
    folder = public_data / "cohorts"
    path = folder / "telemonitoring/telemonitoring.csv"
    calls = neurodx.read(path, target="motor_updrs", recording="visit", when="days").recordings
    visits = pd.read_csv(path).groupby(["subject", "visit"])
    np.testing.assert_allclose(calls.scores, visits["motor_updrs"].mean())
    days = calls.when / np.timedelta64(1, "D")
    np.testing.assert_allclose(days, visits["days"].min(), atol=1e-4)

    path = folder / "balance/balance.csv"
    trials = neurodx.read(path, target="minibest", recording="trial", modality="condition")
    assert (len(trials), set(trials.recordings.names)) == (163, {"1", "2", "3"})
    assert len(trials.recordings.names) == len(pd.read_csv(path))
    assert trials.features == ("COParea", "COPvelo", "COPmfreq")
