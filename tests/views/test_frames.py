import numpy as np
import pytest

import neurodx
from neurodx.commands.build import methods_of
from neurodx.commands.config import load
from neurodx.data.cohort import Cohort
from neurodx.errors import UserError
from neurodx.evaluation.folds.plan import families
from neurodx.views.frames import Frames
from neurodx.views.span import Span


def cohort_of(series, owners=None, labels="ab"):
    """Each series is time × channel, and a recording of its owner."""
    lengths = [len(each) for each in series]
    owners = [f"p{number}" for number in owners or range(len(series))]
    return Cohort.from_rows(
        np.concatenate(series),
        np.repeat(owners, lengths),
        {name: labels[int(name[1:]) % len(labels)] for name in owners},
        ["left", "right"][: series[0].shape[1]],
        np.repeat(np.arange(len(series)), lengths).astype(str),
    )


def noise(*lengths, seed=0):
    random = np.random.default_rng(seed)
    return [random.normal(5, 1, (length, 2)) for length in lengths]


@pytest.mark.parametrize("gaps", [0, 0.1])
def test_measures_follow_their_definitions(gaps):
    (rows,) = noise(200)
    rows[np.random.default_rng(1).random(rows.shape) < gaps] = np.nan
    seen = Frames(frames=2, share=0.5, length=2)(cohort_of([rows]))
    last_frame = dict(zip(seen.features, seen.values[0, :, 1], strict=True))
    x, other = rows.T
    change = np.array([np.nanmean(x[t + 4 : t + 8]) - np.nanmean(x[t : t + 4]) for t in range(193)])
    late = change[-96:]
    expected = {
        "90th percentile of left": np.nanquantile(x[100:], 0.9),
        "mean of right": np.nanmean(other[100:]),
        "typical change at scale 4 of left": np.median(abs(late)),
        "excess of rises at scale 4 of left": np.mean(late > 0) - np.mean(late < 0),
        "steepness of rises at scale 4 of left": (late * abs(late)).sum() / (late**2).sum(),
        "persistence at scale 4 of left": np.sign(change[4:] * change[:-4])[-94:].mean(),
        "gap between left and right": np.nanmean(abs(x - other)[100:]),
    }
    assert {name: last_frame[name] for name in expected} == pytest.approx(expected, abs=1e-5)


def test_a_recording_is_seen_alone_and_its_length_adds_no_windows():
    series, view = noise(300, 5000, 1, 40), Frames(scales=5, span=Span(200))
    seen = view(cohort_of(series, owners=[0, 0, 1, 2]))
    assert seen.counts.tolist() == [16, 8, 8]
    alone = np.concatenate([view(cohort_of([each])).values for each in series])
    np.testing.assert_array_equal(seen.values, alone)
    unmeasured = np.isnan(seen.values[-1, :, 0])
    assert unmeasured.tolist() == ["scale 16" in name for name in seen.features]


@pytest.mark.parametrize("longer", [1.5, 4])
def test_no_measure_of_noise_tells_long_recordings_from_short_ones(longer):
    lengths = np.random.default_rng(0).uniform(160, 240, 60) * np.tile([1, longer], 30)
    seen = Frames()(cohort_of(noise(*lengths.astype(int))))
    windows = seen.values.reshape(60, 8, -1, 10)
    scatter = np.abs(np.diff(windows)).mean(axis=(1, 3))  # from frame to frame, of each measure
    assert np.nanmedian(np.nanmean(scatter[::2], 0) / scatter[1::2].mean(0)) == pytest.approx(
        1, 0.03
    )


def test_the_scales_come_from_the_training_recordings():
    for typical, scales in (8, 2), (127, 5), (128, 6), (5000, 9):
        assert Frames().fitted(cohort_of(noise(typical, typical))).scales == scales
    assert Frames(scales=3).fitted(cohort_of(noise(5000))).scales == 3


def test_rounding_gives_a_flat_stretch_no_direction():
    steps = np.random.default_rng(0).integers(0, 4, (50, 2)).repeat(12, axis=0)
    whole, decimal = (Frames()(cohort_of([each])) for each in (steps, steps * 0.037 + 0.1))
    directions = [name.startswith(("excess", "persistence")) for name in whole.features]
    np.testing.assert_allclose(decimal.values[:, directions], whole.values[:, directions])


def test_a_waveform_is_a_recording_with_one_window(monkeypatch):
    monkeypatch.setattr("neurodx.views.frames.WAVEFORMS_AT_ONCE", 2)
    rows = np.random.default_rng(0).normal(size=(5, 64))
    samples = [f"t{number}" for number in range(64)]
    cohort = Cohort.from_rows(rows, list("xxxyy"), {"x": "a", "y": "b"}, samples, waveform=True)
    seen = Frames()(cohort)
    assert seen.counts.tolist() == [3, 2]
    as_series = Frames(frames=10)(cohort_of(list(rows[..., None])))
    np.testing.assert_allclose(seen.values, as_series.values)


def test_a_few_rows_are_no_series():
    with pytest.raises(UserError, match=r"has 3 steps.*table_best"):
        Frames().check(cohort_of(noise(3, 3, 3)))


def test_the_network_finds_a_slow_rhythm_in_any_unit_and_survives_saving(tmp_path):
    """The classes have the same values, in order for one and shuffled for the other."""

    def people(seed):
        random, series = np.random.default_rng(seed), []
        for number in range(12):
            x = np.sin(np.arange(random.integers(500, 700)) / 16)
            x += random.normal(0, 1, len(x))
            series.append(1e-6 * (random.permutation(x) if number % 2 else x)[:, None])
        return cohort_of(series)

    classifier = neurodx.experiment("table_network").set_params(coverage=None).fit(people(0))
    new = people(1)
    answers = classifier.predict(new)
    assert answers["prediction"].tolist() == new.labels.tolist()
    classifier.save(tmp_path / "model")
    assert neurodx.load(tmp_path / "model").predict(new).equals(answers)


def test_the_decision_rules_share_one_network():
    more = [
        "+decision@baselines.hybrid.decision=psmerge",
        "+baselines.hybrid.model=${model}",
    ]
    (family,) = families(methods_of(load("train", ["+experiment=table_network", *more])))
    assert list(family) == ["network", "hybrid"]
