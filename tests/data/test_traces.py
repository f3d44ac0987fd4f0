import numpy as np
import pandas as pd
import pytest

from neurodx.data.sca2 import Sca2Reader
from neurodx.data.traces import TraceReader
from neurodx.data.windows import FEATURES, OFFSETS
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


def test_a_blink_costs_one_window_however_it_is_written(tmp_path):
    table = trace()
    blink = table.time.between(3.25, 3.4)
    lines = "\n".join(table.angle.astype(str).mask(blink, ""))
    (tmp_path / "bare.txt").write_text(lines)
    for source in (table[~blink], table.assign(angle=table.angle.mask(blink)), tmp_path):
        cohort = TraceReader(rate=200).read_new(source, FEATURES)
        assert_steps(cohort, 3)
        assert cohort.notes[-1].endswith("window: 1.")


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


@pytest.mark.parametrize("name", ["anna.csv", "sick/C1.csv"])
def test_a_label_is_never_guessed(tmp_path, name):
    with pytest.raises(UserError, match="has no label"):
        TraceReader().read(save(tmp_path, [name]))


def test_a_recording_without_saccades_is_named(tmp_path):
    save(tmp_path, ["S1.csv"], trace().assign(angle=0))
    with pytest.raises(UserError, match=r"S1\.csv: no saccade"):
        TraceReader().read(tmp_path)
    cohort = TraceReader().read(save(tmp_path, ["C1.csv"]))
    assert list(cohort.subjects) == ["C1"] and "S1.csv" in cohort.notes[1]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda t: t[["angle"]], "no time column"),
        (lambda t: t.assign(time=t.index), "samples or milliseconds"),
        (lambda t: pd.concat([t, t]), "row 1501: 'time' does not rise"),
        (lambda t: t.assign(angle=t.angle * 30), "Convert pixels"),
        (lambda t: t.set_axis(["time", "a"], axis=1).assign(b=1), "data.angle"),
        (lambda t: t.assign(angle=t.angle.astype(str).mask(t.index == 9, "x")), "row 10: 'x'"),
        (lambda t: t.assign(angle=np.nan), "no saccade"),
        (lambda t: t[:1], "fewer than two"),
    ],
)
def test_what_is_unclear_is_refused_with_the_cause(change, cause):
    with pytest.raises(UserError, match=cause):
        TraceReader().read_new(change(trace()), FEATURES)
