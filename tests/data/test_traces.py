from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from neurodx.data.checks import check
from neurodx.data.eyes.windows import FEATURES, OFFSETS
from neurodx.data.sca2 import Sca2Reader
from neurodx.data.traces import TraceReader
from neurodx.errors import UserError


def step(time, duration=0.12):
    return 0.5 * np.sin(np.pi * (time / duration).clip(-0.5, 0.5))


def trace(rate=200, duration=0.12):
    """Four saccades of 30°, at 1.5, 3, 4.5 and 6 s."""
    time = np.arange(round(7.5 * rate)) / rate
    angle = sum((-1) ** n * 30 * step(time - 1.5 * n, duration) for n in range(1, 5))
    noise = np.random.default_rng(0).normal(0, 0.03, len(time))
    return pd.DataFrame({"time": time, "angle": angle + noise})


def save(folder, names, table=None):
    for name in names:
        (folder / name).parent.mkdir(exist_ok=True)
        (trace() if table is None else table).to_csv(folder / name, index=False)
    return folder


def assert_steps(cohort, count=4, duration=0.12):
    assert cohort.values == pytest.approx(np.tile(step(OFFSETS, duration), (count, 1)), abs=0.07)


@pytest.mark.parametrize("duration", [0.12, 0.6])
@pytest.mark.parametrize("rate", [120, 200, 1000])
def test_any_rate_gives_the_same_rising_windows(rate, duration):
    cohort = TraceReader().read_new(trace(rate, duration), FEATURES)
    assert_steps(cohort, duration=duration)
    assert cohort.waveform and cohort.features == Sca2Reader(subjects=6).simulate().features
    assert np.abs(cohort.values).max(axis=1).tolist() == [0.5] * 4


@pytest.mark.parametrize(
    ("form", "settings"),
    [
        (lambda t: {"Time (ms)": (t.time * 1e3).round(), "Angle [°]": t.angle}, {}),
        (lambda t: {"timestamp": 8e9 + t.time * 1e6, "EOG": t.angle, "target": 3}, {}),
        (lambda t: {"t": t.time, "x": 0.6 * t.angle, "y": -0.8 * t.angle}, {}),
        (lambda t: {"zeit": t.time, "a": 1, "b": t.angle}, {"time": "zeit", "angle": "b"}),
        (lambda t: {"time": t.index, "angle": t.angle}, {"rate": 300}),
        (lambda t: {"left eye": t.angle}, {"rate": 300}),
    ],
)
def test_ordinary_columns_and_units(tmp_path, form, settings):
    save(tmp_path, ["new.csv"], pd.DataFrame(form(trace(300))))
    assert_steps(TraceReader(**settings).read_new(tmp_path / "new.csv", FEATURES))


def test_a_blink_within_a_window_is_the_same_however_it_is_written(tmp_path):
    table = trace()
    blink = table.time.between(3.25, 3.4)
    lines = "\n".join(table.angle.astype(str).mask(blink, ""))
    (tmp_path / "bare.txt").write_text(lines)
    for source in (table[~blink], table.assign(angle=table.angle.mask(blink)), tmp_path):
        for finder, count, fate in (2, 3, "left out"), (3, 4, "filled out"):
            cohort = TraceReader(rate=200, finder=finder).read_new(source, FEATURES)
            assert_steps(cohort, count)
            assert fate in cohort.notes[-1] and cohort.notes[-1].endswith("window: 1.")


def test_labels_come_from_names_and_folders_and_one_register_is_one_person(tmp_path):
    names = ["C020_left.csv", "C020_right.csv", "P3.csv", "control/1.csv", "sick/1.csv"]
    cohort = TraceReader().read(save(tmp_path, names))
    assert list(zip(cohort.subjects, cohort.labels, cohort.counts, strict=True)) == [
        ("C020", "control", 8),
        ("control-1", "control", 4),
        ("P3", "presymptomatic", 4),
        ("sick-1", "sick", 4),
    ]


def test_a_table_of_labels_gives_any_classes(tmp_path):
    (tmp_path / "labels.csv").write_text("Subject;Label\n007;ataxia\nS1;normal\n")
    cohort = TraceReader().read(save(tmp_path, ["007.csv", "S1.csv"]))
    assert list(cohort.subjects) == ["007", "S1"] and list(cohort.labels) == ["ataxia", "normal"]


def test_a_table_of_labels_may_not_contradict_a_label_column(tmp_path):
    (tmp_path / "labels.csv").write_text("subject,label\nanna,ataxia\n")
    with pytest.raises(UserError, match="'anna' has two labels"):
        TraceReader().read(save(tmp_path, ["anna.csv"], trace().assign(label="normal")))


@pytest.mark.parametrize("names", [["anna_s1.csv", "bob_s1.csv"], ["S1/anna.csv", "S1/bob.csv"]])
def test_people_who_share_a_code_are_not_one_person(tmp_path, names):
    assert list(TraceReader().read_new(save(tmp_path, names), FEATURES).counts) == [4, 4]
    with pytest.raises(UserError, match="names register 'S1', as does"):
        TraceReader().read(tmp_path)


@pytest.mark.parametrize("second", ["bob/S1_left.csv", "bob/S1_right.csv"])
def test_one_code_in_two_folders_is_refused(tmp_path, second):
    with pytest.raises(UserError, match=r"[Rr]ename one"):
        TraceReader().read_new(save(tmp_path, ["anna/S1_left.csv", second]), FEATURES)


def test_a_saved_index_with_gaps_is_passed_over(tmp_path):
    trace().drop(index=9).rename(columns={"angle": "left eye"}).to_csv(tmp_path / "a.csv")
    assert_steps(TraceReader().read_new(tmp_path, FEATURES))


def test_one_table_may_hold_several_people():
    table = pd.concat(trace().assign(subject=name, label=name * 2) for name in "ab")
    assert list(TraceReader().read(table).labels) == ["aa", "bb"]


@pytest.mark.parametrize("name", ["anna.csv", "C1_S2.csv"])
def test_a_label_is_never_guessed(tmp_path, name):
    with pytest.raises(UserError, match="has no label"):
        check(TraceReader().read(save(tmp_path, [name])))


@pytest.mark.parametrize("angle", [0, np.nan])
def test_a_person_without_saccades_stays_with_one_empty_row(tmp_path, angle):
    save(tmp_path, ["S1.csv", "C1_left.csv"], trace().assign(angle=angle))
    with pytest.raises(UserError, match=r"no saccade was found, nor in .*S1\.csv"):
        TraceReader().read(tmp_path)
    assert np.isnan(TraceReader().read_new(tmp_path, FEATURES).values).all()
    cohort = TraceReader().read(save(tmp_path, ["C1_right.csv"]))
    assert list(cohort.labels) == ["control", "sick"] and list(cohort.counts) == [4, 1]
    assert np.isnan(cohort.values).all(axis=1).tolist() == [False] * 4 + [True]
    assert "found: S1." in cohort.notes[2] and "C1_left.csv" in cohort.notes[3]


def test_people_numbered_within_their_class_are_not_one_register(tmp_path):
    names = ["control_p0.csv", "control_p1_left.csv", "control_p1_right.csv", "sick_p0.csv"]
    cohort = TraceReader().read(save(tmp_path, names))
    assert list(zip(cohort.subjects, cohort.labels, cohort.counts, strict=True)) == [
        ("control_P0", "control", 4),
        ("control_P1", "control", 8),
        ("sick_P0", "sick", 4),
    ]


def test_a_pattern_finds_all_four_parts(tmp_path):
    names = ["oslo/ataxia-anna-s1.csv", "oslo/ataxia-anna-s2.csv", "rome/normal-bob-s1.csv"]
    pattern = r"(?P<group>\w+)/(?P<label>\w+)-(?P<subject>\w+)-(?P<recording>\w+)"
    cohort = TraceReader(pattern=pattern).read(save(tmp_path, names))
    assert list(cohort.subjects) == ["anna", "bob"] and list(cohort.labels) == ["ataxia", "normal"]
    assert list(cohort.groups) == ["oslo", "rome"]
    assert list(cohort.recordings.names) == ["s1", "s2", "s1"]


def test_takes_of_one_person_are_refused_until_a_pattern_joins_them():
    table = pd.concat(
        trace(50).assign(subject=f"N{person}_{take}", label="ab"[person % 2])
        for person in range(12)
        for take in (1, 2)
    )
    with pytest.raises(UserError, match="takes of 12 people"):
        TraceReader().read(table)
    cohort = TraceReader(pattern=r"(?P<subject>N\d+)").read(table)
    assert len(cohort) == 12 and len(cohort.recordings.names) == 24


def test_the_first_finder_keeps_its_own_threshold():
    time = np.arange(1000) / 200
    table = pd.DataFrame({"time": time, "angle": 1.23 * step(time - 2, 0.06)})
    assert not np.isnan(TraceReader(finder=1).read_new(table, FEATURES).values).any()
    assert np.isnan(TraceReader().read_new(table, FEATURES).values).all()


def test_columns_give_recordings_groups_and_covariates(tmp_path):
    trials = pd.concat(trace().assign(trial=trial, Age=61) for trial in (1, 2))
    save(tmp_path, ["anna.csv", "bob.csv"], trials)
    (tmp_path / "labels.csv").write_text("subject,label,family,sex\nanna,a,x,F\nbob,b,y,M\n")
    reader = TraceReader(recording="trial", group="family", covariates=["age", "sex"])
    cohort = reader.read(tmp_path)
    assert list(cohort.recordings.counts) == [4] * 4 and list(cohort.groups) == ["x", "y"]
    assert cohort.covariates.to_dict("list") == {"age": [61, 61], "sex": ["F", "M"]}
    assert_steps(reader.read_new(trace(), FEATURES))
    for setting in ("recording", "group", "covariates"):
        with pytest.raises(UserError, match=f"no column 'site'.*data.{setting}"):
            replace(reader, **{setting: "site"}).read(tmp_path)
    (tmp_path / "labels.csv").write_text("subject,label,family,sex\nanna,a,x,F\nbob,b,,M\n")
    with pytest.raises(UserError, match="'bob' has no group"):
        reader.read(tmp_path)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda t: t[["angle"]], "no time column"),
        (lambda t: t.assign(time=t.index), "samples or milliseconds"),
        (lambda t: pd.concat([t, t]), "row 1501: 'time' does not rise"),
        (lambda t: t.assign(angle=t.angle * 30), "For pixels, head it"),
        (lambda t: t.set_axis(["time", "a"], axis=1).assign(b=1), "data.angle"),
        (lambda t: t.assign(angle=t.angle.astype(str).mask(t.index == 9, "x")), "row 10: 'x'"),
        (lambda t: t[:1], "fewer than two"),
    ],
)
def test_what_is_unclear_is_refused_with_the_cause(change, cause):
    with pytest.raises(UserError, match=cause):
        TraceReader().read_new(change(trace()), FEATURES)


@pytest.mark.parametrize(
    ("names", "labels"),
    [
        (["study_p019_all_gaze", "study_p020_all_gaze"], ["", ""]),
        (["S01", "S02"], ["", ""]),
        (["C01", "P01"], ["control", ""]),
        (["C020", "S008"], ["control", "sick"]),
        (["C020", "P003", "S008"], ["control", "presymptomatic", "sick"]),
        (["presymptomatic/P003", "control_p1"], ["control", "presymptomatic"]),
    ],
)
def test_a_participants_number_is_no_class(tmp_path, names, labels):
    cohort = TraceReader().read(save(tmp_path, [f"{name}.csv" for name in names]))
    assert list(cohort.labels) == labels
    if "" in labels:
        with pytest.raises(UserError, match="may stand for any participant"):
            check(cohort)


def test_a_naming_of_ones_own_is_trusted(tmp_path):
    cohort = TraceReader(naming="(?P<control>c)|(?P<pd>p)").read(
        save(tmp_path, ["C1.csv", "P1.csv"])
    )
    assert list(cohort.labels) == ["control", "pd"]


def test_a_pause_between_trials_is_no_lost_gaze(tmp_path):
    paused = trace().assign(time=lambda table: table["time"] + 5 * (table["time"] > 3.7))
    cohort = TraceReader().read(save(save(tmp_path, ["C1.csv"]), ["S1.csv"], paused))
    assert "share of gaps" not in cohort.covariates
