"""Faults to put into a recording, and simulated cohorts to put them into."""

from dataclasses import replace

import numpy as np
from scipy.stats import kruskal

from neurodx.data.cohort import Cohort

EXTENTS = (0.3, 0.5, 0.7, 1)  # the shares of a recording that a fault may cover


def stuck(x, random):
    return np.broadcast_to(x[0], x.shape)


def held(x, random):
    step = random.choice([2, 4, 8])
    return x[np.arange(len(x)) // step * step]


def clipped(x, random):
    shares = [[0.2, 0.8], [0, 0.7], [0.3, 1]][random.integers(3)]
    return x.clip(*np.quantile(np.nan_to_num(x), shares, axis=0))


def dead(x, random):
    """Only the amplifier's noise is left."""
    return x[0] + 1e-5 * x.std(axis=0) * random.normal(size=x.shape)


def filled(value):
    return lambda x, random: np.full_like(x, value)


def scattered_zeros(x, random):
    return np.where(random.random(x.shape) < 0.3, 0, x)


def times(factor):
    return lambda x, random: x * factor ** random.choice([-1, 1])


FAULTS = {
    "stuck": stuck,
    "held": held,
    "clipped": clipped,
    "dead": dead,
    "filled with 0": filled(0),
    "scattered 0": scattered_zeros,
    "-1": filled(-1),
    "-999": filled(-999),
    "999": filled(999),
    "empty": filled(np.nan),
    "unit, 1000 times": times(1000.0),
    "unit, 10 times": times(10.0),
    "unit, 2.54 times": times(2.54),
    "sign": lambda x, random: -x,
    "zero point": lambda x, random: x + 273.15,
    "too short": None,
}
OF_SERIES = ("stuck", "held", "clipped", "dead", "too short")  # A single row cannot have these.


def broken(cohort, fault, columns, random):
    """Each person gets the fault in these columns, over a stretch of their own."""
    if fault == "too short":
        return cohort.per_recording(lambda each: _shortened(each, random))
    cohort = replace(cohort, values=cohort.values.copy())
    for rows in cohort.by_subject():
        series = rows.reshape(-1, 1) if cohort.waveform else rows
        length = int(np.ceil(random.choice(EXTENTS) * len(series)))
        start = random.integers(len(series) - length + 1)
        where = np.s_[start : start + length, columns]
        series[where] = FAULTS[fault](series[where], random)
    return cohort


def _shortened(cohort, random):
    parts = [rows[: int(len(rows) * random.uniform(0.02, 0.5)) + 1] for rows in cohort.by_subject()]
    return replace(cohort, values=np.vstack(parts), counts=np.array([len(each) for each in parts]))


def most_telling(cohort):
    """The column whose level or spread differs most between the classes."""
    people = [np.nan_to_num(rows) for rows in cohort.by_subject()]
    traits = np.array([[np.median(rows, axis=0), rows.std(axis=0)] for rows in people])
    with np.errstate(all="ignore"):
        found = kruskal(*(traits[cohort.labels == name] for name in cohort.classes)).statistic
    return int(np.nan_to_num(found).max(axis=0).argmax())


def simulated(person, people=80, seed=0, **details):
    """`person(sick, random)` gives one person's rows. Every other person is sick."""
    random = np.random.default_rng(seed)
    rows = [np.atleast_2d(person(number % 2, random)) for number in range(people)]
    names = [f"s{number}" for number in range(people)]
    labels = {name: ("control", "pd")[number % 2] for number, name in enumerate(names)}
    owners = np.repeat(names, [len(each) for each in rows])
    features = [f"x{column}" for column in range(rows[0].shape[1])]
    return Cohort.from_rows(np.vstack(rows), owners, labels, features, simulated=True, **details)


def lab_values(sick, random, rows=1):
    """Skewed and positive. The first is three times as high in patients, the others a little."""
    level = np.log([12, 5, 80, 1.5, 30]) + sick * np.array([1.1, 0.3, 0.3, 0, 0])
    level = level + random.normal(0, 0.4, 5)
    return np.exp(level + random.normal(0, 0.15, (rows, 5))).round(2)


def repeated_lab_values(sick, random):
    return lab_values(sick, random, rows=5)


def strides(sick, random):
    """Patients differ only in how much the first column varies."""
    spread = np.array([0.02 + 0.025 * sick, 0.02, 0.02]) * random.lognormal(0, 0.2, 3)
    return random.normal(random.normal([1.1, 0.4, 0.7], 0.05), spread, (120, 3)).round(3)


def tremor(sick, random):
    """Two signals around zero. Patients shake in the first."""
    x = random.normal(0, random.lognormal(0, 0.2), (1000, 2))
    x[:, 0] += sick * random.lognormal(0, 0.3) * np.sin(np.arange(1000) * random.normal(0.3, 0.03))
    return x


def saccades(sick, random):
    """Waveforms, which are slower in patients."""
    slowness = random.lognormal(np.log(3 + 3 * sick), 0.25) * random.lognormal(0, 0.1, (20, 1))
    return np.tanh(np.arange(-32, 32) / slowness) / 2 + random.normal(0, 0.01, (20, 64))


def awkward_channels(sick, random):
    """Sound, and all too like faults: a switch, a pen's pressure, a rating, counts, a setting."""
    steps = np.arange(300)
    wave = np.sin(steps * random.lognormal(-2 - 0.3 * sick, 0.2))
    pressure = random.normal(600, 200) + random.lognormal(5, 0.5) * wave + random.normal(0, 9, 300)
    rating = (random.normal(1 + sick, 0.8) + random.normal(0, 0.04, 300).cumsum()).round()
    counts = random.poisson(random.lognormal(-2 + sick, 1), 300)
    setting = np.full(300, random.integers(1, 4))
    return np.column_stack(
        [wave > 0, pressure.clip(0, 1023).round(), rating.clip(0, 4), counts, setting]
    )


def awkward_measures(sick, random):
    """The same in one row: counts, a rating, a rare sign, a score with a ceiling, a z-score."""
    return [
        random.poisson(random.lognormal(1 + 1.5 * sick, 0.5)),
        np.clip(round(random.normal(2 + sick, 0.7)), 0, 4),
        random.random() < 0.01 + 0.06 * sick,
        random.lognormal(1 + sick, 1) * (random.random() < 0.4),
        min(round(random.normal(29 - 4 * sick, 2)), 30),
        random.normal(5 - 2.5 * sick),
    ]


SKEWS = {
    "lognormal": lambda z, random: np.exp(z),
    "wide lognormal": lambda z, random: np.exp(2 * z),
    "chi-squared": lambda z, random: z**2,
    "Pareto": lambda z, random: np.exp(np.abs(z) ** 2 / 2),
    "zero-inflated": lambda z, random: np.expm1(z).clip(0),
    "counts": lambda z, random: random.poisson(np.exp(z + 1)),
    "either sign": lambda z, random: np.sinh(z) / random.random(len(z)) ** 0.5,
}


def wide(skew, people, seed=0):
    """One row of 1,000 columns, of which 20 differ between the classes."""

    def person(sick, random):
        return SKEWS[skew](random.normal(sick * (np.arange(1000) < 20)), random)

    return simulated(person, people, seed)
