"""Real cohorts, on harder questions: another study's people, and age taken out."""

from os import environ
from pathlib import Path

import pandas as pd

import neurodx
from benchmarks import cohorts

REPEATS = 10
ENDS = ("", "_low", "_high")
SCORES = {
    "balanced_accuracy": "Balanced accuracy",
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
    "auc": "AUC",
}
ADJUSTED = {"value": "Adjusted", "alone": "Age alone", "added": "The method adds"}


def measure(_):
    data = Path(environ["NEURODX_TEST_DATA"])
    return {
        "elsewhere": [*gaitpdb(data), *neuroqwerty(data), *voice_sakar(data)],
        "adjusted": [*adjusted(data)],
    }


def gaitpdb(data):
    walks, method = data / "gaitpdb/walks", neurodx.experiment("gait_best")
    within = neurodx.cross_validate(method, neurodx.read(walks, "gaitpdb"), repeats=REPEATS)
    yield _row("`gaitpdb`", "All studies, in 5 folds", within)
    studies = neurodx.read(walks, "gaitpdb", group="Study")
    across = neurodx.cross_validate(method, studies, repeats=REPEATS, split="leave_one_out")
    yield _row("`gaitpdb`", "Each study left out, at these three", across)
    elsewhere = {r.metric: [r.value, r.low, r.high] for r in across.tables["new_site"].itertuples()}
    yield _row("`gaitpdb`", "Expected in a new study", across) | {k: elsewhere[k] for k in SCORES}
    for study, rows in across.tables["groups"].groupby("group"):
        scores = {r.metric: [r.value, r.low, r.high] for r in rows.itertuples()}
        about = {"cohort": "`gaitpdb`", "test": f"{study} left out"}
        yield about | {"people": int(rows["subjects"].iloc[0])} | {k: scores[k] for k in SCORES}


def neuroqwerty(data):
    both, studies = cohorts.load("neuroqwerty"), {}
    for table in sorted(data.glob("cohorts/neuroqwerty/*/GT_*.csv")):
        people = pd.read_csv(table)["pID"].astype(str)
        studies[table.parent.name] = both.take(pd.Index(both.subjects).isin(people))
    for here, there in (studies, reversed(studies)):
        yield from _here_and_there("`neuroqwerty`", here, studies[here], there, studies[there])


def voice_sakar(data):
    training = cohorts.load("voice_sakar")
    names = ["subject", *training.features, "class"]
    patients = pd.read_csv(data / "cohorts/voice_sakar/test_data.txt", names=names)
    patients = patients.drop(columns="class").assign(label="pd")
    yield from _here_and_there("`voice_sakar`", "Training file", training, "test file", patients)


def _here_and_there(cohort, here, training, there, outside):
    within = neurodx.cross_validate(neurodx.experiment("table_best"), training, repeats=REPEATS)
    yield _row(cohort, f"{here}, in 5 folds", within)
    yield _row(cohort, f"That model on {there}", neurodx.evaluate(within.classifier, outside))


def adjusted(data):
    others = ["hand", "rating"]
    tapping = neurodx.read(data / "cohorts/tapping_park/tapping.csv", ignore=others)
    for name, experiment, cohort, task in (
        ("`tapping_park`", "table_best", tapping, "multiclass"),
        ("`gaitndd`", "gait_best", neurodx.read(data / "gaitndd", "gait"), "control_vs_pd"),
    ):
        results = neurodx.cross_validate(neurodx.experiment(experiment), cohort, repeats=REPEATS)
        scores = results.summary["scores"][task][results.summary["primary_method"]]
        row = results.tables["adjusted"].query("task == @task and covariate == 'age'").iloc[0]
        row = row.rename({"low": "value_low", "high": "value_high"})
        yield {
            "cohort": name,
            "people": int(row["subjects"]),
            "effective": int(row["effective_subjects"]),
            "balanced_accuracy": [scores[f"balanced_accuracy{end}"] for end in ENDS],
            **{key: [float(row[key + end]) for end in ENDS] for key in ADJUSTED},
            "verdict": results.summary["verdicts"][task]["sentence"],
        }


def _row(cohort, test, results):
    headline = results.summary["headline"]
    scores = {key: [headline[key + end] for end in ENDS] for key in SCORES if key in headline}
    about = {"cohort": cohort, "test": test, "people": results.subjects["subject"].nunique()}
    return about | scores | {key: headline[key] for key in ("undecided", "ece") if key in headline}


def table(figures):
    def cell(score):
        return "{:.1f} ({:.0f} to {:.0f})".format(*(100 * each for each in score)) if score else ""

    def markdown(head, rows):
        lines = [head, ["---"] * len(head), *rows]
        return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)

    elsewhere = [
        [row["cohort"], row["test"], row["people"], *(cell(row.get(key)) for key in SCORES)]
        for row in figures["elsewhere"]
    ]
    adjusted = [
        [row["cohort"], row["people"], row["effective"]]
        + [cell(row[key]) for key in ("balanced_accuracy", *ADJUSTED)]
        for row in figures["adjusted"]
    ]
    return "\n\n".join(
        [
            markdown(["Cohort", "Tested on", "People", *SCORES.values()], elsewhere),
            markdown(["Cohort", "People", "Effective", "As it is", *ADJUSTED.values()], adjusted),
        ]
    )
