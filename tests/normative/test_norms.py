"""Norms from controls alone, against statsmodels and by simulation."""

import json

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

import neurodx
from benchmarks.norm_rates import Setting, alarms
from neurodx.errors import UserError
from neurodx.models.norms import Norms
from neurodx.reporting import comparison
from neurodx.reporting.console import summary


def people(controls, patients=0, seed=0):
    """Simulated. Speed falls with age, and patients are slower still."""
    random, size = np.random.default_rng(seed), controls + patients
    ill, age = np.arange(size) >= controls, random.uniform(40, 80, size).round()
    return pd.DataFrame(
        {
            "subject": [f"S{seed}x{n}" for n in range(size)],
            "label": np.where(ill, "sca2", "control"),
            "age": age,
            "speed": 400 - 2 * age - 45 * ill + random.normal(0, 10, size),
            "latency": random.normal(200, 20, size),
        }
    )


def test_z_scores_are_those_of_least_squares():
    random = np.random.default_rng(0)
    design, values = sm.add_constant(random.normal(size=(25, 2))), random.normal(size=(25, 3))
    values[:4, 1] = np.nan
    norms, held_out = Norms.of(values[:20], design[:20], np.zeros(20))
    expected, spreads = norms.expected(design[20:], np.zeros(5))
    for at, column in enumerate(values[:20].T):
        fit = sm.OLS(column, design[:20], missing="drop").fit()
        studentised = fit.get_influence().resid_studentized_external
        assert held_out[~np.isnan(column), at] == pytest.approx(studentised)
        assert expected[:, at] == pytest.approx(fit.predict(design[20:]))
        assert spreads[:, at] == pytest.approx(fit.get_prediction(design[20:]).se_obs)


def test_few_new_controls_are_called_unusual_at_any_age():
    assert max(alarms(Setting(60, 5, "curved"), studies=40).values()) < 0.065


def test_age_is_allowed_for_and_patients_play_no_part():
    new = people(1, seed=1).loc[[0, 0]].assign(subject=["a", "b"], age=[78, 42], speed=244)
    answers = neurodx.NormativeModel().fit(neurodx.read(people(60))).predict(new)
    assert answers["p_value"][0] > 0.05 and answers["p_value"][1] == 1 / 61
    assert abs(answers["z_speed"][0]) < 1 and answers["z_speed"][1] < -5
    both = pd.concat([people(60), people(0, 20, seed=2)])
    pd.testing.assert_frame_equal(
        neurodx.NormativeModel().fit(neurodx.read(both)).predict(new), answers
    )


def test_eight_controls_rank_and_say_how_small_a_p_they_allow():
    with pytest.raises(UserError, match="7 controls, and norms need 8"):
        neurodx.NormativeModel().fit(neurodx.read(people(7, 5)))
    model = neurodx.NormativeModel(adjust=False).fit(neurodx.read(people(8)))
    (answer,) = model.predict(people(1, seed=1).assign(speed=150)).itertuples()
    assert answer.p_value == 1 / 9 and "allow no smaller p" in answer.reason


def test_an_implausible_value_is_neither_health_nor_a_sure_answer():
    model = neurodx.NormativeModel().fit(neurodx.read(people(40)))
    (answer,) = model.predict(people(1, seed=1).assign(speed=0.3)).itertuples()
    assert answer.p_value == 1 / 41 and answer.confidence == "low"
    assert "check the units" in answer.reason


def test_a_run_from_its_report_to_a_persons_page(tmp_path):
    results = neurodx.cross_validate(
        neurodx.NormativeModel(), neurodx.read(people(50, 15)), repeats=2, processes=1
    )
    assert results.summary["signal"] and results.summary["headline"]["auc"] > 0.9
    results.write(tmp_path / "run")
    results.classifier.save(tmp_path / "model")
    model, new = neurodx.load(tmp_path / "model"), people(10, 10, seed=1)
    answers = neurodx.predict(model, new, output_dir=tmp_path / "new")
    pd.testing.assert_frame_equal(answers, results.classifier.predict(new))
    assert len(list((tmp_path / "new/subjects").iterdir())) == 20
    assert neurodx.evaluate(model, new).subjects["p_value"].tolist() == answers["p_value"].tolist()
    assert not any(b"S0x" in file.read_bytes() for file in (tmp_path / "model").iterdir())


def test_too_few_controls_for_a_p_value_lead_with_the_ranking():
    cohort = neurodx.read("simulated", kind="gait")
    said = summary(neurodx.cross_validate(neurodx.NormativeModel(), cohort, k=5, repeats=1))
    assert said.startswith("The norms rank a patient") and "call unusual" not in said


def two_norms(table):
    methods = {"by age": neurodx.NormativeModel(), "plain": neurodx.NormativeModel(adjust=False)}
    return neurodx.cross_validate(methods, neurodx.read(table), k=2, repeats=1, processes=1)


def test_several_norms_are_summed_up_without_any_patient():
    assert "of 40 controls" in repr(two_norms(people(40)))


def test_a_comparison_of_norms_has_their_scores_in_its_summary(tmp_path):
    results = two_norms(people(40, 12))
    comparison.publish(neurodx.compare(results), tmp_path)
    (run,) = json.loads((tmp_path / "metrics.json").read_bytes()).values()
    assert run["by age"]["deviation"]["auc"] == pytest.approx(results.summary["headline"]["auc"])
    assert {"auc_difference", "flagged", "false_alarms"} <= set(run["plain"]["deviation"])


def test_a_class_that_is_not_plainly_the_controls_is_named():
    patients = neurodx.read(people(0, 30))
    results = neurodx.cross_validate(neurodx.NormativeModel(), patients, repeats=1, processes=1)
    assert "The class sca2 is taken for the controls" in " ".join(summary(results).split())
