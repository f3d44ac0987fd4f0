"""Modalities on four cohorts, on the same 5 folds: joined, ignored, and with parts missing."""

import os
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier

import neurodx
from benchmarks import cohorts
from neurodx.data.modalities import recordings_of

PARTS = ("smile", "voice")
LACKING = 0.4


def _score(estimator, cohort, repeats=3):
    results = neurodx.cross_validate(estimator, cohort, repeats=repeats)
    headline = results.summary["headline"]
    return results, headline.get("balanced_accuracy", headline.get("saving"))


def smile_speech(data):
    table = pd.read_csv(data / "cohorts/smile_speech/smile_speech.csv")
    who, joined = ["subject", "label", "age", "sex", "site"], neurodx.SubjectClassifier()
    parts = {name: table[who + list(table.filter(like=f"{name}_"))] for name in PARTS}

    def combined(lacks):
        return neurodx.combine({n: neurodx.read(each[lacks != n]) for n, each in parts.items()})

    results, score = _score(joined, cohort := combined(np.full(len(table), "")))
    forest = RandomForestClassifier(500, class_weight="balanced")
    figures = {
        "joined": score,
        "ignored": _score(joined, neurodx.read(table))[1],
        "forest": _score(
            neurodx.SubjectClassifier(forest, coverage=None, calibrate=False), neurodx.read(table)
        )[1],
        "undecided": results.summary["headline"]["undecided"],
        "alone": results.tables["modalities"].set_index("modality")["alone"].to_dict(),
        "site": results.tables["adjusted"].query("covariate == 'site'").iloc[0].to_dict(),
    }
    sites = cohort.covariates["site"].reindex(cohort.subjects).to_numpy(dtype=object)
    apart = neurodx.cross_validate(
        joined, replace(cohort, groups=sites), split="leave_one_out", repeats=1
    )
    figures["each site left out"] = apart.summary["headline"]["balanced_accuracy"]

    random = np.random.default_rng(0)
    lacks = np.where(random.random(len(table)) < LACKING, random.choice(PARTS, len(table)), "")
    lacks[(lacks == "smile") & parts["voice"].iloc[:, len(who) :].isna().all(axis=1)] = ""
    results, score = _score(joined, combined(lacks))
    smile = results.tables["modalities"].set_index("modality").loc["smile"]
    headline = results.summary["headline"]
    figures["lacking"] = {"joined": score, **{k: headline[k] for k in ("undecided", "coverage")}}
    figures["lacking"] |= {"smile alone": smile["alone"], "joined less smile": smile["alone_loss"]}
    return figures


def _named_and_ignored(estimator, named, ignored):
    """Ten repeats, for these cohorts are small."""
    ways = {"joined": named, "ignored": ignored}
    return {way: _score(estimator, cohort, repeats=10)[1] for way, cohort in ways.items()}


def darwin(data):
    table = cohorts.darwin(data)
    named = neurodx.read(table.assign(task=table.index % 25 + 1), modality="task")
    return _named_and_ignored(neurodx.SubjectClassifier(), named, neurodx.read(table))


def balance(data):
    table = pd.read_csv(data / "cohorts/balance/balance.csv").drop(columns="trial")
    named = neurodx.read(table, target="minibest", modality="condition")
    ignored = neurodx.read(table.drop(columns="condition"), target="minibest")
    return _named_and_ignored(neurodx.SubjectRegressor(), named, ignored)


def gaitpdb(data):
    """Walks 1 and 2 are usual, and walk 10 is with a dual task."""
    walks = neurodx.read(data / "gaitpdb/walks", "gaitpdb")
    numbers = np.array([int(re.search(r"\d+$", name)[0]) for name in recordings_of(walks).names])
    walks, numbers = walks.take_recordings(kept := np.isin(numbers, [1, 2, 10])), numbers[kept]
    kinds = np.where(numbers == 10, "dual task", "usual").astype(object)
    named = replace(walks, recordings=walks.recordings._replace(modalities=kinds))
    return _named_and_ignored(neurodx.SubjectClassifier(), named, walks)


def measure(folder=None):
    data = Path(os.environ["NEURODX_TEST_DATA"])
    return {each.__name__: each(data) for each in (smile_speech, gaitpdb, balance, darwin)}


def table(figures):
    rows = [["Cohort", "Modalities named", "Ignored"], ["---"] * 3]
    for name, each in figures.items():
        rows.append([f"`{name}`", *(f"{100 * each[way]:.1f}" for way in ("joined", "ignored"))])
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)
