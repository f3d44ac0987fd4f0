"""Simulated cohorts whose truth is known, and other libraries' metrics."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import spearmanr
from sklearn import metrics
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import neurodx
from benchmarks.severity_intervals import Setting, coverage, misses
from neurodx.data.cohort import Block
from neurodx.errors import UserError
from neurodx.models.regression import EnsembleRegressor, FewMeasuresRegressor
from neurodx.models.swaps import Swaps
from neurodx.regressor.scale import bands

MEASURES = ["speed", "sway", "swing", "stance"]


def visits(people=40, each=1, seed=0):
    """A row of noise for each visit, and a source of more."""
    random = np.random.default_rng(seed)
    table = pd.DataFrame(random.normal(size=(people * each, len(MEASURES))), columns=MEASURES)
    names = np.repeat([f"P{seed}x{n}" for n in range(people)], each)
    return table.assign(subject=names, visit=np.tile(range(each), people)), random


def rated(people=40, each=1, seed=0):
    table, random = visits(people, each, seed)
    return table.assign(score=30 + 6 * table["speed"] + random.normal(0, 2, len(table)))


def read(table, **settings):
    return neurodx.read(table, target="score", recording="visit", **settings)


def run(table, model=None, **settings):
    regressor = neurodx.SubjectRegressor(Ridge() if model is None else model)
    return neurodx.cross_validate(regressor, read(table, **settings), repeats=1, processes=1)


def test_metrics_agree_with_other_libraries():
    table = rated()
    results = run(table.assign(score=(table["score"] / 6 - 3).round().clip(0, 4)))
    rows, found = results.subjects, results.summary["headline"]
    truth, estimates = rows["target"], rows["prediction"]
    expected = {
        "mae": metrics.mean_absolute_error(truth, estimates),
        "rmse": metrics.root_mean_squared_error(truth, estimates),
        "r2": metrics.r2_score(truth, estimates),
        "spearman": spearmanr(truth, estimates).statistic,
        "kappa": metrics.cohen_kappa_score(truth, rows["grade"], weights="quadratic"),
        "coverage": truth.between(rows["low"], rows["high"]).mean(),
    }
    assert {name: found[name] for name in expected} == pytest.approx(expected)
    assert all(found[f"{name}_low"] < found[name] < found[f"{name}_high"] for name in expected)
    squares = np.column_stack([truth, estimates])
    between, raters = 2 * squares.mean(1).var(ddof=1), 40 * squares.mean(0).var(ddof=1)
    error = np.diff(squares).var(ddof=1) / 2
    assert found["icc"] == pytest.approx(
        (between - error) / (between + error + (raters - error) / 20)
    )
    assert rows[["prediction", "low", "high"]].stack().between(0, 4).all()


def test_the_guess_is_each_folds_training_median():
    results = run(rated())
    rows = results.subjects
    for fold, own in rows.groupby("fold"):
        assert set(own["guess"]) == {rows[rows["fold"] != fold]["target"].median()}


@pytest.mark.parametrize("model", [Ridge(1e-9), make_pipeline(StandardScaler(), Ridge(1e-9))])
def test_further_visits_give_a_person_no_more_weight(model):
    table = rated(20)
    again = pd.concat(
        [table.head(1).assign(visit=n, sway=table["sway"][0] + n * 1e-6) for n in range(1, 9)]
    )
    once, often = (
        run(each, model).summary["headline"] for each in (table, pd.concat([table, again]))
    )
    for name in ("mae", "mae_guess", "rmse", "r2"):
        assert often[name] == pytest.approx(once[name], rel=1e-3)


@pytest.mark.parametrize("model", ["ensemble", "few_measures"])
def test_a_shipped_model_finds_a_signal_and_shrinks_without_one(model):
    found = run(rated(60), model).summary
    assert found["headline"]["saving"] > 0.5
    assert (found["signal"], found["confounders"]) == (True, [])
    table, random = visits(60)
    noise = run(table.assign(score=random.gamma(2, 8, 60)), model).summary
    assert abs(noise["headline"]["saving"]) < 0.05 and not noise["signal"]


def test_people_who_can_be_recognised_give_no_signal():
    table, random = visits(30, 4)
    table[MEASURES] += 10 * random.normal(size=(30, 4)).repeat(4, axis=0)
    results = run(table.assign(score=random.normal(30, 8, 30).repeat(4)), KNeighborsRegressor(1))
    assert not results.summary["signal"]
    assert results.subjects.groupby("subject")["fold"].nunique().max() == 1


def test_a_correlation_that_is_only_diagnosis_is_named():
    table, random = visits(80)
    ill = np.arange(80) % 2
    table = table.assign(label=np.where(ill, "pd", "control"), speed=table["speed"] + 4 * ill)
    results = run(table.assign(score=(2 + 25 * ill + random.normal(0, 1 + 5 * ill))))
    assert results.summary["headline"]["spearman"] > 0.6
    assert results.summary["confounders"] == ["diagnosis"]
    assert (
        results.tables["within_class"].query("label == 'pd' and metric == 'saving'")["low"].item()
        < 0
    )
    true = run(table.assign(score=20 + 6 * table["speed"] + random.normal(0, 2, 80)))
    assert (true.summary["signal"], true.summary["confounders"]) == (True, [])


def test_controls_whose_scores_are_noise_do_not_hide_a_signal_among_patients():
    table, random = visits(90)
    ill = np.arange(90) % 3 == 0
    score = np.where(ill, random.uniform(5, 25, 90), random.uniform(0, 1, 90))
    table = table.assign(label=np.where(ill, "pd", "control"), score=score)
    results = run(table.assign(speed=table["speed"] + 0.4 * score))
    assert (results.summary["signal"], results.summary["confounders"]) == (True, [])


def test_a_model_that_sees_nobody_change_is_named():
    table, random = visits(50, 3)
    lasting, change = random.normal(size=50).repeat(3), random.normal(0, 0.6, 150)
    table = table.assign(score=30 + 8 * (lasting + change))
    blind = run(table.assign(speed=lasting + 0.1 * table["speed"]))
    assert blind.summary["confounders"] == ["lasting differences between people"]
    assert blind.tables["change"].set_index("metric")["low"]["saving"] < 0
    seeing = run(table.assign(speed=lasting + change + 0.1 * table["speed"]))
    assert (seeing.summary["follows_change"], seeing.summary["confounders"]) == (True, [])
    assert seeing.tables["change"].set_index("metric")["low"]["saving"] > 0.5


def test_recordings_without_a_score_are_left_out_and_still_estimated():
    table = rated(30, 2)
    table.loc[[0, 1, 2], "score"] = np.nan
    results = run(table)
    assert len(results.subjects) == 57
    assert results.tables["flow"].set_index("reason")["subjects"]["no score"] == 1
    assert results.classifier.predict(table)["prediction"].notna().sum() == 60


@pytest.mark.parametrize("model", ["ensemble", "few_measures", Ridge()], ids=str)
def test_a_saved_model_answers_alike_and_says_why(model, tmp_path):
    regressor, new = run(rated(60, 2), model).classifier, rated(8, 2, seed=1)
    new.loc[0, "speed"] = 1.6
    regressor.save(tmp_path)
    answers = neurodx.predict(tmp_path, new.drop(columns="score"))
    pd.testing.assert_frame_equal(answers, regressor.predict(new).drop(columns="target"))
    assert "The speed is 1.6" in answers["reason"][0]
    assert answers["confidence"][0] == "high"
    pd.testing.assert_frame_equal(
        regressor.predict(new.head(2)).drop(columns="target"), answers.head(2)
    )
    assert "P0x" not in (tmp_path / "chain.json").read_text()


def test_a_page_tells_a_change_from_the_models_noise(tmp_path):
    new = rated(2, 2, seed=1).assign(speed=[-1, 1, 0.2, 0.3], sway=0.1, swing=0.2, stance=0.3)
    neurodx.predict(
        run(rated(40, 3).pipe(lambda t: t.assign(speed=t["speed"] + 0.2 * t["sway"]))).classifier,
        new,
        output_dir=tmp_path,
    )
    changed, steady = (next(tmp_path.glob(f"subjects/p1x{n}*")).read_text() for n in (0, 1))
    assert "larger than the model" in changed and "within the model" in steady


def test_test_subjects_scores_leave_no_trace_in_their_own_estimates():
    cohort = read(rated(30, 2))
    results = neurodx.cross_validate(neurodx.SubjectRegressor(), cohort, split="holdout", repeats=1)
    tested = np.isin(cohort.subjects, results.subjects["subject"])
    alone = neurodx.SubjectRegressor().fit(cohort.take(~tested))
    unscored = replace(cohort, recordings=cohort.recordings._replace(scores=None)).take(tested)
    columns = ["prediction", "low", "high"]
    pd.testing.assert_frame_equal(alone.predict(unscored)[columns], results.subjects[columns])


def test_an_external_cohort_is_scored_and_known_people_are_refused():
    regressor = run(table := rated(40, 2)).classifier
    assert neurodx.evaluate(regressor, rated(30, 2, seed=1)).summary["headline"]["saving"] > 0.5
    with pytest.raises(UserError, match="trained on"):
        neurodx.evaluate(regressor, table)


@pytest.mark.parametrize(
    ("change", "settings", "told"),
    [
        (lambda t: t.assign(score=3), {}, "Every score"),
        (lambda t: t.head(6), {}, "needs 10"),
        (lambda t: t.assign(sway=2 * t["score"] + 1), {}, r"data.ignore=\[sway\]"),
        (lambda t: t, {"scale": [0, 20]}, "but a score is"),
        (lambda t: t, {"model": LogisticRegression()}, "is a classifier"),
    ],
)
def test_what_cannot_work_is_refused(change, settings, told):
    with pytest.raises(UserError, match=told):
        neurodx.SubjectRegressor(**settings).fit(read(change(rated())))


@pytest.mark.parametrize("seed", range(5))
def test_bands_are_ordered_and_large_enough(seed):
    random = np.random.default_rng(seed)
    scores = random.poisson(random.uniform(0.3, 20), random.integers(10, 200)).astype(float)
    found = bands(scores, None)
    assert pd.Series(found).value_counts().min() >= 10
    assert (np.diff(found.codes[np.argsort(scores)]) >= 0).all()
    assert pd.Series(found.codes).groupby(scores).nunique().max() == 1


@pytest.mark.slow
@pytest.mark.parametrize("setting", [Setting(30, 1, 0), Setting(60, 4, 0.6, "rating")], ids=str)
def test_intervals_hold_their_rates(setting):
    assert max(misses(setting, cohorts=200).values()) < 0.09
    assert 0.87 < coverage(setting, "ensemble", cohorts=40) < 0.95


@pytest.mark.slow
def test_swaps_get_the_estimates_of_the_rows_that_they_stand_for():
    random = np.random.default_rng(0)
    X = random.lognormal(size=(300, 6))
    model = EnsembleRegressor(10, 0).fit(X, X @ np.arange(6), blocks=[Block(4, levels=2), Block(2)])
    rows, columns = np.nonzero(random.random(X.shape) < 0.5)
    swaps = Swaps(rows, columns, random.permutation(X)[rows, columns])
    expected = model.predict(swaps.applied(X))
    assert abs(expected - model.predict(X)[rows]).max() > 5
    np.testing.assert_allclose(model.predict_swapped(X, swaps), expected, atol=0.02)


@parametrize_with_checks([EnsembleRegressor(trees=10), FewMeasuresRegressor()])
def test_scikit_learn_contract(estimator, check):
    check(estimator)


def test_a_fitted_model_takes_another_coverage_as_if_trained_with_it():
    cohort, new = read(rated(40, 2)), rated(5, seed=1)
    settings = {"coverage": 0.5, "scale": (0, 44.0 + cohort.recordings.scores.max())}
    trained = neurodx.SubjectRegressor(Ridge(), **settings).fit(cohort).predict(new)
    later = neurodx.SubjectRegressor(Ridge()).fit(cohort).set_params(**settings).predict(new)
    pd.testing.assert_frame_equal(later, trained)
    with pytest.raises(UserError, match="without intervals"):
        neurodx.SubjectRegressor(Ridge(), coverage=None).fit(cohort).set_params(coverage=0.9)


def test_a_retake_has_its_own_score_and_a_slip_stops_the_run():
    table = rated(12, 2)
    assert len(read(table.assign(visit=table["visit"].mask(table.index == 1, 0))).apart()) == 24
    rows = table.loc[table.index.repeat(5)].reset_index(drop=True)
    rows[MEASURES] += visits(120)[0][MEASURES]
    rows.loc[0, "score"] += 10
    with pytest.raises(UserError, match="two scores"):
        read(rows)
