import numpy as np
import pandas as pd
import pytest
from sklearn.cluster import KMeans

from benchmarks.lund import event_f1, matches, recordings
from neurodx.data.eyes.finder import _two_means, find_saccades
from neurodx.data.eyes.signals import lost_samples
from neurodx.errors import UserError

RATE = 200


def steps(moves, rate=RATE, rest=1.2):
    """Saccades of (degrees, peak speed) to and fro, each with a raised cosine for its speed."""
    speed, events = [np.zeros(round(rest * rate))], []
    for number, (size, peak) in enumerate(moves):
        samples = round(2 * size / peak * rate)
        start = sum(map(len, speed))
        events.append((start, start + samples))
        speed += [(-1) ** number * peak * np.hanning(samples), speed[0]]
    return np.concatenate(speed).cumsum() / rate, np.array(events)


def noisy(angle, sd):
    return angle + np.random.default_rng(0).normal(0, sd, angle.shape)


def assert_found(angle, events, rate=RATE):
    found = find_saccades(angle, rate)
    assert len(found) == matches(found, events) == len(events)
    return found


HEALTHY = [(10, 250), (20, 292), (30, 392), (60, 496)] * 4
SCA2 = [(10, 35), (20, 30), (20, 51), (30, 74), (60, 107)] * 4


@pytest.mark.parametrize("rate", [60, 200, 1000])
@pytest.mark.parametrize("noise", [0, 0.05, 0.3])
@pytest.mark.parametrize("moves", [HEALTHY, SCA2, HEALTHY + SCA2], ids=["healthy", "sca2", "both"])
def test_each_saccade_is_found_once_and_centred(moves, noise, rate):
    angle, events = steps(moves, rate)
    drift = np.arange(len(angle)) / rate
    found = assert_found(noisy(angle + drift, noise), events, rate)
    off_centre = np.abs(found.mean(axis=1) - events.mean(axis=1))
    assert (off_centre < 0.2 * np.diff(events)[:, 0] + 1).all()


def pursuits():
    time = np.arange(30 * RATE) / RATE
    for hertz, size in [(0.2, 15), (0.4, 15), (0.5, 20), (1, 5)]:
        yield size * np.sin(2 * np.pi * hertz * time)
    for speed in (10, 20, 40):
        yield speed * np.abs(time % 2 - 1)
        yield speed * (np.abs(time % 4 - 2) - 0.5).clip(0, 1)  # with rests between the ramps


@pytest.mark.parametrize("noise", [0, 0.05, 0.3])
@pytest.mark.parametrize("pursuit", list(pursuits()))
def test_pursuit_is_no_saccade_but_saccades_within_it_are(pursuit, noise):
    assert len(find_saccades(noisy(pursuit, noise), RATE)) == 0
    angle, events = steps([(5, 220)] * 15)
    assert_found(noisy(angle + pursuit[: len(angle)], noise), events)


@pytest.mark.parametrize("noise", [0.05, 0.3])
@pytest.mark.parametrize("moves", [HEALTHY, SCA2], ids=["healthy", "sca2"])
def test_blinks_spikes_and_gaps_are_no_saccades(moves, noise):
    angle, events = steps(moves)
    rests = events[:, 1] + 100
    angle[rests[0] : rests[0] + 50] += 15 * np.hanning(50)
    angle[rests[1] : rests[1] + 50] += 25 * np.hanning(50)
    angle[rests[1] + 12 : rests[1] + 38] = np.nan
    angle[rests[2]] += 30
    angle[rests[3] : rests[3] + 40] = np.nan
    angle[rests[3] + 40 :] += 10
    angle[events[5].sum() // 2] = np.nan
    given = noisy(angle, noise)
    assert_found(given, events)
    assert np.array_equal(given, noisy(angle, noise), equal_nan=True)


@pytest.mark.parametrize("rate", [60, 500])
@pytest.mark.parametrize(
    ("noise", "mark"), [(0, -99), (0.02, -99), (0.3, -99), (0.1, 0), (0.1, "last")]
)
def test_lost_samples_written_as_one_position_are_gaps(noise, mark, rate):
    angle, events = steps(HEALTHY, rate)
    blanked = noisy(np.outer(angle + 3, [0.6, 0.8]), noise).round(2)
    for start in events[::3, 1] + rate // 2:
        blanked[start : start + rate // 4] = np.nan
        blanked[start:] += 2  # the eye opens elsewhere
    written = pd.DataFrame(blanked)
    written = (written.ffill() if mark == "last" else written.fillna(mark)).to_numpy()
    found = assert_found(written, events, rate)
    assert np.abs(found - find_saccades(blanked, rate)).max() <= 1


@pytest.mark.parametrize("rate", [30, 200, 1000])
@pytest.mark.parametrize("noise", [0, 0.01, 0.02, 0.03, 0.05, 0.3])
@pytest.mark.parametrize("moves", [HEALTHY, SCA2], ids=["healthy", "sca2"])
def test_a_rounded_or_noiseless_fixation_is_not_lost(moves, noise, rate):
    angle = noisy(steps(moves, rate)[0], noise).round(1)
    assert not lost_samples(angle[None], rate).any()


@pytest.mark.parametrize("every", [2, 3, 10])
def test_scattered_lost_samples_are_no_blink(every):
    angle, events = steps(HEALTHY + SCA2, 500)
    angle[::every] = np.nan
    assert_found(noisy(angle, 0.05), events, 500)


def test_a_bout_of_pursuit_does_not_join_the_saccades_within_it():
    angle, events = steps([(3, 200)] * 2, rest=0.3)
    angle, events = np.pad(np.abs(np.diff(angle, prepend=0)).cumsum(), 200, "edge"), events + 200
    bout = np.zeros(len(angle))
    bout[200:400] = 30 * np.hanning(200) / RATE
    assert_found(noisy(angle + bout.cumsum(), 0.02), events)


def test_a_noisy_stretch_gives_no_saccades_and_hides_none_elsewhere():
    angle, events = steps([(1, 80)] * 8)
    sd = np.concatenate([np.full(len(angle), 0.02), 0.02 + 0.4 * np.hanning(800)])
    assert_found(noisy(np.pad(angle, (0, 800), "edge"), sd), events)


def test_direction_does_not_matter():
    angle, events = steps(HEALTHY + SCA2)
    assert_found(noisy(np.outer(angle, [0.6, -0.8]), 0.1), events)


@pytest.mark.parametrize(
    "angle",
    [[], [1], np.zeros(6), np.zeros((900, 2)), np.full(900, np.nan), noisy(np.zeros(60_000), 0.5)],
)
def test_a_recording_without_saccades_gives_none(angle):
    assert find_saccades(angle, RATE).shape == (0, 2)


@pytest.mark.filterwarnings("error")
def test_any_signal_gives_ordered_events_within_it():
    rng = np.random.default_rng(0)
    for _ in range(200):
        angle = rng.standard_cauchy((rng.integers(1, 400), rng.integers(1, 3))).cumsum(axis=0) / 9
        angle[rng.random(len(angle)) < rng.random() ** 4] = np.nan
        edges = find_saccades(angle, rng.choice([30, 200, 1000])).ravel()
        assert (np.diff([-1, *edges, len(angle) + 1]) > 0).all()


@pytest.mark.parametrize(
    ("angle", "rate"), [(np.zeros((2, 99)), 200), (["a"], 200), ([0], 0), ([0], np.nan), ([0], "")]
)
def test_bad_input_is_refused(angle, rate):
    with pytest.raises(UserError):
        find_saccades(angle, rate)


def test_the_clusters_are_those_of_scikit_learn():
    rng = np.random.default_rng(0)
    speed = np.concatenate([rng.gamma(2, 4, 900), rng.gamma(5, 40, 100)])
    centres = KMeans(2, n_init=5, tol=0, random_state=0).fit(np.sqrt(speed)[:, None])
    assert _two_means(speed) == pytest.approx(centres.cluster_centers_.mean() ** 2, rel=0.01)


@pytest.mark.parametrize("blanked", [True, False])
@pytest.mark.parametrize(("folder", "least"), [("lund2013", 0.955), ("lund2013-dots", 0.93)])
def test_event_f1_on_the_lund_recordings(public_data, folder, least, blanked):
    assert event_f1(find_saccades, recordings(public_data / folder, blanked)) >= least
