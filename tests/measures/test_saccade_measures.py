from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import neurodx
from benchmarks import lund
from neurodx.commands.cli import main
from neurodx.data.eyes.windows import FEATURES
from neurodx.errors import UserError

AMPLITUDES = [10, -20, 30, -15, 25, -8, 12, -24, 20, -30]
LEVEL = "main sequence: peak velocity at 10°"


def task(level=300, latency=0.2, gain=0.9, rate=250, seed=0, amplitudes=AMPLITUDES):
    """Simulated: the target jumps every 2 s, and the eye follows at `level` °/s for 10°."""
    time = np.arange((2 * len(amplitudes) + 1) * rate) / rate
    angle, target = np.random.default_rng(seed).normal(0, 0.03, len(time)), np.zeros(len(time))
    for number, jump in enumerate(amplitudes):
        onset, size = 1 + 2 * number, abs(gain * jump)
        duration = np.pi / 2 * size / (level * np.sqrt(size / 10))
        done = ((time - onset - latency) / duration).clip(0, 1)
        angle += gain * jump * (1 - np.cos(np.pi * done)) / 2
        target += jump * (time >= onset)
    return pd.DataFrame({"subject": "ann", "time": time, "angle": angle, "target": target})


def measured(samples, **settings):
    return neurodx.measure(neurodx.read(samples, "eye_traces", **settings)).table.iloc[0]


@pytest.mark.parametrize(("level", "rate"), [(300, 250), (300, 1000), (55, 200), (55, 500)])
def test_brisk_and_slow_saccades(level, rate):
    found, sizes = measured(task(level, rate=rate)), 0.9 * np.abs(AMPLITUDES)
    peaks = level * np.sqrt(sizes / 10)
    assert found["saccades"] == 10
    assert found["saccade amplitude"] == pytest.approx(np.median(sizes), rel=0.01)
    assert found["saccade peak velocity"] == pytest.approx(np.median(peaks), rel=0.03)
    assert found["saccade duration"] == pytest.approx(np.median(1571 * sizes / peaks), rel=0.1)
    assert found["saccade latency"] == pytest.approx(200, abs=10)
    assert found["saccade gain"] == pytest.approx(0.9, abs=0.01)
    assert found[LEVEL] == pytest.approx(level, rel=0.03)
    assert found["main sequence: exponent"] == pytest.approx(0.5, abs=0.03)


def test_one_amplitude_gives_the_level_and_no_exponent():
    found = measured(task(amplitudes=[30, -30] * 5))
    assert found[LEVEL] == pytest.approx(300, rel=0.03)
    assert "main sequence: exponent" not in found


def oblique(t):
    columns = {"x": 0.6 * t.angle, "y": 0.8 * t.angle}
    return columns | {"Target X": 0.6 * t.target, "Target Y": 0.8 * t.target}


def after(t, seconds):
    """Whether the target has just jumped."""
    return (t.time >= 1) & ((t.time - 1) % 2 < seconds)


@pytest.mark.parametrize(
    ("form", "settings", "gain"),
    [
        (oblique, {}, 0.9),
        (lambda t: {"x": t.angle, "y": 0.0, "stimulus_x (deg)": t.target}, {}, 0.9),
        (lambda t: {"angle": t.angle, "Ziel": t.target}, {"stimulus": "ziel"}, 0.9),
        (
            lambda t: {"x": 900 + 40 * t.angle, "target x": 900 + 40 * t.target},
            {"pixels_per_degree": 40},
            0.9,
        ),
        (lambda t: {"angle": t.angle, "target [px]": 900 + 40 * t.target}, {}, None),
        (lambda t: {"angle": t.angle, "stimulus": after(t, 1).astype(int)}, {}, None),
    ],
)
def test_the_stimulus_as_tables_have_it(form, settings, gain):
    samples = task()
    found = measured(samples[["subject", "time"]].assign(**form(samples)), **settings)
    assert found["saccade latency"] == pytest.approx(200, abs=10)
    assert found.get("saccade gain") == pytest.approx(gain, abs=0.01)


def test_a_stimulus_that_appears_is_measured_from_the_eye():
    samples = task(gain=1)
    found = measured(samples.assign(target=samples["target"].where(after(samples, 1))))
    assert found[["saccade latency", "saccade gain"]].tolist() == pytest.approx([200, 1], rel=0.05)


@pytest.mark.parametrize("target", ["face.png", 5.0, np.nan])
def test_no_onset_gives_no_latency(target):
    found = measured(task().assign(target=target))
    assert "saccade latency" not in found and found["saccades"] == 10


def test_guesses_and_blinks_give_no_latency():
    assert "saccade latency" not in measured(task(latency=0.03))
    samples = task(latency=0.7)
    samples.loc[samples["time"].between(1.1, 1.2), ["angle", "target"]] = np.nan
    (saccades,) = neurodx.read(samples, "eye_traces").saccades
    assert np.isnan(saccades[3]).tolist() == [True] + [False] * 9


def test_a_named_stimulus_must_be_there_but_not_in_new_people():
    samples = task().rename(columns={"target": "dot"})
    with pytest.raises(UserError, match="dit"):
        measured(samples, stimulus="dit")
    reader = neurodx.read(samples, "eye_traces", stimulus="dot").reader
    assert len(reader.read_new(samples.drop(columns="dot"), FEATURES).values) == 10


def test_they_stay_with_their_recording_and_are_no_features(tmp_path):
    levels = {("cy", "b"): 200, ("ann", "b"): 100, ("cy", "a"): 300, ("bob", "a"): 400}
    parts = [
        task(level, seed=level).assign(subject=who, visit=visit)
        for (who, visit), level in levels.items()
    ]
    still = task(amplitudes=[]).assign(subject="ann", visit="a")
    pd.concat([still, *parts]).to_csv(source := tmp_path / "gaze.csv", index=False)
    settings = ["data=eye_traces", "data.recording=visit"]
    main(["prepare", *settings, f"data.source={source}", f"output_dir={tmp_path}"])
    for path in source, tmp_path / "eye_traces.cohort":
        cohort = neurodx.read(path, "eye_traces", recording="visit")
        assert cohort.features == FEATURES
        assert cohort.fingerprint == replace(cohort, saccades=None).fingerprint
        for some in cohort, cohort.take(np.array([2])):
            found = neurodx.measure(some).table.set_index(["subject", "recording"])[LEVEL]
            expected = {key: level for key, level in levels.items() if key[0] in some.subjects}
            assert found.to_dict() == pytest.approx(expected, rel=0.03)


def test_against_the_coder_of_the_lund_recordings(public_data):
    ratios = np.divide(*lund.paired_measures(lund.recordings(public_data / "lund2013")))
    assert ratios.shape[1] > 300
    assert np.nanmedian(ratios, axis=1) == pytest.approx([1, 1, 1], abs=0.05)
    assert (np.nanmedian(np.abs(ratios - 1), axis=1) < [0.02, 0.1, 0.12]).all()
