import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import neurodx
from neurodx.commands.cli import main
from neurodx.data.cohort import Cohort
from neurodx.data.eyes import windows
from neurodx.measures.recordings import RecordingMeasures


def series(lengths, seed=0):
    """Each person has two recordings of this length, which drift."""
    rng, parts = np.random.default_rng(seed), []
    for person, length in enumerate(lengths):
        for walk in "ab":
            sway = rng.normal(size=length).cumsum()
            parts.append(pd.DataFrame({"subject": f"p{person}", "walk": walk, "sway": sway}))
    return pd.concat(parts, ignore_index=True)


def test_a_series_is_measured_whole_and_apart():
    rows = series([40, 900, 40, 3])
    rows.loc[[5, 300], "sway"] = np.nan
    table = neurodx.measure(neurodx.read(rows, recording="walk")).table
    expected = rows.groupby(["subject", "walk"])["sway"].agg(
        ["size", "mean", "std", lambda x: x.diff().abs().mean()]
    )
    names = [f"{each} of sway" for each in ("mean", "standard deviation", "step-to-step change")]
    assert list(zip(table["subject"], table["recording"], strict=True)) == list(expected.index)
    assert np.allclose(table[["segments", *names]], expected)


@pytest.mark.parametrize("kind", ["gait", "sca2", "table"])
def test_a_measure_does_not_depend_on_who_else_is_there(kind):
    if kind == "table":
        cohort = neurodx.read(series([50, 7, 300, 50]), recording="walk")
    else:
        cohort = neurodx.read("simulated", kind, subjects=8)
    together, alone = (neurodx.measure(each).table for each in (cohort, cohort.take(np.array([1]))))
    own = together[together["subject"] == cohort.subjects[1]].reset_index(drop=True)
    pd.testing.assert_frame_equal(own[alone.columns], alone)


def tremor(folder, rates):
    """A file for each person: 6 s of a slow sway, with a tremor that 50 Hz cannot hold."""
    folder.mkdir()
    for person, rate in enumerate(rates):
        time = np.arange(round(6 * rate)) / rate
        noise = np.random.default_rng(person).normal(0, 0.1, len(time))
        emg = np.sin(2 * np.pi * time) + np.sin(2 * np.pi * 37 * time) + noise
        table = pd.DataFrame({"time (s)": time, "emg": emg})
        table.to_csv(folder / f"{'abc'[person]}.csv", index=False)
    return folder


@pytest.mark.parametrize("form", ["held", "long", "prepared"])
def test_a_signal_is_measured_at_its_own_rate(tmp_path, monkeypatch, form):
    if form == "long":
        monkeypatch.setattr("neurodx.data.table.excerpts.LONG_FILE", 2000)
        monkeypatch.setattr("neurodx.data.table.excerpts.EXCERPT", 512)
    rates = [200, 50, 50.3]
    source = folder = tremor(tmp_path / "all", rates)
    if form == "prepared":
        main(["prepare", f"data.source={folder}", f"output_dir={tmp_path}"])
        source = tmp_path / "table.cohort"
    cohort = neurodx.read(source)
    assert cohort.rate == 50 and bool(cohort.long) == (form == "long")
    signals = [pd.read_csv(path)["emg"] for path in sorted(folder.iterdir())]
    expected = [
        [len(emg), emg.mean(), emg.std(), rate * emg.diff().abs().mean()]
        for emg, rate in zip(signals, rates, strict=True)
    ]
    names = [f"{each} of emg" for each in ("mean", "standard deviation", "change per second")]

    def measures_of(cohort):
        return neurodx.measure(cohort).table[["segments", *names]]

    assert np.allclose(measures_of(cohort), expected)
    assert np.allclose(measures_of(cohort.take(np.array([0, 2]))), expected[::2])
    assert np.allclose(measures_of(neurodx.read(tremor(tmp_path / "one", [200]))), expected[0])


def test_a_rate_that_is_set_holds_for_all(tmp_path):
    table = neurodx.measure(neurodx.read(tremor(tmp_path / "all", [200, 100]), rate=50)).table
    assert table["standard deviation of emg"].tolist() == pytest.approx([0.5**0.5] * 2, abs=0.02)


def test_one_row_keeps_its_names_beside_what_is_known_of_it():
    rows = pd.DataFrame({"subject": list("bbaa"), "speed": [1.5, 1.25, 0.75, 1.0]})
    rows = rows.assign(repairs=[4.0, 2, 3, 9], age=[61, 60, 70, 71], sara=[8, 6, 11, 12.5])
    rows["date"] = ["2021-03-01", "2020-03-01", "2020-05-01", "2021-05-01"]
    table = neurodx.measure(neurodx.read(rows, when="date", target="sara")).table
    expected = rows.iloc[[2, 3, 1, 0]]
    for name in ("subject", "speed", "repairs", "age", "sara"):
        assert table[name].tolist() == expected[name].tolist()
    assert table["when"].tolist() == pd.to_datetime(expected["date"]).tolist()
    assert table["years"].round(2).tolist() == [0, 1, 0, 1]
    assert table["repairs_"].tolist() == [""] * 4


def test_walks_have_the_gait_measures_with_units_and_repairs(strides):
    strides.loc[10, ["left stride", "right stride"]] = 9.0
    cohort = neurodx.read(strides, "gait", distinct=True)
    measures = neurodx.measure(cohort)
    first, feet = measures.table.iloc[0], cohort.by_subject()[0][:, :2]
    assert first["stride time"] == pytest.approx(np.median(feet, axis=0).mean())
    variation = feet.std(axis=0, ddof=1) / feet.mean(axis=0)
    assert first["CV of stride time"] == pytest.approx(100 * variation.mean())
    assert first["repairs"].startswith("Left out as turns or stops")
    twice = neurodx.read(
        strides.assign(walk=strides.index % 2), "gait", distinct=True, recording="walk"
    )
    assert neurodx.measure(twice).table["repairs"][0].startswith("Over all this person's")
    units = measures.units.set_index("measure")["unit"]
    assert (units["stride time"], units["swing asymmetry"]) == ("s", "%")


def test_scaled_saccades_get_no_degrees_and_no_seconds():
    ramps = np.array(
        [np.interp(range(192), [96 - half, 96 + half], [-0.5, 0.5]) for half in (20, 40)]
    )
    details = {"waveform": True, "segment": "saccade"}
    measures = neurodx.measure(Cohort.from_rows(ramps, ["a", "b"], {}, windows.FEATURES, **details))
    assert measures.units["unit"].tolist() == ["samples", "% per sample"]
    rise, speed = measures.table[measures.units["measure"]].to_numpy().T
    assert rise == pytest.approx([32, 64], abs=1)
    assert speed == pytest.approx([2.5, 1.25])


def test_a_long_recording_is_measured_whole(tmp_path, monkeypatch):
    monkeypatch.setattr("neurodx.data.table.excerpts.LONG_FILE", 2000)
    monkeypatch.setattr("neurodx.data.table.excerpts.EXCERPT", 512)
    signals = np.random.default_rng(0).normal(size=(3, 30_000)).cumsum(axis=1)
    for name, signal in zip(("ann", "bob", "cy"), signals, strict=True):
        pd.DataFrame({"emg": signal}).to_csv(tmp_path / f"{name}.csv", index=False)
    cohort = neurodx.read(tmp_path)
    assert cohort.long
    table = neurodx.measure(cohort).table
    assert table["segments"].tolist() == [30_000] * 3
    assert np.allclose(table["standard deviation of emg"], signals.std(axis=1, ddof=1))


def test_as_a_view_it_gives_new_people_the_columns_of_training():
    training = neurodx.read(pd.DataFrame({"subject": list("abc"), "speed": [1.0, 2, 4]}))
    new = Cohort.from_rows(np.array([[1.0], [2]]), ["d", "d"], {}, ["speed"])
    seen = RecordingMeasures().fitted(training)(new)
    assert (seen.features, seen.values.tolist()) == (("speed",), [[1.5]])


@pytest.mark.slow
def test_it_needs_no_heavy_library(tmp_path):
    program = f"""
import sys
from neurodx.commands.cli import main
main(["measure", "data=gait", "tracking.uri=null", "output_dir={tmp_path}"])
assert not {{"sklearn", "torch", "mlflow", "scipy.stats"}} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", program], check=True)
