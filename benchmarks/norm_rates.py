"""Simulated controls: how many new ones get p ≤ 0.05, at the usual ages and when they are old."""

from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd

import neurodx
from neurodx.data.cohort import Cohort

COURSES = ("flat", "linear", "curved", "widening", "skewed")
NEW = 100


class Setting(NamedTuple):
    controls: int
    measures: int
    course: str  # of the measures with age


def people(setting, ages, effects, random):
    """The measures share three factors. Sex moves them too."""
    slopes, loadings = effects
    age, male = (ages[:, None] - 55) / 10, random.random(len(ages)) < 0.5
    noise = random.normal(size=(len(ages), setting.measures))
    noise = 0.7 * (noise + random.normal(size=(len(ages), 3)) @ loadings)
    values = {
        "flat": noise,
        "linear": noise + slopes * age,
        "curved": noise + slopes * (age + 0.25 * age**2),
        "widening": noise * np.exp(0.2 * age) + slopes * age,
        "skewed": np.exp(0.5 * (noise + 0.5 * slopes * age)),
    }[setting.course] + 0.3 * slopes * male[:, None]
    names = [f"P{n}" for n in range(len(ages))]
    known = pd.DataFrame({"age": ages, "sex": np.where(male, "m", "f")}, names)
    features = [f"x{n}" for n in range(setting.measures)]
    return Cohort.from_rows(values, names, {}, features, covariates=known, simulated=True)


def alarms(setting, studies):
    """The controls are 55 ± 10 years old, and the old ones 70 to 80."""
    random, found = np.random.default_rng(0), []
    for _ in range(studies):
        effects = random.normal(size=setting.measures), random.normal(0, 0.6, (3, setting.measures))
        controls = people(setting, random.normal(55, 10, setting.controls), effects, random)
        ages = np.r_[random.normal(55, 10, NEW), random.uniform(70, 80, NEW)]
        new = people(setting, ages, effects, random)
        answers = neurodx.NormativeModel().fit(controls).predict(new, as_frame=False).answers
        found.append((answers.p_values <= 0.05).reshape(2, NEW).mean(axis=1))
    return dict(zip(("usual", "old"), np.mean(found, axis=0).tolist(), strict=True))


def measure(studies=400):
    settings = (Setting(*each) for each in product((20, 60, 200), (3, 20, 200), COURSES))
    return [setting._asdict() | alarms(setting, studies) for setting in settings]


def table(figures):
    worst = pd.DataFrame(figures).groupby("course", sort=False)[["usual", "old"]].max()
    rows = [["Course with age", "Usual ages, at most", "Old, at most"], ["---"] * 3]
    rows += [[name, *(f"{share:.1%}" for share in each)] for name, each in worst.iterrows()]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)
