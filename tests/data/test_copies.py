"""Copies within a cohort, and recordings that are known again from their fingerprints."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml

from neurodx.data.checks import refuse_copies
from neurodx.data.cohort import Cohort
from neurodx.data.fingerprints import fingerprints_of
from neurodx.data.gait import GaitReader
from neurodx.errors import UserError
from neurodx.evaluation.same_people import recognised

KINDS = {  # subject × row × column
    "one row": lambda random: random.normal(10, 1, (40, 1, 30)).round(2),
    "a few takes": lambda random: random.normal(10, 1, (40, 3, 4)).round(2),
    "strides": lambda random: random.normal(1, 0.1, (40, 120, 4)).round(3),
    "a coarse signal": lambda random: random.integers(-1, 2, (40, 1500, 1)).cumsum(axis=1) % 9,
}


def cohort_of(people, prefix="p", **details):
    owners = [f"{prefix}{at}" for at, rows in enumerate(people) for _ in rows]
    values = np.concatenate(people)
    return Cohort.from_rows(
        values, owners, {}, [f"f{n}" for n in range(values.shape[1])], **details
    )


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("kind", KINDS)
def test_a_pasted_person_is_found_and_nobody_else(kind, seed):
    people = KINDS[kind](np.random.default_rng(seed))
    refuse_copies(cohort_of(people))
    with pytest.raises(UserError, match=r"'p0' and 'p40'.*In all, 40 are there twice"):
        refuse_copies(cohort_of([*people, *people]))
    with pytest.raises(UserError, match="'p7' and 'p40' have the same recording"):
        refuse_copies(cohort_of([*people, people[7][::-1]]))


@pytest.mark.parametrize("kind", ["strides", "a coarse signal"])
def test_a_copy_that_was_cut_is_found(kind):
    people = KINDS[kind](np.random.default_rng(0))
    with pytest.raises(UserError, match="'p7' and 'p40'"):
        refuse_copies(cohort_of([*people, people[7][30:-20]]))


def test_one_pasted_row_of_many_measurements_is_found_among_others():
    people = np.random.default_rng(0).normal(10, 1, (20, 6, 30)).round(2)
    people[9, 4] = people[2, 1]
    with pytest.raises(UserError, match="'p2' and 'p9'"):
        refuse_copies(cohort_of(people))


def test_each_recording_is_compared():
    walks = KINDS["a few takes"](np.random.default_rng(0))
    walks[5] = walks[4]  # one person's own copy leaks nothing
    visits = np.resize(np.repeat(["a", "b"], 3), 120)
    refuse_copies(cohort_of(walks.reshape(20, 6, 4), recordings=visits))
    walks[11] = walks[2]
    with pytest.raises(UserError, match=r"'p1' \(a\) and 'p5' \(b\)"):
        refuse_copies(cohort_of(walks.reshape(20, 6, 4), recordings=visits))


@pytest.mark.parametrize(("visits", "items"), [(1, 3), (3, 3), (1, 30), (2, 8)])
def test_equal_scores_are_neither_copies_nor_known_people(visits, items):
    random = np.random.default_rng(0)
    severity = random.choice([0, 0, 0.5, 2, 4], (300, 1, 1))
    scores = (severity + random.normal(0, 0.3, (300, visits, items))).round().clip(0, 4)
    assert len(np.unique(scores, axis=0)) < len(scores)
    refuse_copies(cohort_of(scores))
    assert not recognised(fingerprints_of(cohort_of(scores[:150])), cohort_of(scores[150:])).any()


@pytest.mark.parametrize("seed", range(5))
def test_many_people_with_coarse_scores_are_known_together(seed):
    random = np.random.default_rng(seed)
    people, strangers = random.integers(0, 5, (2, 40, 3, 3)).astype(float)
    stored = fingerprints_of(cohort_of(people[:30]))
    again = cohort_of(people)
    known = recognised(stored, again.with_features(again.features[1:]))
    assert known[:30].mean() > 0.5 and not known[30:].any()
    assert not recognised(stored, cohort_of(strangers)).any()


def test_the_same_table_is_known_whatever_its_values():
    people = cohort_of(np.random.default_rng(0).integers(0, 2, (21, 1, 2)).astype(float))
    searched = np.arange(21) % 3 > 0
    assert list(recognised(fingerprints_of(people, searched), people)) == list(searched)


def test_a_table_pasted_below_itself():
    people = KINDS["a few takes"](np.random.default_rng(0))
    with pytest.raises(UserError, match=r"Every row of 40 subjects.*second half"):
        refuse_copies(cohort_of(np.concatenate([people, people], axis=1)))


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("kind", KINDS)
def test_fingerprints_outlast_other_names_and_columns(kind, seed):
    people = KINDS[kind](np.random.default_rng(seed))
    stored = json.loads(json.dumps(fingerprints_of(cohort_of(people[:20]))))
    again = cohort_of(people[::-1], prefix="other")
    for features in (again.features, again.features[::-2]):
        assert list(recognised(stored, again.with_features(features))) == [False] * 20 + [True] * 20
    assert not recognised(stored, replace(again, features=("x",) * len(again.features))).any()
    assert not recognised([], again).any()


def test_fingerprints_outlast_cleaning_and_further_visits():
    clean, raw = GaitReader().simulate(), GaitReader(clean=False).simulate()
    assert (clean.counts < raw.counts).any()
    assert (
        recognised(fingerprints_of(clean), raw).all()
        and recognised(fingerprints_of(raw), clean).all()
    )
    people = KINDS["strides"](np.random.default_rng(0))
    assert recognised(fingerprints_of(cohort_of(people[:, :30])), cohort_of(people)).all()


@pytest.mark.parametrize("decimals", [1, 2, 4])
@pytest.mark.parametrize("shape", [(60, 1, 6), (30, 6, 2), (12, 1200, 1)])
def test_fingerprints_outlast_rounding(shape, decimals):
    people, strangers = np.random.default_rng(0).normal(10, 1, (2, *shape))
    both = cohort_of(np.concatenate([people, strangers]).round(decimals))
    known = recognised(fingerprints_of(cohort_of(people)), both)
    assert known[: len(people)].mean() > 0.9 and not known[len(people) :].any()


@pytest.mark.parametrize("people", [20, 200])
def test_columns_that_follow_from_others_are_no_further_evidence(people):
    random = np.random.default_rng(0)
    time = random.normal(8.5, 1.2, (2, people, 1)).round(1)
    steps = (2 * time + random.normal(0, 1.5, time.shape)).round()
    derived = [10 / time, 10 / steps, 60 * steps / time, np.log(time), 10 / time**2, time + steps]
    here, there = map(cohort_of, np.stack([time, steps, *derived], axis=-1).round(3))
    assert set(map(bytes, here.values)) & set(map(bytes, there.values))
    refuse_copies(here)
    assert not recognised(fingerprints_of(here), there).any()


def test_the_fingerprints_of_an_old_sweep_are_still_known():
    sweep = Path(__file__).parents[1] / "fixtures/outputs1/sweep"
    best = yaml.safe_load((sweep / "sweep/experiment/best.yaml").read_text())
    cohort = GaitReader(subjects=best["data"]["subjects"]).simulate()
    known = cohort.subjects[recognised(best["searched_on"], cohort)]
    assert set(known) == set(cohort.subjects) - set(pd.read_csv(sweep / "subjects.csv").subject)


def test_stored_fingerprints_keep_their_meaning():
    cohort = cohort_of([np.arange(6).reshape(3, 2) / 7 + at for at in range(12)])
    assert list(np.flatnonzero(recognised(["3-eJx7cm+Bcl9zp7ZM0bvlIWrr54vLAABaSQhp"], cohort))) == [
        4
    ]
    with pytest.raises(UserError, match="no fingerprint of a recording"):
        recognised(["3-damaged"], cohort)


def test_the_known_copies_among_real_walks(public_data):
    names = ["GaPt17_01", "GaPt17_02", "GaPt18_01", "JuCo26_01", "JuPt01_01", "JuPt01_02"]
    walks = [np.loadtxt(public_data / f"gaitpdb/walks/{name}.txt.gz")[:, 1:] for name in names]
    with pytest.raises(UserError, match=r"'p1' and 'p2'.*2 are there twice: also 'p3' and 'p4'"):
        refuse_copies(cohort_of(walks))
