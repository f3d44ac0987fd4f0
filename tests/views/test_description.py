from dataclasses import replace

import numpy as np
import pytest
from scipy import signal, stats

from neurodx.data.cohort import Block, Cohort
from neurodx.errors import UserError
from neurodx.stats.summaries import quantiles
from neurodx.views.description import Description, WindowDescription, WindowDetail
from neurodx.views.side_by_side import SideBySide
from neurodx.views.span import Span
from neurodx.views.statistics.detail import KERNELS

pytestmark = pytest.mark.filterwarnings("error")


def cohort_of(recordings, **details):
    owners = np.repeat([f"s{n}" for n in range(len(recordings))], [len(r) for r in recordings])
    names = [f"c{n}" for n in range(recordings[0].shape[1])]
    return Cohort.from_rows(np.vstack(recordings), owners, {}, names, **details)


def described(recording, **details):
    view = Description()(cohort_of([recording], **details))
    return dict(zip(view.features, view.values[0], strict=True))


def test_quantiles_agree_with_numpy_around_gaps():
    rng = np.random.default_rng(0)
    x = np.where(rng.random((4, 3, 30)) < 0.3, np.nan, rng.normal(size=(4, 3, 30)))
    shares = [0, 0.05, 0.5, 0.77, 1]
    np.testing.assert_allclose(quantiles(x, shares), np.nanquantile(x, shares, axis=-1))


def test_statistics_agree_with_scipy():
    x = np.random.default_rng(0).uniform(size=(200, 2)) ** 2
    x[5, 0] = np.nan
    found, known = described(x), np.delete(x[:, 0], 5)
    assert found["median of c0"] == pytest.approx(np.median(known))
    assert found["standard deviation of c0"] == pytest.approx(known.std())
    assert found["interquartile range of c0"] == pytest.approx(stats.iqr(known))
    assert found["skewness of c0"] == pytest.approx(stats.skew(known))
    assert found["kurtosis of c0"] == pytest.approx(stats.kurtosis(known, fisher=False))
    assert found["trend of c1"] == pytest.approx(stats.pearsonr(range(200), x[:, 1])[0])


def test_it_finds_rhythm_memory_and_coupling():
    noise = np.random.default_rng(0).normal(size=(3000, 3))
    slow = signal.lfilter([1], [1, -0.7], noise[:, 0])
    wave = np.sin(2 * np.pi * np.arange(3000) / 12)
    found = described(np.column_stack([slow, wave, noise[:, 1], np.roll(noise[:, 1], 1), -slow]))
    assert found["autocorrelation of c0"] == pytest.approx(0.7, abs=0.04)
    assert found["main period of c1"] == pytest.approx(12)
    assert found["power at periods of 8–16 steps of c1"] == pytest.approx(100)
    assert found["lead of c2 over c3"] == pytest.approx(1, abs=0.05)
    assert found["correlation of c0 and c4"] == pytest.approx(-1, abs=0.02)


def test_waveforms_show_a_slow_minority():
    time = np.linspace(-1, 1, 96)
    widths = np.r_[np.full(16, 0.05), np.full(4, 0.3)][:, None]
    found = described(np.tanh((time - 0.5) / widths), waveform=True, segment="saccade")
    low, high = (
        found[f"{end} end of the saccade steepest change per sample"] for end in ("low", "high")
    )
    assert high / low == pytest.approx(6, rel=0.1)
    assert found["average saccade time of the steepest change"] == pytest.approx(75, abs=1.5)


@pytest.mark.parametrize("waveform", [False, True])
@pytest.mark.parametrize("columns", [1, 2, 7, 40])
def test_any_subject_is_described_the_same_alone_and_in_company(waveform, columns):
    rng = np.random.default_rng(columns)
    recordings = [rng.normal(size=(rows, columns)) for rows in (1, 2, 9, 50, 50, 50, 50, 50)]
    recordings[3][rng.random((50, columns)) < 0.5] = np.nan
    recordings[4][:] = np.nan
    recordings[5][:] = 0.1
    recordings[6] *= -1e200
    cohort = cohort_of(recordings, waveform=waveform)
    describe = Description(Span(50))
    view = describe(cohort)
    assert view.values.shape == (8, len(set(view.features))) == (8, len(view.units))
    assert (view.counts.tolist(), view.segment, view.waveform) == ([1] * 8, "subject", False)
    assert not np.isinf(view.values).any()
    for subject in range(8):
        alone = describe(cohort.take([subject]))
        assert alone.features == view.features
        np.testing.assert_allclose(alone.values[0], view.values[subject], 1e-4, 1e-5)


def test_one_row_gives_each_value_once():
    found = described(np.array([[3.0, -2.0]]))
    known = {name: value for name, value in found.items() if not np.isnan(value)}
    assert known == {"c0": 3, "c1": -2}


def test_a_flat_channel_has_no_dynamics():
    found = described(np.full((50, 1), 0.1))
    assert found["standard deviation of c0"] == 0
    assert np.isnan([found["skewness of c0"], found["main period of c0"]]).all()


def test_a_change_of_unit_moves_only_what_has_that_unit():
    cohort = cohort_of([np.random.default_rng(0).normal(size=(80, 3))], units=("s",) * 3)
    before, after = (
        Description()(cohort),
        Description()(replace(cohort, values=cohort.values * 1e3)),
    )
    factors = np.where(np.array(before.units) == "s", 1e3, 1)
    np.testing.assert_allclose(after.values, before.values * factors)


def test_changes_over_time_scales_agree_with_their_definitions():
    x = np.random.default_rng(0).normal(size=400).cumsum() + 1e6
    found = described(x[:, None])
    changes = x[16:] - x[:-16]
    averages = np.convolve(x, np.ones(16) / 16, "valid")
    stretches = np.convolve(abs(np.diff(x)), np.ones(16) / 16, "valid")
    expected = {
        "median change in c0 over 16 steps": np.median(abs(changes)),
        "upward share of changes in c0 over 16 steps": np.mean(changes > 0),
        "mean change of c0 averaged over 16 steps": abs(averages[16:] - averages[:-16]).mean(),
        "change in c0 in calm stretches of 16 steps": np.quantile(stretches, 0.1),
    }
    assert {name: found[name] for name in expected} == pytest.approx(expected, rel=1e-4)


def test_a_signal_is_described_in_seconds():
    found = described(np.sin(2 * np.pi * np.arange(1000) / 20)[:, None], rate=100)
    assert found["main period of c0"] == pytest.approx(0.2)
    assert found["power at periods of 0.16–0.32 s of c0"] == pytest.approx(100)
    assert "median change in c0 over 0.04 s" in found


def test_each_filter_gives_an_output_of_a_plain_convolution():
    x = np.random.default_rng(0).normal(size=40)
    seen = WindowDetail()(cohort_of([x[:, None]]))
    dilated = [np.kron(kernel, np.eye(d)[0])[: 8 * d + 1] for kernel in KERNELS for d in (1, 2)]
    outputs = np.concatenate([np.correlate(x, kernel) for kernel in dilated])
    sized, shaped = np.split(seen.values[0], 2)
    for values in sized, shaped * np.ptp(np.quantile(x, [0.1, 0.9])):
        assert abs(values[:, None] - outputs).min(axis=1).max() < 1e-5
    assert seen.blocks == (Block(len(seen.features), readable=False),)


def test_one_wild_row_does_not_move_the_winsorised_mean():
    x = np.random.default_rng(0).normal(size=(21, 1))
    expected = stats.mstats.winsorize(x[:, 0], 0.1).mean()
    x[x.argmax()] = 1e6
    assert described(x)["robust mean of c0"] == pytest.approx(expected)


def test_views_side_by_side_say_whose_each_column_is():
    cohort = cohort_of(list(np.arange(24.0).reshape(4, 3, 2)))
    seen = SideBySide([WindowDescription(), WindowDetail()]).fitted(cohort)(cohort)
    assert seen.blocks == (Block(16, levels=2), Block(6))
    assert seen.features[:2] == ("robust mean of c0", "robust mean of c1")
    assert seen.values[1, seen.features.index("c1 in row 3")] == 11
    with pytest.raises(UserError, match="same segments"):
        SideBySide([WindowDescription(), WindowDetail(Span(2))])(cohort)


def test_thousands_of_features_get_level_and_spread_alone():
    cohort = cohort_of([np.random.default_rng(0).normal(size=(40, 3000))])
    assert len(SideBySide([WindowDescription(), WindowDetail()])(cohort).features) == 7 * 3000
