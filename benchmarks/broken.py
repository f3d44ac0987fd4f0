"""The input check's two rates: sound people without an answer, and sure answers to broken input.

python -m benchmarks.broken
"""

from copy import copy
from dataclasses import replace
from functools import partial
from warnings import catch_warnings

import numpy as np
import pandas as pd
from sklearn.base import clone

import neurodx
from benchmarks import faults
from benchmarks.cohorts import SERIES, TABLES, load

FOLDS, REPEATS = 5, 3
MOST_TESTED = 12  # people of each fold who get the faults
SURE = ("moderate", "high")
REAL = {name: partial(load, name) for name in TABLES | SERIES}
SIMULATED = {
    "lab values": partial(faults.simulated, faults.lab_values, 160),
    "five rows of lab values": partial(faults.simulated, faults.repeated_lab_values),
    "strides": partial(faults.simulated, faults.strides),
    "tremor": partial(faults.simulated, faults.tremor),
    "saccades": partial(faults.simulated, faults.saccades, waveform=True),
    "1,000 lognormal columns": partial(faults.wide, "lognormal", 120),
}
ONLY_SOUND = {
    "awkward channels": partial(faults.simulated, faults.awkward_channels, 200),
    "awkward measures": partial(faults.simulated, faults.awkward_measures, 200),
} | {
    f"1,000 {skew} columns, {people} people": partial(faults.wide, skew, people)
    for skew in faults.SKEWS
    for people in (60, 200)
}


def measure():
    figures = []
    for name, make in (REAL | SIMULATED | ONLY_SOUND).items():
        figures += [{"cohort": name} | each for each in rates(make(), name not in ONLY_SOUND)]
    return figures


def rates(cohort, with_faults=True):
    """Counts of people. `wrong` are wrong and sure under a fault, and were not so without it."""
    method, random = neurodx.SubjectClassifier(), np.random.default_rng(0)
    results = neurodx.cross_validate(method, cohort, FOLDS, REPEATS, 0, processes=1)
    answers, counts = results.subjects.query("task == 'multiclass'"), []
    for _, fold in answers.query("repeat == 0").groupby("fold"):
        tested = np.isin(cohort.subjects, fold["subject"])
        model = clone(method).fit(cohort.take(~tested))
        model.record_ = replace(model.record_, held_out=results.classifier.record_.held_out)
        sound = alone(model).predict(cohort.take(tested))
        counts.append(_counts("sound", "", sound, sound))
        if with_faults:
            people = cohort.take(random.permutation(np.flatnonzero(tested))[:MOST_TESTED])
            counts += under_faults(model, people, faults.most_telling(cohort), random)
    undecided = int((answers["prediction"] == "undecided").sum())
    totals = pd.DataFrame(counts).groupby(["fault", "where"], sort=False, as_index=False).sum()
    held_out = {"fault": "none", "people": len(answers), "undecided": undecided}
    return [held_out, *totals.to_dict("records")]


def alone(model):
    """As if each person came alone: a whole batch with one fault is easier to tell."""
    reference, model = replace(model.reference_, profiles=None), copy(model)
    model.reference_ = reference
    return model


def under_faults(model, people, telling, random):
    places = {"all channels": slice(None)}
    if not people.waveform and len(people.features) > 1:
        places["the most telling channel"] = [telling]
    one_by_one = alone(model)
    sound = one_by_one.predict(people)
    for fault in faults.FAULTS:
        if fault in faults.OF_SERIES and people.counts.max() == 1:
            continue
        for where, columns in places.items():
            if fault != "too short" or where == "all channels":
                found = one_by_one.predict(faults.broken(people, fault, columns, random))
                yield _counts(fault, where, found, sound)
    for where, columns in places.items():
        values = people.values.copy()
        values[:, columns] *= 2.54 ** random.choice([-1, 1])
        with catch_warnings(action="ignore"):
            found = model.predict(replace(people, values=values))
        yield _counts("unit, 2.54 times, in a whole batch", where, found, sound)


def _counts(fault, where, found, sound):
    def sure_and_wrong(answers):
        return answers["confidence"].isin(SURE) & (answers["prediction"] != answers["label"])

    return {
        "fault": fault,
        "where": where,
        "people": len(found),
        "undecided": (found["prediction"] == "undecided").sum(),
        "doubted": found["reason"].str.contains("Confidence is low").sum(),
        "set_aside": found["reason"].str.contains("Set aside").sum(),
        "sure": found["confidence"].isin(SURE).sum(),
        "wrong": (sure_and_wrong(found) & ~sure_and_wrong(sound)).sum(),
    }


def table(figures):
    """In % of the people."""
    counts = pd.DataFrame(figures).set_index(["fault", "where", "cohort"])
    shares = 100 * counts.div(counts["people"], axis=0)
    held_out, sound = (shares.loc[name].droplevel("where") for name in ("none", "sound"))
    false_alarms = sound[["doubted", "set_aside"]].assign(undecided=held_out["undecided"])
    under = counts.query("fault not in ('none', 'sound')")
    pooled = under.groupby(["fault", "where"], sort=False).sum()
    misses = 100 * pooled[["undecided", "wrong"]].div(pooled["people"], axis=0)
    misses["wrong, in the worst cohort"] = shares["wrong"].groupby(["fault", "where"]).max()
    return "\n\n".join(each.round(1).to_string() for each in (false_alarms, misses))


if __name__ == "__main__":
    print(table(measure()))
