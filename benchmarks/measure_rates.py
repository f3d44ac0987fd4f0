"""Simulated studies: how often the intervals of `measure` miss, and what its trial sizes give.

Each measure of a batch is a study of its own, with normal errors.
"""

from itertools import product

import numpy as np
from scipy.stats import ttest_ind

from neurodx.stats import differences, trials
from neurodx.stats.agreement import agreement
from neurodx.stats.mixed import growth

SLOPE = 0.5
# The years of one person's visits.
SCHEDULES = {
    "two visits": lambda rng: np.array([0, rng.normal(1, 0.1)]),
    "three visits": lambda rng: np.array([0, 0.5, 1]),
    "one to six visits": lambda rng: np.r_[0, rng.uniform(0.3, 1, rng.integers(6)).cumsum()],
    "erratic visits": lambda rng: np.r_[
        0, (rng.exponential(0.5, rng.geometric(0.3)) + 0.02).cumsum()
    ],
}
SPREADS = ((0, 1), (0.4, 1), (1, 0.5), (1, 0.1))  # the SDs of people's slopes, and of the error
DESIGNS = 20  # drawn for each setting, and shared by its studies


def missed(interval, truth):
    """Among the studies that gave an interval."""
    return ((interval.low > truth) | (interval.high < truth))[~np.isnan(interval.value)]


def followed(rng, studies, people, schedule, spread, slope=SLOPE):
    """Values (study × visit), years and owners."""
    visits = [schedule(rng) for _ in range(people)]
    years, owners = np.concatenate(visits), np.repeat(range(people), list(map(len, visits)))
    levels, slopes = rng.normal(size=(2, studies, people))[..., owners]
    noise = rng.normal(0, spread[1], (studies, len(years)))
    return 2 * levels + (slope + spread[0] * slopes) * years + noise, years, owners


def true_srm(spread, slope=SLOPE):
    return slope / np.hypot(spread[0], np.sqrt(2) * spread[1])


def g_misses(rng, studies, sizes, ratio, size):
    """The patients are older, and vary `ratio` times as much. The adjusted measure adds age."""
    patient = np.arange(sum(sizes)) < sizes[0]
    scales, age = np.where(patient, ratio, 1), rng.normal(patient * 0.7)
    pooled = np.sqrt(np.average([ratio**2, 1], weights=np.array(sizes) - 1))
    values = size * pooled * patient + scales * rng.normal(size=(studies, len(patient)))
    plain = differences.difference(values, patient)
    adjusted = differences.difference(values + age, patient, age[:, None])
    return {"g": missed(plain.g, size), "adjusted g": missed(adjusted.g, size)}


def icc_misses(rng, studies, people, most, icc, learning):
    """People have two to `most` recordings, and do better by `learning` after their first."""
    known = np.arange(most) < rng.integers(2, most + 1, (people, 1))
    shifts = learning * (np.arange(most) > 0)
    centred = np.where(known, shifts, np.nan) - (known @ shifts / known.sum(axis=1))[:, None]
    within = 1 + np.nansum(centred**2) / (known.sum() - people)
    values = rng.normal(0, np.sqrt(icc / (1 - icc) * within), (studies, people, 1)) + shifts
    values = np.where(known, values + rng.normal(size=values.shape), np.nan)
    gain = differences.mean_of(values[..., 1] - values[..., 0]).interval()
    return {"ICC": missed(agreement(values).icc, icc), "learning effect": missed(gain, learning)}


def slope_misses(rng, studies, people, schedule, spread):
    fit = growth(*followed(rng, studies, people, SCHEDULES[schedule], spread))
    srm = differences.in_deviations(fit.slope, fit.change)
    return {"slope": missed(fit.slope.interval(), SLOPE), "SRM": missed(srm, true_srm(spread))}


SETTINGS = {
    g_misses: (((4, 4), (5, 20), (20, 5), (15, 15), (100, 30)), (1, 3), (0, 0.8, 2)),
    icc_misses: ((5, 12, 30, 100), (2, 3, 12), (0.2, 0.6, 0.95), (0, 0.7)),
    slope_misses: ((6, 12, 30, 100), SCHEDULES, SPREADS),
}


def miss_rates(simulation, setting, studies, designs=DESIGNS):
    rng = np.random.default_rng(0)
    batches = [simulation(rng, studies // designs, *setting) for _ in range(designs)]
    return {name: np.concatenate([each[name] for each in batches]).mean() for name in batches[0]}


def power(people, schedule, spread, pilots=101, runs=2000):
    """Of trials as large as the median pilot study asks for, by a t-test of a year's change."""
    rng = np.random.default_rng(0)
    fit = growth(*followed(rng, pilots, people, SCHEDULES[schedule], spread))
    srm = differences.in_deviations(fit.slope, fit.change).value
    size = int(np.median(trials.people_per_arm(srm / 2, 0.8)))

    def arm(slope):
        values, _, _ = followed(rng, runs, size, lambda _: np.array([0, 1]), spread, slope)
        return values[:, 1::2] - values[:, ::2]

    return np.mean(ttest_ind(arm(SLOPE), arm(SLOPE / 2), axis=1).pvalue < 0.05)


def picking(people, slopes, studies=100):
    """The mean SRM of the best-looking measure: the true one, as seen, and as corrected."""
    rng, found = np.random.default_rng(0), []
    slopes, spread = np.array(slopes)[:, None], SPREADS[2]
    for _ in range(studies):
        fit = growth(*followed(rng, len(slopes), people, SCHEDULES["three visits"], spread, slopes))
        seen = differences.in_deviations(fit.slope, fit.change).value
        best = np.abs(seen).argmax()
        truth = true_srm(spread, slopes[best, 0]) * np.sign(seen[best])
        found.append([truth, abs(seen[best]), trials.srm_after_picking(fit, np.isfinite(seen))])
    return np.mean(found, axis=0).tolist()


def measure():
    misses = {}
    for simulation, ranges in SETTINGS.items():
        for setting in product(*ranges):
            for name, rate in miss_rates(simulation, setting, 8000).items():
                misses.setdefault(name, {})[str(setting)] = round(rate, 4)
    pilots = product((30, 200), SCHEDULES, SPREADS[:3])
    truths = {
        "none changes": [0] * 100,
        "all change alike": [SLOPE] * 100,
        "from none to much": np.linspace(0, 2 * SLOPE, 100),
        "one stands out": [3 * SLOPE] + [0] * 99,
    }
    return {
        "misses": misses,
        "power": {str(setting): power(*setting, pilots=1001, runs=5000) for setting in pilots},
        "picking": {
            f"{name}, {people} people": picking(people, slopes)
            for name, slopes in truths.items()
            for people in (15, 60)
        },
    }


def table(figures):
    lines = ["| Simulated | Result |", "| --- | --- |"]
    for name, rates in figures["misses"].items():
        worst, typical = max(rates, key=rates.get), np.median(list(rates.values()))
        found = f"median {typical:.1%}, at most {rates[worst]:.1%} at {worst}"
        lines.append(f"| Misses of the {name}, in {len(rates)} settings | {found} |")
    powers = figures["power"].values()
    lines.append(f"| Power of trials sized for 80% | {min(powers):.1%} to {max(powers):.1%} |")
    for name, sizes in figures["picking"].items():
        found = "true {:.2f}, seen {:.2f}, corrected {:.2f}".format(*sizes)
        lines.append(f"| SRM of the best of 100: {name} | {found} |")
    return "\n".join(lines)
