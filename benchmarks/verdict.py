"""How often the verdict is a clean signal, on seeded simulated cohorts of 60 people.

Each is cross-validated as a user's would be. It has six measurements, and five covariates that are
unrelated to anything: two amounts, the hand, five scanners and fifteen examiners.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

import neurodx
from neurodx.data.cohort import Cohort

COHORTS, PEOPLE, REPEATS = 200, 60, 2
ILL = np.arange(PEOPLE) % 2
THREE = np.arange(6) < 3  # of the measurements carry what there is


def _mostly_as_the_class(share, random):
    return np.where(random.random(PEOPLE) < share, ILL, 1 - ILL)


def _sites(count, share, random):
    """Odd sites have that share of the patients, and even ones of the controls."""
    odd = _mostly_as_the_class(share, random)
    turns = pd.Series(random.random(PEOPLE)).groupby(odd).rank().to_numpy(int)
    return turns % (count // 2) * 2 + odd


# Each gives what it adds to the measurements, and the covariate that it adds to the five.
def disease(gap, random):
    return np.outer(gap * ILL, THREE), None


def disease_in_the_old(gap, random):
    return disease(1.25, random)[0], gap * ILL + random.normal(size=PEOPLE)


def age(gap, random):
    years = gap * ILL + random.normal(size=PEOPLE)
    return np.outer(1.5 * years, THREE), years


def u_shaped(gap, random):
    effect, distance = age(gap, random)
    return effect, (distance - distance.min()) * random.choice([-1, 1], PEOPLE)


def sex(share, random):
    male = _mostly_as_the_class(share, random)
    return np.outer(2 * male, THREE), np.where(male, "M", "F")


def ten_sites(share, random, count=10):
    """Each has a signature of its own in all measurements."""
    sites = _sites(count, share, random)
    return 3 * random.normal(size=(count, 6))[sites], [f"site {each}" for each in sites]


def twenty_sites(share, random):
    return ten_sites(share, random, 20)


def thirty_sites_of_two_kinds(share, random):
    """The measurements show only the kind, which is unknown."""
    sites = _sites(30, share, random)
    return np.outer(2 * (sites % 2), THREE), [f"site {each}" for each in sites]


@dataclass(frozen=True)
class Setting:
    cause: object
    strength: float

    def cohort(self, random):
        effect, covariate = self.cause(self.strength, random)
        names = [f"P{number}" for number in range(PEOPLE)]
        known = {
            "height": random.normal(170, 9, PEOPLE),
            "schooling": random.integers(8, 20, PEOPLE),
            "hand": random.choice(["left", "right"], PEOPLE),
            "scanner": random.choice(list("ABCDE"), PEOPLE),
            "examiner": random.choice(list("ABCDEFGHIJKLMNO"), PEOPLE),
        }
        if covariate is not None:
            known["cause"] = covariate
        values = 20 + effect + random.normal(size=(PEOPLE, 6))
        labels = dict(zip(names, np.where(ILL, "pd", "control").tolist(), strict=True))
        return Cohort.from_rows(
            values, names, labels, "abcdef", covariates=pd.DataFrame(known, names), simulated=True
        )


SETTINGS = [
    *(Setting(disease, gap) for gap in (1.2, 0.75, 0)),
    Setting(disease_in_the_old, 1),
    *(Setting(cause, gap) for cause in (age, u_shaped) for gap in (1, 2)),
    *(
        Setting(cause, share)
        for cause in (sex, ten_sites, twenty_sites, thirty_sites_of_two_kinds)
        for share in (0.72, 0.88)
    ),
]


def rates(setting, count=COHORTS, model="ensemble", repeats=REPEATS):
    """The mean AUC, and the shares of cohorts with a signal and with a clean one."""
    random, found = np.random.default_rng(SETTINGS.index(setting)), []
    classifier = neurodx.SubjectClassifier(model, coverage=None, calibrate=False)
    for _ in range(count):
        cohort = setting.cohort(random)
        summary = neurodx.cross_validate(classifier, cohort, repeats=repeats, processes=1).summary
        clean = summary["signal"] and not summary["confounders"]
        found.append(
            {"auc": summary["headline"]["auc"], "signal": summary["signal"], "clean": clean}
        )
    return pd.DataFrame(found).mean().round(3).to_dict()


def measure():
    return [
        {"cause": each.cause.__name__, "strength": each.strength} | rates(each) for each in SETTINGS
    ]


def table(rows):
    lines = [rows[0], ["---"] * len(rows[0]), *(row.values() for row in rows)]
    return "\n".join("| " + " | ".join(map(str, line)) + " |" for line in lines)
