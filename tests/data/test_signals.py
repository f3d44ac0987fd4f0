"""Signals reach the cohort at one rate and in one unit, and long ones are read one at a time."""

import edfio
import numpy as np
import pandas as pd
import pytest

from neurodx.data import long, prepared
from neurodx.data.files.cells import read_table
from neurodx.data.files.clock import resampled
from neurodx.data.table import TableReader, excerpts
from neurodx.errors import UserError
from neurodx.views.description import Description
from neurodx.views.segments import Windows


def tremor(rate, seconds=4, phase=0.0):
    time = np.arange(round(rate * seconds)) / rate
    return time, 500 + 40 * np.sin(2 * np.pi * 5 * time + phase)


def people(folder, suffix):
    for number in range(6):
        (home := folder / ("control", "pd")[number % 2]).mkdir(exist_ok=True)
        yield number, home / f"P{number}{suffix}"


def write_edf(path, values, rate, unit="uV"):
    channels = [
        edfio.EdfSignal(channel, rate, label=f"ch{number}", physical_dimension=unit)
        for number, channel in enumerate(np.atleast_2d(values), 1)
    ]
    edfio.Edf(channels).write(path)


@pytest.mark.parametrize(("rate", "wanted"), [(250, 100), (142.3, 111), (100, 256), (1000, 20)])
def test_resampling_keeps_a_slow_wave_and_its_gaps(rate, wanted):
    time, wave = tremor(rate)
    changed = resampled(np.where((time > 1) & (time < 1.3), np.nan, wave), rate, wanted)
    time, expected = tremor(wanted)
    assert len(changed) == pytest.approx(len(expected), abs=1)
    clear = np.flatnonzero((time > 2) & (time < 3.4))
    np.testing.assert_allclose(changed[clear], expected[clear], atol=1)
    assert np.isnan(changed).sum() / wanted == pytest.approx(0.3, abs=2 / min(rate, wanted))


def test_what_is_too_fast_for_the_new_rate_does_not_fold_back():
    hum = np.sin(2 * np.pi * 90 * np.arange(2000) / 500)
    assert np.abs(resampled(hum, 500, 100)[20:-20]).max() < 0.01


@pytest.mark.parametrize(
    ("clock", "ticks"), [("time", 1), ("Time (ms)", 1000), ("t", 1000), ("ts", 1000)]
)
def test_a_clock_shows_that_the_rate_differs_with_the_class(tmp_path, clock, ticks):
    for number, path in people(tmp_path, ".csv"):
        time, wave = tremor((250, 100)[number % 2], phase=number)
        pd.DataFrame({clock: time * ticks, "x": wave}).round(3).to_csv(path, index=False)
    cohort = TableReader().load(str(tmp_path))
    assert (cohort.rate, cohort.features, set(cohort.counts)) == (100, ("x",), {400})
    assert list(cohort.covariates["sampling rate"]) == [250, 100] * 3
    for number, rows in enumerate(cohort.by_subject()):
        np.testing.assert_allclose(rows[20:-20, 0], tremor(100, phase=number)[1][20:-20], atol=0.5)

    time, wave = tremor(500)
    new = cohort.reader.read_new(pd.DataFrame({clock: time * ticks, "x": wave}), cohort.features)
    assert (new.rate, len(new.values)) == (100, 400)
    as_stored_before = TableReader().read_new(path.with_name("P1.csv"), cohort.features)
    assert as_stored_before.rate is None


def test_numbered_channels_under_a_clock_are_no_waveform(tmp_path):
    for number, path in people(tmp_path, ".csv"):
        channels = {f"ch{at}": tremor(100, phase=number + at / 9)[1] for at in range(1, 41)}
        pd.DataFrame({"time": tremor(100)[0], **channels}).to_csv(path, index=False)
    cohort = TableReader().read(tmp_path)
    new = cohort.reader.read_new(path, cohort.features)
    assert (cohort.rate, cohort.waveform, new.rate, new.waveform) == (100, False, 100, False)


@pytest.mark.parametrize("step", [0.8, 1.05, 800])
def test_strides_and_heartbeats_are_no_samples(tmp_path, step):
    rng = np.random.default_rng(0)
    for number, path in people(tmp_path, ".csv"):
        lengths = step * (1 + number / 20) * rng.normal(1, 0.02, 200)
        pd.DataFrame({"time": lengths.cumsum(), "length": lengths}).to_csv(path, index=False)
    cohort = TableReader().read(tmp_path)
    assert (cohort.rate, set(cohort.counts)) == (None, {200})


def test_rate_and_units_may_be_settings(tmp_path):
    for number, path in people(tmp_path, ".csv"):
        pd.DataFrame({"force": tremor(50, phase=number)[1]}).to_csv(path, index=False)
    cohort = TableReader(rate=50, units={"Force": "N"}).read(tmp_path)
    assert (cohort.rate, cohort.units, set(cohort.counts)) == (50, ("N",), {200})
    for settings in {"rate": "fast"}, {"rate": -1}, {"units": "N"}:
        with pytest.raises(UserError, match=f"data.{next(iter(settings))}"):
            TableReader(**settings)


def test_a_new_file_is_brought_to_the_models_rate_and_unit(tmp_path):
    for number, path in people(tmp_path, ".edf"):
        write_edf(path, [tremor(100, phase=number + channel / 9)[1] for channel in range(4)], 100)
    cohort = TableReader().load(str(tmp_path))
    assert not cohort.waveform
    faster = [tremor(200, phase=channel / 9)[1] / 1000 for channel in range(4)]
    write_edf(path, faster, 200, "mV")
    new = cohort.reader.read_new(path, cohort.features)
    assert (new.rate, new.units, new.waveform) == (100, cohort.units, False)
    np.testing.assert_allclose(new.values[20:-20], cohort.values[20:380], atol=0.5)
    read_apart = TableReader(rate=200, rows="step").read_new(path, cohort.features)
    np.testing.assert_allclose(cohort.reader.conformed(read_apart).values, new.values)
    write_edf(path, faster, 200, "degC")
    with pytest.raises(UserError, match="'ch1' is in degC in one recording, and in µV"):
        cohort.reader.read_new(path, cohort.features)


@pytest.fixture(params=[".edf", ".csv"])
def held_and_long(request, tmp_path, monkeypatch):
    """Two visits a person, read whole; and read as if the second visits were long."""
    rng = np.random.default_rng(0)
    for number, path in people(tmp_path, ""):
        rate = (100, 50)[number % 2]
        for visit, seconds in (1, 4), (2, 40 + number):
            values = rng.normal(size=(2, rate * seconds))
            file = path.with_name(f"{path.name}_{visit}{request.param}")
            if request.param == ".edf":
                write_edf(file, values, rate)
            else:
                table = pd.DataFrame(values.T, np.arange(rate * seconds) / rate, ["ch1", "ch2"])
                table.to_csv(file, index_label="time")
    reader = TableReader(pattern="(?P<subject>.+)_")
    held = reader.read(tmp_path)
    monkeypatch.setattr(excerpts, "LONG_FILE", 3000)
    monkeypatch.setattr(excerpts, "EXCERPT", 1200)
    return held, reader.read(tmp_path)


def test_a_model_sees_long_recordings_whole(held_and_long):
    held, excerpted = held_and_long
    assert len(excerpted.values) < len(held.values) / 2
    assert excerpted.summary()[:4] == held.summary()[:4]
    for view in Description().fitted(excerpted), Windows(length=64, step=32):
        for chosen in np.arange(6), np.array([1, 4]):
            seen = long.transformed_by(view, excerpted.take(chosen).with_features(["ch2"]))
            expected = view(held.take(chosen).with_features(["ch2"]))
            np.testing.assert_allclose(seen.values, expected.values)
            assert seen.summary()[:4] == expected.summary()[:4]


def test_what_cannot_be_held_is_refused(held_and_long, monkeypatch, tmp_path):
    _, excerpted = held_and_long
    monkeypatch.setattr(long, "MOST_VALUES", 10_000)
    with pytest.raises(UserError, match="Use table_best"):
        long.transformed_by(Windows(length=64, step=32), excerpted)
    with pytest.raises(UserError, match="too long to be held in one prepared file"):
        prepared.write(excerpted, {}, tmp_path / "a.cohort")


def test_a_fast_channel_of_a_wfdb_record_keeps_its_content(tmp_path):
    emg, force = np.sin(2 * np.pi * 50 * np.arange(800) / 200 + 1), np.linspace(0, 9, 40)
    (tmp_path / "a.hea").write_text(
        "a 2 10 40\na.dat 16x20 1000/mV 16 0 0 0 0 EMG\na.dat 16 100/N 16 0 0 0 0 force\n"
    )
    frames = np.column_stack([emg.reshape(40, 20) * 1000, force * 100])
    frames.round().astype("<i2").tofile(tmp_path / "a.dat")
    table = read_table(tmp_path / "a.hea")
    assert (table.rate, table.units) == (200, {"EMG": "mV", "force": "N"})
    np.testing.assert_allclose(table.cells["EMG"], emg, atol=0.001)
    np.testing.assert_allclose(table.cells["force"][::20], force, atol=0.05)


@pytest.mark.parametrize(("onset", "gap"), [(b"+3", 100), (b"+9", 200)])
def test_a_pause_in_an_edf_file_is_a_gap(tmp_path, onset, gap):
    signals = [
        edfio.EdfSignal(np.repeat([0.0, 0, 10], rate), rate, label=f"at {rate}")
        for rate in (100, 25)
    ]
    whole = edfio.Edf(signals, annotations=[edfio.EdfAnnotation(0, None, "start")]).to_bytes()
    paused = whole.replace(b"EDF+C", b"EDF+D").replace(b"+2\x14\x14", onset + b"\x14\x14")
    (tmp_path / "a.edf").write_bytes(paused)
    expected = np.repeat([0, np.nan, 10], [200, gap, 100])
    for _, values in read_table(tmp_path / "a.edf").cells.items():
        np.testing.assert_allclose(values, expected, atol=0.001)


def paused_tremors(folder, seconds, stamps=lambda time: time, clock="time"):
    """At 100 Hz. The device stands still after 150 samples."""
    for number, path in people(folder, ".csv"):
        time, wave = tremor(100, phase=number)
        time = time + seconds * (np.arange(400) >= 150)
        pd.DataFrame({clock: stamps(time), "x": wave}).round(3).to_csv(path, index=False)


@pytest.mark.parametrize(("seconds", "gap"), [(0, 0), (0.3, 30), (600, 200)])
@pytest.mark.parametrize("excerpted", [False, True])
def test_a_pause_in_a_tables_clock_is_a_gap(tmp_path, monkeypatch, seconds, gap, excerpted):
    if excerpted:
        monkeypatch.setattr(excerpts, "EXCERPT", 256)
        monkeypatch.setattr(excerpts, "LONG_FILE", 600)
    paused_tremors(tmp_path, seconds)
    cohort = TableReader().load(str(tmp_path))
    assert (cohort.rate, cohort.long is not None) == (100, excerpted)
    expected = np.insert(tremor(100)[1], [150] * gap, np.nan)
    for read in cohort, cohort.reader.read_new(tmp_path / "control/P0.csv", cohort.features):
        np.testing.assert_allclose(long.in_full(read).by_subject()[0][:, 0], expected, atol=1e-3)


def test_uneven_clocks_have_no_pauses(tmp_path):
    random = np.random.default_rng(0)
    taps = np.cumsum(random.normal(0.18, 0.02, 400) + (np.arange(400) == 150))
    for stamps in (
        lambda time: time + random.uniform(0, 0.006, 400),  # late
        lambda time: np.floor(time.round(3) * 20) / 20,  # of packets
        lambda time: taps,
    ):
        paused_tremors(tmp_path, 0, stamps)
        cohort = TableReader().load(str(tmp_path))
        assert cohort.rate
        assert set(cohort.counts) == {400}
