"""The checks, the verdict and the confounders, on simulated cohorts whose truth is known."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.tree import DecisionTreeClassifier

import neurodx
from neurodx.classifier.checks.shortcuts import checked, checks_of
from neurodx.classifier.scores.answers import answers_of
from neurodx.errors import UserError
from neurodx.estimators.target import sample_of
from neurodx.evaluation.comparison import compare
from neurodx.evaluation.results import Results

COLUMNS = ["speed", "sway", "swing", "stance", "cadence", "turn"]


def people(size=80, classes=("control", "pd"), seed=0):
    """A row of noise for each, their class numbers, and a source of more noise."""
    random, ill = np.random.default_rng(seed), np.arange(size) % len(classes)
    table = pd.DataFrame(random.normal(size=(size, len(COLUMNS))), columns=COLUMNS)
    return (
        table.assign(subject=[f"P{n}" for n in range(size)], label=np.array(classes)[ill]),
        ill,
        random,
    )


def run(table, scheme="multiclass", split=None, model=LogisticRegression, **keys):
    classifier = neurodx.SubjectClassifier(model(), scheme=scheme, coverage=None, inner_folds=2)
    cohort = neurodx.read(table, **keys)
    return neurodx.cross_validate(classifier, cohort, k=3, repeats=1, split=split, processes=1)


def checks(results, task="multiclass"):
    rows = results.tables["shortcuts"].query("metric == 'balanced_accuracy' and task == @task")
    return rows.set_index("shortcut")


def verdict(results, task="multiclass"):
    return results.summary["verdicts"][task]


def test_gaps_that_follow_the_class_are_named_and_no_verdict_says_better():
    table, ill, _ = people()
    table.loc[ill == 1, ["sway", "turn"]] = np.nan
    table.loc[[1, 3], ["sway", "turn"]] = [[0.1, 0.2], [0.3, 0.4]]
    results = run(table, model=DecisionTreeClassifier)
    assert checks(results)["value"]["pattern of gaps"] > 0.95
    assert verdict(results)["outcome"] == "confounded"
    assert "the pattern of gaps alone" in results.summary["verdict"]
    assert "does better" not in results.summary["verdict"]


def test_a_dose_and_age_are_checked_and_the_question_is_left_open():
    table, ill, random = people()
    table = table.assign(
        age=random.integers(30, 50, 80) + 25 * ill, dose=ill * random.integers(1, 9, 80) ** 3
    )
    results = run(
        pd.concat([table, table.assign(**{n: table[n] ** 3 for n in COLUMNS})]),
        covariates=["age", "dose"],
    )
    assert checks(results)["value"][["age", "dose", "all covariates"]].min() > 0.95
    assert verdict(results)["outcome"] == "chance"
    assert all(f"{name} alone" in results.summary["verdict"] for name in ("age", "dose"))
    assert "adjusted_balanced_accuracy" not in results.summary["headline"]
    assert "cannot be answered" in results.summary["adjustments"]["multiclass"]


def test_one_real_measurement_is_not_called_an_artefact():
    table, ill, _ = people()
    results = run(table.assign(sway=table["sway"] + 3 * ill))
    assert checks(results)["column"]["best single column"] == "sway"
    assert verdict(results)["outcome"] == "one_column"
    assert "may have learned" not in results.summary["verdict"]


def test_a_signal_spread_over_the_columns_beats_every_check():
    table, ill, _ = people(200)
    table[COLUMNS] += 1.2 * ill[:, None]
    assert verdict(run(table))["outcome"] == "better"


def test_each_two_class_task_has_its_own_checks_and_verdict():
    table, number, random = people(120, ("control", "als", "pd"))
    table[COLUMNS] += 1.5 * number[:, None]
    table["age"] = random.normal(50, 5, 120) + 30 * (number == 2)
    results = run(table, scheme="all", covariates=["age"])
    assert "age" in verdict(results, "control_vs_pd")["not_beaten"]
    assert "age" in verdict(results, "pd_vs_rest")["not_beaten"]
    assert "age" not in verdict(results, "control_vs_als")["not_beaten"]
    assert set(results.summary["verdicts"]) == set(results.summary["scores"])


def test_no_check_learns_from_its_test_subjects():
    table, _, random = people(30)
    results, folds = run(table), np.where(np.arange(30) < 10, 0, -1)[None]
    held_out = results.target.parsed(results.subjects)
    tasks = {task: each for (task, _), each in answers_of(held_out, sample_of(held_out)).items()}
    cohort = neurodx.read(table)
    values, labels = cohort.values.copy(), cohort.labels.copy()
    values[1:10], labels[:10] = random.normal(5, size=(9, 6)), "pd"
    first, second = (
        checked(checks_of(each, pd.DataFrame())[-1], each, folds, tasks)["multiclass"]
        for each in (cohort, replace(cohort, values=values, labels=labels))
    )
    assert first.column == second.column
    assert list(first.answers.probabilities[0, 0]) == list(second.answers.probabilities[0, 0])


@pytest.mark.parametrize("effect", [0, 1])
def test_the_adjusted_score_falls_to_chance_only_if_it_is_just_age(effect):
    table, ill, random = people(400)
    table["age"], table["sex"] = (
        random.uniform(40, 70, 400) + 15 * ill,
        random.choice(["F", "M"], 400),
    )
    table[COLUMNS] += (ill if effect else table["age"].to_numpy() / 10)[:, None]
    results = run(table.assign(site="A"), covariates=["age", "sex", "site"])
    assert list(results.tables["adjusted"]["covariate"]) == ["all covariates", "age", "sex"]
    scores, both = results.summary["headline"], results.tables["adjusted"].iloc[0]
    assert scores["balanced_accuracy"] > 0.7
    expected = scores["balanced_accuracy"] if effect else 0.5
    assert scores["adjusted_balanced_accuracy"] == pytest.approx(expected, abs=0.05)
    assert (scores["adjusted_balanced_accuracy_low"] > 0.5) == (both["added_low"] > 0) == effect
    assert 150 < both["effective_subjects"] < 280


def test_sites_sexes_and_participants_agree_with_pandas():
    table, ill, random = people(90)
    table[COLUMNS] += ill[:, None] / 2
    table = table.assign(site=np.repeat(list("ABC"), 30), sex=random.choice(["F", "M"], 90))
    table["age"] = np.where(np.arange(90) < 4, np.nan, random.integers(30, 80, 90))
    results = run(table, split="leave_one_out", group="site", covariates=["age", "sex"])
    known = table.merge(results.subjects[["subject", "prediction"]])
    right = known["label"] == known["prediction"]
    sites = results.tables["groups"].query("metric == 'accuracy'").set_index("group")
    assert sites["value"].to_dict() == pytest.approx(right.groupby(known["site"]).mean().to_dict())
    assert sites["low"].min() > 0.3
    levels = (
        results.tables["subgroups"].query("metric == 'accuracy'").set_index(["covariate", "level"])
    )
    assert levels["value"]["sex"].to_dict() == pytest.approx(
        right.groupby(known["sex"]).mean().to_dict()
    )
    assert (len(levels["subjects"]["age"]), levels["subjects"]["age"].sum()) == (4, 90)
    assert results.summary["intervals"]["groups"] == 3

    patients, expected = results.tables["participants"].query("label == 'pd'"), table[ill == 1]
    age = patients.query("characteristic == 'age'")
    assert list(age.iloc[0][["mean", "sd"]]) == pytest.approx(
        [expected["age"].mean(), expected["age"].std()]
    )
    assert list(age["subjects"]) == [43, 2]
    assert patients.query("level == 'F'")["subjects"].item() == (expected["sex"] == "F").sum()


@pytest.mark.parametrize("stored_by_0_1_0", [False, True])
def test_runs_pair_whatever_was_measured_but_not_on_namesakes(stored_by_0_1_0):
    table, ill, _ = people(40)
    table[COLUMNS] += 2 * ill[:, None]
    first = run(table)
    if stored_by_0_1_0:
        first = Results(first.summary, {n: t for n, t in first.tables.items() if n != "ranks"})
    renamed = table.rename(columns={name: f"voice {name}" for name in COLUMNS})
    for same in table.drop(columns="turn"), table.assign(sway=table["sway"].clip(0, 2)), renamed:
        second = run(same)
        gain = second.summary["headline"]["accuracy"] - first.summary["headline"]["accuracy"]
        assert compare({"a": first, "b": second})["accuracy_difference"][1] == pytest.approx(gain)

    strangers = people(40, seed=1)[0]
    strangers[COLUMNS] += 2 * ill[:, None]
    relabelled = table.assign(label=table["label"][::-1].to_numpy())
    for other, cause in (
        (strangers, "unrelated"),
        (relabelled, "two diagnoses"),
        (table[2:], "only one has P0"),
    ):
        with pytest.raises(UserError, match=cause):
            compare({"a": first, "b": run(other)})


@pytest.mark.parametrize(
    ("split", "trained", "redealt"),
    [("kfold", True, True), ("leave_one_out", True, False), ("holdout", False, False)],
)
def test_intervals_and_the_flow_follow_the_split(split, trained, redealt):
    cohort = replace(neurodx.read(people(12)[0]), left_out={"X1": "no label", "X2": "no label"})
    classifier = neurodx.SubjectClassifier(LogisticRegression(), coverage=None, inner_folds=2)
    results = neurodx.cross_validate(classifier, cohort, repeats=2, split=split, processes=1)
    sample, flow = (
        sample_of(results.target.parsed(results.subjects)),
        results.tables["flow"].set_index("stage"),
    )
    assert (sample.trained, sample.redealt) == (trained, redealt)
    stages = ["read", "left out", "analysed", "scored"]
    assert list(flow["subjects"][stages]) == [14, 2, 12, 12 if trained else 2]


def test_outside_validations_of_two_models_are_paired():
    (here, ill, _), (there, *_) = people(40), people(40, seed=1)
    here[COLUMNS] += ill[:, None]
    there[COLUMNS] += ill[:, None]
    runs = {}
    for name, ignored in ("all", []), ("few", COLUMNS[:4]):
        classifier = neurodx.SubjectClassifier(LogisticRegression(), coverage=None, inner_folds=2)
        runs[name] = neurodx.evaluate(classifier.fit(neurodx.read(here, ignore=ignored)), there)
    first, second = (each.summary["headline"] for each in runs.values())
    row = compare(runs).iloc[1]
    assert row["accuracy_difference"] == pytest.approx(second["accuracy"] - first["accuracy"])
    assert row["accuracy_low"] == pytest.approx(second["accuracy_low"])
