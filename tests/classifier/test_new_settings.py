"""Settings that are changed after fitting are applied, or not claimed."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_curve

import neurodx
from neurodx.commands.cli import main
from neurodx.errors import UserError
from neurodx.evaluation.results import Results

STORED = Path(__file__).parents[1] / "fixtures/outputs2"


def people(seed, size=80, gap=2.5):
    random, ill = np.random.default_rng(seed), np.arange(size) % 2
    table = pd.DataFrame(random.normal(10, 1, (size, 3)), columns=["speed", "sway", "turn"])
    table["speed"] -= gap * ill
    who = [f"person-{seed}-{number}" for number in range(size)]
    return table.assign(subject=who, label=np.where(ill, "pd", "control"))


def classifier(**settings):
    return neurodx.SubjectClassifier(LogisticRegression(), inner_folds=2, **settings)


def validated(table, **settings):
    return neurodx.cross_validate(classifier(**settings), neurodx.read(table), 2, 1, processes=1)


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    folder = tmp_path_factory.mktemp("model")
    validated(people(0)).classifier.save(folder)
    return folder


@pytest.mark.parametrize(
    ("before", "change"),
    [
        ({}, {"sensitivity": 0.95, "prevalence": 0.02}),
        ({"sensitivity": 0.7, "prevalence": 0.1}, {"prevalence": None, "positive": "control"}),
        ({"sensitivity": 0.7}, {"sensitivity": None, "coverage": 0.6, "calibrate": False}),
        ({"calibrate": False, "check_input": False}, {"calibrate": True, "check_input": True}),
        ({"prevalence": 0.3}, {"threshold": 0.1, "check_input": False, "coverage": None}),
    ],
)
def test_a_saved_model_takes_new_settings_as_if_fitted_with_them(before, change, tmp_path):
    cohort, new = neurodx.read(people(0)), people(1, 20)
    new.loc[0, ["speed", "sway", "turn"]] *= 50
    classifier(**before).fit(cohort).save(tmp_path)
    changed = neurodx.load(tmp_path).set_params(**change)
    expected = classifier(**before | change).fit(cohort)
    pd.testing.assert_frame_equal(changed.predict(new), expected.predict(new))
    assert changed.about().pop("assumed") == pytest.approx(expected.about()["assumed"])
    for key in "calibrated", "check_input":
        assert changed.described()[key] == expected.described()[key]
    assert not any(b"person-" in file.read_bytes() for file in tmp_path.iterdir())


def test_what_needs_training_is_not_claimed(saved):
    model = neurodx.load(saved).set_params(model__C=7.0, inner_folds=9, decision="vote")
    summary = neurodx.evaluate(model, people(1)).summary
    assert summary == neurodx.evaluate(saved, people(1)).summary
    assert model.fit(neurodx.read(people(0))).described()["model"]["settings"]["C"] == 7


def test_another_cut_leaves_the_model_as_it_was_and_drops_the_old_cuts_scores(saved):
    model, new = neurodx.load(saved), people(1)
    results = neurodx.evaluate(model, new, threshold=0.02)
    answers = results.subjects
    assert (answers["prediction"] == "pd").equals(answers["p_pd"] >= 0.02)
    assert set(results.summary["external"]["held_out"]["scores"]) == {"auc", "auc_low", "auc_high"}
    assert model.card() == neurodx.load(saved).card()
    reasons = neurodx.predict(model, new, threshold=0.02)["reason"]
    assert reasons.str.contains("above the cut").equals(answers["prediction"] == "pd")
    assert reasons.str.contains("below the cut").equals(answers["prediction"] == "control")


def test_the_tradeoff_is_that_of_the_roc_curve(saved):
    results = neurodx.evaluate(saved, people(1, 200, gap=1))
    answers = results.subjects.dropna(subset="p_pd")
    fpr, tpr, _ = roc_curve(answers["label"] == "pd", answers["p_pd"])
    for row in results.tables["tradeoff"].itertuples():
        expected = 1 - fpr[np.argmax(tpr >= row.sensitivity - 1e-9)]
        assert row.low < row.specificity == pytest.approx(expected, abs=0.011)
        assert (answers.query("label == 'pd'")["p_pd"] >= row.threshold).mean() >= row.sensitivity


def test_the_commands_take_a_cut_and_say_when_it_is_useless(saved, tmp_path, capsys):
    people(1, 12).to_csv(file := tmp_path / "new.csv", index=False)
    given = [f"model={saved}", f"input={file}", "tracking.uri=null"]
    main(["predict", *given, "threshold=0.000001", f"output_dir={tmp_path / 'said'}"])
    page = (tmp_path / "said/subjects/person-1-0.html").read_text(encoding="utf-8")
    for text in capsys.readouterr().out, page:
        assert "Above the cut for pd" in text
        assert "The cut is useless" in text
    main(["evaluate", *given, "sensitivity=0.8", "prevalence=0.1", f"output_dir={tmp_path / 'e'}"])
    summary = Results.read(tmp_path / "e").summary
    assert (summary["sensitivity"], summary["assumed"]["pd"]) == pytest.approx((0.8, 0.1))


def test_a_refused_setting_changes_nothing(saved):
    model = neurodx.load(saved)
    for wrong in {"sensitivity": 90}, {"sensitivity": 0.9, "threshold": 0.2}, {"positive": "als"}:
        with pytest.raises(UserError):
            model.set_params(prevalence=0.1, **wrong)
    assert (model.prevalence, model.card()) == (None, neurodx.load(saved).card())


def test_a_model_of_0_2_0_takes_a_threshold_and_says_what_it_lacks():
    new = STORED / "simulated_elsewhere.csv"
    found = neurodx.predict(STORED / "run", new, threshold=0.6, prevalence=0.3)
    assert (found["prediction"] == "pd").equals(found["p_pd"] >= 0.6)
    with pytest.raises(UserError, match="did not keep what sensitivity= needs"):
        neurodx.predict(STORED / "run", new, sensitivity=0.6)


@pytest.mark.parametrize("case", ["clean", "noise", "scanner"])
def test_the_verdict_travels_to_the_page_and_bounds_the_confidence(case, tmp_path):
    table = people(0, 160, gap=0 if case == "noise" else 5)
    if case == "scanner":
        table["site"] = table["label"].replace({"pd": "ward", "control": "campus"})
    results = validated(table)
    results.classifier.save(tmp_path / "model")
    new = people(1, 6, gap=0 if case == "noise" else 5)
    found = neurodx.predict(tmp_path / "model", new, output_dir=tmp_path / "said")
    assert ("high" in set(found["confidence"])) == (case == "clean")
    page = (tmp_path / "said/subjects/person-1-0.html").read_text(encoding="utf-8")
    assert 0 < page.index(results.summary["verdict"]) < page.index("What is the answer?")
