"""Made-up answers go through the assembly of results, and are checked against other libraries."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit, softmax
from sklearn import metrics
from sklearn.linear_model import LogisticRegression

from neurodx.classifier.target import Classes
from neurodx.data.cohort import Cohort
from neurodx.evaluation.tables.summary import assembled
from neurodx.splitter import TEST, Fold
from neurodx.stats.logistic import logistic, probabilities

TWO, THREE = ("control", "pd"), ("control", "als", "pd")


def made_up(sizes, classes=TWO, repeats=1, seed=0):
    """Rows of `subjects.csv`, with probabilities that are right for equally common classes."""
    random, targets = np.random.default_rng(seed), np.repeat(range(len(classes)), sizes)
    names, parts = np.array(classes), []
    for repeat in range(repeats):
        p = softmax(
            np.eye(len(classes))[targets] + random.normal(size=(len(targets), len(classes))), 1
        )
        rows = {"task": "multiclass", "method": "m", "repeat": repeat, "fold": 0}
        rows |= {"subject": [f"s{n}" for n in range(len(targets))], "label": names[targets]}
        rows |= {
            "prediction": names[p.argmax(axis=1)],
            "set": ["|".join(names[r > 0.25]) for r in p],
        }
        parts.append(
            pd.DataFrame(
                rows | {f"p_{name}": each for name, each in zip(classes, p.T, strict=True)}
            )
        )
    return pd.concat(parts, ignore_index=True)


def results_of(subjects, **about):
    people = subjects.query("repeat == 0")
    labels = dict(zip(people["subject"], people["label"], strict=True))
    cohort = Cohort.from_rows(np.ones((len(people), 1)), people["subject"], labels, ["x"])
    parts = np.full(len(cohort), TEST, dtype=object)
    folds = [Fold(int(repeat), 0, 0, parts) for repeat in subjects["repeat"].unique()]
    cells = subjects.value_counts(["task", "method", "repeat", "label", "prediction"], sort=False)
    found = {"counts": cells.reset_index().assign(part=TEST, level="subject", draw=0)}
    answers = Classes().parsed(subjects)
    summary, tables = assembled(
        Classes(),
        cohort,
        folds,
        answers,
        found,
        {"primary_method": "m", "data": {}, "split": {}} | about,
    )
    json.dumps(summary, allow_nan=False)
    return summary["headline"], tables, summary


def ends(scores, metric):
    return scores[f"{metric}_low"], scores[f"{metric}_high"]


def test_scores_of_three_classes_agree_with_scikit_learn():
    subjects = made_up((30, 12, 20), THREE, repeats=3)
    scores, tables, _ = results_of(subjects, positive="pd")
    expected = []
    for _, rows in subjects.groupby("repeat"):
        truth, said, p = rows["label"], rows["prediction"], rows[[f"p_{c}" for c in sorted(THREE)]]
        weighted = metrics.precision_recall_fscore_support(truth, said, average="weighted")
        held = pd.Series(
            [a in b.split("|") for a, b in zip(truth, rows["set"], strict=True)], rows.index
        )
        expected.append(
            {
                "accuracy": metrics.accuracy_score(truth, said),
                "balanced_accuracy": metrics.balanced_accuracy_score(truth, said),
                **dict(zip(("precision", "recall", "f1"), weighted, strict=False)),
                "recall_als": metrics.recall_score(truth == "als", said == "als"),
                "sensitivity": metrics.recall_score(truth == "pd", said == "pd"),
                "specificity": metrics.recall_score(truth != "pd", said != "pd"),
                "auc": metrics.roc_auc_score(truth, p, multi_class="ovr"),
                "auc_positive": metrics.roc_auc_score(truth == "pd", rows["p_pd"]),
                "brier": metrics.brier_score_loss(truth, p, scale_by_half=False),
                "coverage": held.mean(),
                "coverage_als": held[truth == "als"].mean(),
            }
        )
    expected = pd.DataFrame(expected)
    assert {name: scores[name] for name in expected} == pytest.approx(expected.mean().to_dict())
    assert tables["scores"].set_index("metric")["sd"]["auc"] == pytest.approx(expected["auc"].std())


def test_clinical_scores_agree_with_statsmodels_and_scikit_learn():
    import statsmodels.api as sm
    from statsmodels.stats.proportion import confint_proportions_2indep, proportion_confint

    rows = made_up((300, 100))
    scores, _, summary = results_of(rows, prevalence=0.02)
    ill, said = rows["label"] == "pd", rows["prediction"] == "pd"
    assert summary["positives"] == {"multiclass": "pd"}
    found, false = (ill & said).sum(), (~ill & said).sum()
    assert ends(scores, "sensitivity") == pytest.approx(
        proportion_confint(found, 100, method="beta")
    )
    ratios = metrics.class_likelihood_ratios(ill, said)
    assert (scores["lr_positive"], scores["lr_negative"]) == pytest.approx(ratios)
    expected = confint_proportions_2indep(found, 100, false, 300, compare="ratio", method="score")
    assert ends(scores, "lr_positive") == pytest.approx(expected, rel=0.03)

    population = np.where(ill, 0.02 / 100, 0.98 / 300)
    for metric, side in ("ppv", True), ("npv", False):
        expected = metrics.precision_score(ill, said, pos_label=side, sample_weight=population)
        assert scores[metric] == pytest.approx(expected)
        assert scores[f"{metric}_low"] < expected < scores[f"{metric}_high"]

    brier = metrics.brier_score_loss(ill, rows["p_pd"], sample_weight=population)
    assert scores["brier"] == pytest.approx(2 * brier)

    odds = logit(rows["p_pd"]) + logit(ill.mean())
    line = sm.GLM(ill, sm.add_constant(odds), sm.families.Binomial()).fit()
    assert scores["calibration_slope"] == pytest.approx(line.params.iloc[1])
    assert ends(scores, "calibration_slope") == pytest.approx(
        tuple(line.conf_int().iloc[1]), abs=0.03
    )
    level = sm.GLM(ill, np.ones(400), sm.families.Binomial(), offset=odds).fit()
    assert scores["calibration_intercept"] == pytest.approx(level.params.iloc[0])


def test_the_auc_has_delongs_variance():
    rows = made_up((600, 400))
    scores, *_ = results_of(rows)
    wins = rows["p_pd"].to_numpy()[600:, None] > rows["p_pd"].to_numpy()[:600]
    margin = 1.96 * np.sqrt(wins.mean(axis=1).var() / 400 + wins.mean(axis=0).var() / 600)
    assert np.ptp(ends(scores, "auc")) == pytest.approx(2 * margin, rel=0.04)


def test_calibration_is_judged_at_the_class_shares_that_the_probabilities_assume():
    rows = made_up((3600, 400))
    even, tables, _ = results_of(rows)
    assert even["ece"] < 0.02
    assert even["calibration_intercept_low"] < 0 < even["calibration_intercept_high"]
    bins = tables["calibration"]
    assert bins["risk"].between(bins["low"], bins["high"]).mean() >= 0.8

    rows["p_pd"] = expit(logit(rows["p_pd"]) + logit(0.01))
    rows["p_control"] = 1 - rows["p_pd"]
    assumed = {"m": {"assumed_shares": {"control": 0.99, "pd": 0.01}}}
    rare, *_ = results_of(rows, prevalence=0.01, methods_described=assumed)
    assert rare["calibration_intercept"] == pytest.approx(even["calibration_intercept"], abs=1e-4)
    assert results_of(rows)[0]["calibration_intercept_low"] > 4


@pytest.mark.parametrize("prevalence", [None, 0.1])
def test_the_decision_curve_agrees_with_dcurves(prevalence):
    from dcurves import dca

    rows = made_up((60, 30))
    curve = results_of(rows, prevalence=prevalence)[1]["decision_curve"].iloc[4::15]
    risks = expit(logit(rows["p_pd"]) + logit(prevalence or 1 / 3))
    table = pd.DataFrame({"ill": (rows["label"] == "pd") * 1, "risk": risks})
    expected = dca(table, "ill", ["risk"], list(curve["threshold"]), prevalence=prevalence)
    for ours, theirs in ("net_benefit", "risk"), ("treat_all", "all"):
        assert list(curve[ours]) == pytest.approx(
            list(expected["net_benefit"][expected["model"] == theirs])
        )
    assert curve["net_benefit"].between(curve["low"], curve["high"]).all()


def test_the_roc_curve_is_scikit_learns_and_its_band_holds_the_true_one():
    from scipy.stats import norm

    held = []
    for seed in range(10):
        rows = made_up((50, 40), seed=seed)
        curve = results_of(rows)[1]["roc"]
        fpr, tpr, _ = metrics.roc_curve(
            rows["label"] == "pd", rows["p_pd"], drop_intermediate=False
        )
        assert list(curve["tpr"]) == pytest.approx(np.interp(curve["fpr"], fpr, tpr))
        true = norm.cdf(2**0.5 + norm.ppf(curve["fpr"]))
        held.append((curve["low"] <= true) & (true <= curve["high"]))
    assert np.mean(held) > 0.93
    assert (curve["high"] - curve["low"]).mean() < 0.35


def test_the_undecided_are_wrong_in_every_score_of_answers():
    rows = made_up((10, 10))
    rows["prediction"] = rows["set"] = rows["label"]
    rows.loc[[0, 1, 19], ["prediction", "set", "p_control", "p_pd"]] = (
        "undecided",
        "",
        np.nan,
        np.nan,
    )
    scores, tables, _ = results_of(rows)
    expected = {"accuracy": 0.85, "sensitivity": 0.9, "specificity": 0.8, "coverage_control": 0.8}
    expected |= {"undecided": 0.15, "lr_positive": 4.5, "set_size": 1}
    assert {name: scores[name] for name in expected} == pytest.approx(expected)
    answered = rows.dropna()
    assert scores["auc"] == pytest.approx(
        metrics.roc_auc_score(answered["label"], answered["p_pd"])
    )
    flow = tables["flow"].set_index("stage")["subjects"]
    assert list(flow[["scored", "undecided", "answered"]]) == [20, 3, 17]


def test_nobody_is_answered():
    rows = made_up((6, 6)).assign(prediction="undecided", set="", p_control=np.nan, p_pd=np.nan)
    scores, _, summary = results_of(rows)
    assert (scores["balanced_accuracy"], scores["undecided"]) == (0, 1)
    assert "auc" not in scores
    assert summary["verdicts"]["multiclass"]["outcome"] == "chance"


def test_perfect_answers_have_an_interval_and_an_infinite_ratio():
    rows = made_up((10, 10))
    rows["p_pd"] = (rows["label"] == "pd") * 1.0
    scores, tables, _ = results_of(
        rows.assign(prediction=rows["label"], p_control=1 - rows["p_pd"])
    )
    assert 0.7 < scores["auc_low"] < scores["auc"] == 1
    ratio = tables["scores"].set_index("metric").loc["lr_positive"]
    assert 1 < ratio["low"] < ratio["mean"] == np.inf
    assert "calibration_slope" not in scores


def test_an_external_cohort_may_lack_a_class():
    rows = made_up((0, 28))
    scores, tables, summary = results_of(rows, prevalence=0.1)
    assert (
        scores["sensitivity"] == scores["balanced_accuracy"] == (rows["prediction"] == "pd").mean()
    )
    assert not {"specificity", "auc", "ppv", "ece"} & set(scores)
    assert not {"roc", "shortcuts", "decision_curve"} & set(tables)
    assert summary["verdicts"]["multiclass"]["outcome"] == "untestable"
    assert not summary["intervals"]["trained"]

    scores, tables, summary = results_of(made_up((20, 0, 20), THREE))
    assert summary["verdicts"]["multiclass"]["chance"] == 0.5
    assert set(tables["roc"]["label"]) == {"control", "pd"}
    assert tables["shortcuts"].query("metric == 'balanced_accuracy'")["value"].eq(0.5).all()


def test_the_confusion_matrix_counts_people():
    scores, tables, _ = results_of(made_up((7, 5, 9), THREE, repeats=10))
    matrix = tables["matrix"]
    assert matrix.groupby("label")["count"].sum().to_dict() == {"control": 7, "als": 5, "pd": 9}
    assert (matrix["count"] - matrix["mean"]).abs().max() < 1
    assert matrix.query("label == prediction")["mean"].sum() == pytest.approx(
        21 * scores["accuracy"]
    )


def test_the_logistic_regression_agrees_with_scikit_learn():
    random = np.random.default_rng(0)
    targets, weights = np.arange(60) % 3, random.uniform(size=(2, 60))
    X = np.column_stack([np.ones(60), random.normal(targets[:, None], size=(60, 2))])
    found = probabilities(X, logistic(X, np.eye(3)[targets], weights, np.array([0, 0.5, 0.5])))
    for ours, each in zip(found, weights, strict=True):
        theirs = LogisticRegression(C=2, tol=1e-10).fit(X[:, 1:], targets, each)
        assert ours == pytest.approx(theirs.predict_proba(X[:, 1:]), abs=1e-5)
