import numpy as np
import pytest
from scipy.stats import mannwhitneyu

import neurodx
from neurodx.data.cohort import Cohort
from neurodx.persistence.legacy.whole_description import WholeDescription
from neurodx.views.description import Description, WindowDescription
from neurodx.views.span import LONGEST, MOST_WINDOWS, Span


def noise(short, long, people=40, drifts=False, recordings=1, **details):
    """Two classes that differ in nothing but the number of rows, or of recordings."""
    random, parts, owners, visits = np.random.default_rng(0), [], [], []
    labels = {f"s{n}": ("short", "long")[n % 2] for n in range(people)}
    for name, label in labels.items():
        for visit in range(recordings if label == "long" else 1):
            rows = random.integers(*(long if label == "long" else short), endpoint=True)
            steps = random.normal(size=(rows, 32 if details.get("waveform") else 3))
            parts.append(steps.cumsum(axis=0) if drifts else steps)
            owners += [name] * rows
            visits += [str(visit)] * rows
    names = [f"c{n}" for n in range(parts[0].shape[1])]
    return Cohort.from_rows(np.vstack(parts), owners, labels, names, visits, **details)


NOISES = {
    "white": {"short": (100, 100), "long": (400, 400)},
    "drifting": {"short": (60, 120), "long": (200, 500), "drifts": True},
    "a few rows": {"short": (2, 3), "long": (6, 9)},
    "waveforms": {"short": (4, 6), "long": (20, 30), "waveform": True},
    "more visits": {"short": (40, 40), "long": (40, 40), "recordings": 4},
}


def surest_difference(seen):
    """The least p-value of a measure's level between the classes, times the number of measures."""
    usable = seen.values[:, ~np.isnan(seen.values).any(axis=0)]
    p = mannwhitneyu(usable[seen.labels == "long"], usable[seen.labels == "short"]).pvalue
    return np.nanmin(p) * len(p)


@pytest.mark.parametrize("kind", list(NOISES)[:4])
def test_no_measure_of_noise_tells_long_recordings_from_short_ones(kind):
    cohort = noise(**NOISES[kind], people=100)
    assert surest_difference(Description()(cohort)) > 0.01
    assert surest_difference(WholeDescription()(cohort)) < 0.01


@pytest.mark.parametrize("kind", NOISES)
def test_nor_do_all_measures_together(kind):
    cohort = noise(**NOISES[kind], people=240)
    training = np.arange(len(cohort)) < 40
    classifier = neurodx.SubjectClassifier(coverage=None).fit(cohort.take(training))
    answers = classifier.chain_.predict(classifier.view_(cohort.take(~training))).tasks[
        "multiclass"
    ]
    right = np.array(cohort.classes)[answers.choices] == cohort.labels[~training]
    assert right.mean() < 0.6  # three standard errors above chance


def test_windows_cover_a_recording_and_cross_into_no_other():
    owners, visits = ["a"] * 17, ["1"] * 10 + ["2"] * 7
    cohort = Cohort.from_rows(np.arange(17)[:, None], owners, {}, ["v"], visits)
    seen = WindowDescription(Span(4))(cohort)
    assert seen.recordings.counts.tolist() == [3, 2]
    assert seen.values[:, 0].tolist() == [1.5, 4.5, 7.5, 11.5, 14.5]


def test_a_few_broken_off_recordings_do_not_shorten_everyones_windows():
    lengths = [3] * 4 + [3000] * 16
    owners = np.repeat([f"s{n}" for n in range(20)], lengths)
    span = Span.of(Cohort.from_rows(np.zeros((len(owners), 1)), owners, {}, ["v"]))
    assert span.length > 300


@pytest.mark.parametrize(("rows", "length", "windows"), [(40, 40, 1), (100, 64, 2), (1000, 250, 4)])
def test_a_long_recording_is_described_in_quarters(rows, length, windows):
    cohort = noise((rows, rows), (rows, rows), people=4)
    view = WindowDescription().fitted(cohort)
    assert (view.span.length, set(view(cohort).counts)) == (length, {windows})


def test_the_work_for_a_recording_is_bounded():
    starts = Span(LONGEST).starts(10**8)
    assert (len(starts), starts[-1]) == (MOST_WINDOWS, 10**8 - LONGEST)
