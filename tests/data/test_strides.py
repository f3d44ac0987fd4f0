"""The stride finder, on simulated forces whose heel strikes are known, and on published strides."""

import numpy as np
import pytest

import neurodx
from benchmarks import strides as published
from neurodx.data.gait.columns import COLUMNS
from neurodx.errors import UserError

RATE = 100


class Walk:
    """Sixty strides, with a force that has two humps in each stance."""

    def __init__(self, seed=0, rate=RATE, stride=1.1, dip=0.25, slower=()):
        self.rng = rng = np.random.default_rng(seed)
        self.rate = rate
        lengths = stride * rng.normal(1, 0.03, 60)
        lengths[list(slower)] *= 1.5
        left = 1 + np.cumsum(lengths)
        self.strikes = np.array([left, left + 0.5 * np.append(lengths[1:], stride)])
        self.offs = self.strikes + 0.63 * np.append(lengths[1:], stride)
        self.time = np.arange(0, left[-1] + 3 * stride, 1 / rate)
        self.force = np.zeros((2, len(self.time)))
        for force, strikes, offs in zip(self.force, self.strikes, self.offs, strict=True):
            for strike, off in zip(strikes, offs, strict=True):
                phases = strike + (off - strike) * np.array([0, 0.15, 0.5, 0.8, 1])
                force += np.interp(self.time, phases, [0, 1, 1 - dip, 1, 0])

    def during(self, start, stop):
        return (start <= self.time) & (self.time < stop)

    def found(self, noise=0.005):
        noisy = self.force + self.rng.normal(0, noise, self.force.shape)
        return neurodx.find_strides(*noisy, self.rate)

    def assert_found(self, at_least=56, within=0.02, **options):
        """Enough left strides are found, and none that was not walked."""
        found = self.found(**options).dropna(subset="left stride")
        strikes, offs = self.strikes[0], self.offs[0]
        nearest = np.abs(strikes[:, None] - found["elapsed time"].to_numpy()).argmin(axis=0)
        assert len(set(nearest)) == len(found) >= at_least
        for name, true in ("left stride", strikes), ("left swing", offs):
            times = strikes[nearest] - true[nearest - 1]
            assert found[name].to_numpy() == pytest.approx(times, abs=within)
        return found


@pytest.mark.parametrize(("rate", "stride"), [(50, 1.1), (100, 0.7), (100, 2.2), (1000, 1.1)])
def test_finds_each_stride_at_any_rate_and_pace(rate, stride):
    found = Walk(1, rate, stride).assert_found(within=0.025)
    assert tuple(found) == COLUMNS
    assert found.notna().all(axis=None)
    assert found["right swing share"].median() == pytest.approx(37, abs=1.5)
    assert found["double support share"].median() == pytest.approx(26, abs=3)


def test_gain_and_offset_change_nothing():
    left, right = Walk().force
    scaled = neurodx.find_strides(800 * left - 3000, 1e-4 * right + 5, RATE)
    np.testing.assert_allclose(scaled, neurodx.find_strides(left, right, RATE), atol=1e-4)


@pytest.mark.parametrize("closed", [1, -1])
def test_a_switch_may_read_high_or_low_under_load(closed):
    walk = Walk()
    walk.force = closed * (walk.force > 0)
    walk.assert_found(noise=0, within=0.03)


def test_drift_of_offset_and_gain():
    walk = Walk()
    walk.force = walk.force * np.linspace(1, 0.45, len(walk.time)) + 1.5 * np.sin(walk.time / 15)
    walk.assert_found(within=0.03)


def test_noise_hum_and_spikes():
    walk = Walk(rate=500)
    walk.force += 0.03 * np.sin(2 * np.pi * 50 * walk.time)
    walk.force[0, (500 * (walk.strikes[0, ::7] + 0.3)).astype(int)] = 20
    walk.assert_found(noise=0.04, within=0.04)


@pytest.mark.parametrize("seconds", [5, 400])
def test_standing_still_gives_no_stride(seconds):
    walk = Walk()
    start = walk.strikes[0, 30] + 0.13
    sway = 0.1 * np.sin(np.arange(seconds * RATE) / RATE * 2)
    place = round(start * RATE)
    parts = walk.force[:, :place], [0.5 + sway, 0.5 - sway], walk.force[:, place:]
    walk.force = np.hstack(parts)
    for times in walk.strikes, walk.offs:
        times[times > start] += seconds
    assert walk.assert_found(at_least=55)["left stride"].max() < 1.3


def test_a_turn_is_slower_and_lighter():
    walk = Walk(slower=range(30, 34))
    walk.force[:, walk.during(*walk.strikes[0, [29, 33]])] *= 0.55
    assert (walk.assert_found()["left stride"] > 1.4).sum() == 4


@pytest.mark.parametrize("strides", [(20, 21), (20, 40), (0, 59)])
def test_a_shuffling_foot_keeps_part_of_its_load(strides):
    walk = Walk(dip=0.1)
    dragged = walk.during(*walk.strikes[0, list(strides)] + 0.11)
    walk.force[0, dragged] = 0.5 + 0.5 * walk.force[0, dragged]
    walk.assert_found(within=0.03)


def test_a_deep_dip_in_mid_stance_is_no_swing():
    walk = Walk()
    walk.force[0] = Walk(dip=0.9).force[0]
    walk.assert_found()


def test_a_weak_push_off_is_still_stance():
    walk = Walk()
    walk.force[0] = 0
    for strike, off in zip(walk.strikes[0], walk.offs[0], strict=True):
        phases = strike + (off - strike) * np.array([0, 0.1, 0.4, 0.7, 0.88, 1])
        walk.force[0] += np.interp(walk.time, phases, [0, 1, 1, 0.1, 0.4, 0])
    walk.assert_found()


@pytest.mark.parametrize("seed", range(5))
def test_lost_samples_cost_strides_and_falsify_none(seed):
    walk = Walk(seed)
    walk.force[walk.rng.random(walk.force.shape) < 0.02] = np.nan
    for seconds in 0.06, 0.1, 0.3, 0.6, 1.1, 5:
        start = walk.rng.uniform(0, 60)
        walk.force[:, walk.during(start, start + seconds)] = np.nan
    walk.assert_found(at_least=36, within=0.03)


@pytest.mark.parametrize("foot", [0, 1])
@pytest.mark.parametrize("fault", ["flat", "noise", "lost", "wandering", "toe only"])
def test_a_dead_sensor_leaves_the_other_foot(foot, fault):
    walk = Walk()
    noise = walk.rng.normal(size=len(walk.time))
    dead = {"flat": 3, "noise": noise, "lost": np.nan, "wandering": noise.cumsum()}
    dead["toe only"] = np.exp(-(((walk.time - walk.offs[foot, :, None]) / 0.08) ** 2)).sum(axis=0)
    walk.force[foot] = dead[fault]
    found = walk.found(noise=0)
    broken, working = ("left", "right")[:: 1 - 2 * foot]
    assert found.filter(regex=f"{broken}|support").isna().all(axis=None)
    assert found[f"{working} stride"].count() >= 57
    assert found[f"{working} stride"].median() == pytest.approx(1.1, abs=0.02)


def test_a_sensor_that_dies_on_the_way():
    walk = Walk()
    walk.force[0, walk.time > walk.offs[0, 30]] = 0
    walk.assert_found(at_least=28)
    assert walk.found()["right stride"].count() >= 57


@pytest.mark.parametrize("force", [[], [1.0] * 500, np.random.default_rng(0).normal(size=9000)])
def test_no_walk_gives_no_rows(force):
    assert neurodx.find_strides(force, force, RATE).shape == (0, 13)


@pytest.mark.parametrize(
    ("right", "rate", "cause"),
    [([0] * 9, 100, "same length"), ([0] * 10, 0.01, "0.01 Hz"), (["a"] * 10, 100, "numbers")],
)
def test_bad_input_is_named(right, rate, cause):
    with pytest.raises(UserError, match=cause):
        neurodx.find_strides([0] * 10, right, rate)


def test_agrees_with_the_published_strides(public_data):
    shares = published.agreement(published.records(public_data / "gaitndd", remainder=0))
    assert shares["left stride"] >= 0.92


@pytest.mark.parametrize("offset", [0, 5])
@pytest.mark.parametrize("signs", [(-1, -1), (1, -1)])
def test_a_force_that_falls_under_load_gives_the_same_strides(signs, offset):
    walk = Walk()
    force = walk.force + walk.rng.normal(0, 0.005, walk.force.shape)
    turned = neurodx.find_strides(*(offset + force * np.c_[list(signs)]), RATE)
    np.testing.assert_allclose(turned, neurodx.find_strides(*force, RATE), atol=1e-6)


def test_a_saturated_sensor_is_not_turned_over():
    walk = Walk()
    walk.force = (walk.force + 0.05 * np.sin(20 * walk.time)).clip(max=0.6) - 0.6
    assert walk.found(noise=0)["left swing share"].median() == pytest.approx(37, abs=3)
