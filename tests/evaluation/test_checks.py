"""The checks, the verdict and the confounders, on simulated cohorts whose truth is known."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeClassifier

import neurodx
from benchmarks import verdict as simulated
from neurodx.classifier.checks.shortcuts import best_column, checked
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


def run(table, scheme="multiclass", split=None, model=LogisticRegression, threshold=None, **keys):
    settings = {"scheme": scheme, "coverage": None, "inner_folds": 2, "threshold": threshold}
    classifier = neurodx.SubjectClassifier(model(), **settings)
    cohort = neurodx.read(table, **keys) if isinstance(table, pd.DataFrame) else table
    return neurodx.cross_validate(classifier, cohort, k=3, repeats=1, split=split, processes=1)


def checks(results, task="multiclass"):
    rows = results.tables["shortcuts"].query("metric == 'balanced_accuracy' and task == @task")
    return rows.set_index("shortcut")


def verdict(results, task="multiclass"):
    return results.summary["verdicts"][task]


def said(results):
    return results.summary["signal"], results.summary["confounders"]


def test_gaps_that_follow_the_class_are_a_confounder():
    table, ill, _ = people()
    table.loc[ill == 1, ["sway", "turn"]] = np.nan
    table.loc[[1, 3], ["sway", "turn"]] = [[0.1, 0.2], [0.3, 0.4]]
    results = run(table, model=DecisionTreeClassifier)
    assert checks(results)["value"]["pattern of gaps"] > 0.95
    assert said(results) == (True, ["pattern of gaps"])
    assert "but pattern of gaps may explain it" in results.summary["verdict"]


def test_a_dose_without_overlap_is_named_and_age_is_still_answered():
    table, ill, random = people(160)
    table["age"], dose = random.normal(60 + 6 * ill, 8), ill * random.integers(1, 9, 160) ** 3
    cohort = neurodx.read(table.assign(sway=table["sway"] + 3 * ill), covariates=["age"])
    results = run(replace(cohort, covariates=cohort.covariates.assign(dose=dose)))
    assert said(results) == (True, ["dose"])
    rows = results.tables["adjusted"].set_index("covariate")
    assert list(rows["overlap"]) == [True, True, False]
    assert rows["p_class"]["age"] < 0.01 > rows["p_remains"]["age"]
    assert results.summary["headline"]["adjusted_balanced_accuracy_low"] > 0.7


def test_noise_has_no_signal_and_so_no_confounder():
    table, ill, random = people()
    assert said(run(table.assign(age=random.normal(40 + 25 * ill, 5)))) == (False, [])


def test_one_real_measurement_is_no_fault():
    table, ill, random = people()
    results = run(table.assign(sway=table["sway"] + 3 * ill, age=random.normal(60, 9, 80)))
    assert checks(results)["column"]["best single column"] == "sway"
    assert not checks(results)["beaten"]["best single column"]
    assert said(results) == (True, [])


def test_no_threshold_touches_the_verdict_the_auc_or_the_checks():
    table, ill, random = people()
    table = table.assign(sway=table["sway"] + 2 * ill, age=random.normal(60 + 5 * ill, 9))
    plain, cut = run(table), run(table, threshold=0.001)
    assert cut.summary["headline"]["specificity"] < 0.1
    assert cut.summary["signal"]
    own = plain.summary["headline"]["balanced_accuracy"]
    assert cut.summary["headline"]["uncut_balanced_accuracy"] == pytest.approx(own)
    assert cut.summary["verdict"] == plain.summary["verdict"]
    for name in "shortcuts", "adjusted", "roc":
        pd.testing.assert_frame_equal(cut.tables[name], plain.tables[name])
    assert "useless" in repr(cut)
    assert "useless" not in repr(plain)


def test_a_model_that_has_learned_thirty_sites_is_confounded_by_them():
    table, ill, random = people(240)
    sites = 2 * random.integers(15, size=240) + np.where(random.random(240) < 0.9, ill, 1 - ill)
    table[COLUMNS] += 4 * random.normal(size=(30, 6))[sites]
    results = run(table.assign(site=[f"S{each}" for each in sites]), model=KNeighborsClassifier)
    assert said(results) == (True, ["site"])
    assert checks(results)["value"]["site"] > 0.8


def test_each_two_class_task_has_its_own_checks_and_verdict():
    table, number, random = people(120, ("control", "als", "pd"))
    table[COLUMNS] += 1.5 * number[:, None]
    table["age"] = random.normal(50, 5, 120) + 30 * (number == 2)
    results = run(table, scheme="all", covariates=["age"])
    assert verdict(results, "control_vs_pd")["confounders"] == ["age"]
    assert verdict(results, "pd_vs_rest")["confounders"] == ["age"]
    assert verdict(results, "control_vs_als")["confounders"] == []
    assert set(results.summary["verdicts"]) == set(results.summary["scores"])


def test_an_external_cohort_has_a_verdict_of_its_own():
    (here, ill, random), (there, *_) = people(), people(seed=1)
    here["sway"] += 3 * ill
    there["scanner"] = np.where((random.random(80) < 0.85) == ill, "new", "old")
    there["sway"] += 3 * (there["scanner"] == "new")
    inside = run(here)
    assert said(inside) == (True, [])
    outside = neurodx.evaluate(inside.classifier, there, covariates=["scanner"])
    assert said(outside) == (True, ["scanner"])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("setting", "least", "most"),
    [
        (simulated.Setting(simulated.disease, 1.2), 0.9, 1),
        (simulated.Setting(simulated.disease, 0), 0, 0.05),
        (simulated.Setting(simulated.u_shaped, 2), 0, 0.05),
        (simulated.Setting(simulated.ten_sites, 0.88), 0, 0.05),
    ],
)
def test_how_often_sixty_simulated_people_give_a_clean_signal(setting, least, most):
    assert least <= simulated.rates(setting, 40, GaussianNB(), repeats=1)["clean"] <= most


def test_no_check_learns_from_its_test_subjects():
    table, _, random = people(30)
    results, folds = run(table), np.where(np.arange(30) < 10, 0, -1)[None]
    held_out = results.target.parsed(results.subjects)
    tasks = {task: each for (task, _), each in answers_of(held_out, sample_of(held_out)).items()}
    cohort = neurodx.read(table)
    values, labels = cohort.values.copy(), cohort.labels.copy()
    values[1:10], labels[:10] = random.normal(5, size=(9, 6)), "pd"
    first, second = (
        checked(best_column(each), each, folds, tasks)["multiclass"]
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
    assert said(results) == (True, [] if effect else ["age"])
    assert 120 < both["effective_subjects"] < 280


def test_sites_sexes_and_participants_agree_with_pandas():
    table, ill, random = people(90)
    table[COLUMNS] += ill[:, None] / 2
    table = table.assign(site=np.repeat(list("ABC"), 30), sex=random.choice(["F", "M"], 90))
    table["age"] = np.where(np.arange(90) < 4, np.nan, random.integers(30, 80, 90))
    results = run(table, split="leave_one_out", group="site", covariates=["age", "sex", "site"])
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
    here, elsewhere = results.summary["headline"], results.tables["new_site"].set_index("metric")
    assert elsewhere["value"]["specificity"] == pytest.approx(here["specificity"])
    assert elsewhere["low"]["specificity"] <= here["specificity_low"] > 0.45
    assert "at these 3 sites" in repr(results)
    assert "Expected at a new site" in " ".join(repr(results).split())
    # The same people have the same interval in both tables.
    as_levels = results.tables["subgroups"].query("covariate == 'site' and metric == 'auc'")
    as_sites = results.tables["groups"].query("metric == 'auc'")
    assert list(as_levels["low"]) == list(as_sites["low"])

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
