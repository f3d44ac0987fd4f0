"""Nine public cohorts with a clinical score, from NEURODX_TEST_DATA. docs/results.md credits them.

Each is a table with `subject`, `score`, perhaps `recording`, and measurements.
"""

import re
from os import environ
from pathlib import Path

import pandas as pd

from benchmarks import cohorts
from neurodx.data.cohort import Cohort


def table(name):
    if "NEURODX_TEST_DATA" not in environ:
        raise SystemExit("Set NEURODX_TEST_DATA to the folder that docs/results.md describes.")
    found = SCORED[name](Path(environ["NEURODX_TEST_DATA"])).dropna(subset="score")
    return found.drop(columns="label", errors="ignore").astype({"subject": str})


def load(name):
    rows = table(name)
    subjects, scores = rows.pop("subject"), rows.pop("score").to_numpy(float)
    visits = rows.pop("recording").astype(str) if "recording" in rows else None
    values = rows.to_numpy(float)
    return Cohort.from_rows(values, subjects, {}, rows.columns, visits, scores=scores, name=name)


def _rated(rows, scores):
    return rows.assign(score=rows["subject"].map(pd.to_numeric(scores, errors="coerce")))


def _file(data, name):
    return pd.read_csv(next(data.glob(f"cohorts/{name}/*.csv")))


def tapping_park(data):
    rows = _file(data, "tapping_park").rename(columns={"rating": "score", "hand": "recording"})
    return rows.drop(columns=["site", "age", "sex"])


def gaitpdb(data):
    """The patients' first walks, and the motor part of the UPDRS."""
    people = pd.read_csv(data / "gaitpdb/demographics.txt", sep="\t", usecols=["ID", "UPDRSM"])
    strides = cohorts.gaitpdb_strides(data).query("label == 'pd'")
    return _rated(strides, people.dropna().set_index("ID")["UPDRSM"])


def neuroqwerty(data):
    people = pd.concat(map(pd.read_csv, data.glob("cohorts/neuroqwerty/*/GT_*.csv")))
    return _rated(cohorts.neuroqwerty(data), people.set_index("pID")["updrs108"])


def speech_hlavnicka(data):
    people = _file(data, "speech_hlavnicka").set_index("Participant_code")
    return _rated(cohorts.speech_hlavnicka(data), people.filter(like="UPDRS_III").iloc[:, 0])


def gaitndd(data):
    """Those with Huntington's disease, and their total functional capacity."""
    words = (data / "gaitndd/subject-description.txt").read_text().split()
    capacity = {word: words[at + 7] for at, word in enumerate(words) if re.match(r"hunt\d", word)}
    return _rated(cohorts.gaitndd(data).query("label == 'hd'"), pd.Series(capacity))


def gstride(data):
    rows = _file(data, "gstride").rename(columns={"sppb": "score"})
    return rows.drop(columns=["age", "sex", "site"])


def balance(data):
    """A person's twelve trials are the rows of one recording."""
    rows = _file(data, "balance").sort_values(["subject", "condition", "trial"])
    return rows.rename(columns={"minibest": "score"}).drop(
        columns=["trial", "age", "sex", "condition"]
    )


def maturation(data):
    return _file(data, "maturation").rename(columns={"months": "score"}).drop(columns="sex")


def telemonitoring(data):
    rows = _file(data, "telemonitoring").drop(columns=["age", "sex", "days"])
    # The score is interpolated by the hour, and so differs a little within a visit.
    scores = rows.pop("motor_updrs").groupby([rows["subject"], rows["visit"]]).transform("mean")
    return rows.rename(columns={"visit": "recording"}).assign(score=scores)


SCORED = {
    each.__name__: each
    for each in (
        *(tapping_park, gaitpdb, neuroqwerty, speech_hlavnicka, gaitndd),
        *(gstride, balance, maturation, telemonitoring),
    )
}
