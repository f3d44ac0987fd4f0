"""Reports of runs with no config: a threshold, a learning curve, and external validations."""

import re

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

import neurodx
from neurodx.reporting.console import summary
from neurodx.reporting.methods import method_in_words, paragraph
from tests.reporting.pages import Page


def people(seed, size=60):
    random, ill = np.random.default_rng(seed), np.arange(size) % 2 == 0
    table = pd.DataFrame(random.normal(size=(size, 3)), columns=["speed", "tremor", "pause"])
    table["tremor"] += 2.5 * ill
    names = [f"{'ab'[seed]}{number}" for number in range(size)]
    return table.assign(subject=names, label=np.where(ill, "pd", "control"))


@pytest.fixture(scope="module")
def own():
    model = LogisticRegression(C=0.25)
    classifier = neurodx.SubjectClassifier(model, sensitivity=0.9, prevalence=0.05, inner_folds=2)
    return neurodx.cross_validate(
        classifier, neurodx.read(people(0)), k=3, repeats=1, learning_curve=[0.5]
    )


def page_of(results, folder):
    results.write(folder / "run")
    return Page(folder / "run")


def test_the_threshold_prevalence_importance_and_learning_curve_are_shown(own, tmp_path):
    page = page_of(own, tmp_path)
    for text in page.text, " ".join(summary(own).split()):
        assert f"answers pd from a probability of {own.summary['threshold']:.1%}" in text
        assert "people of whom 5.0% are pd" in text
    assert page.row("Positive predictive value")[0].startswith(
        f"{own.summary['headline']['ppv']:.1%}"
    )
    assert float(page.row("tremor")[0]) > 10 > float(page.row("pause")[0])
    for row in own.tables["learning"].itertuples():
        assert page.row(str(row.subjects))[0].startswith(f"{row.balanced_accuracy:.1%}")
    assert {"importance", "learning"} <= {f.stem for f in tmp_path.glob("run/figures/*.svg")}


def test_the_methods_paragraph_has_the_users_own_model_and_settings(own):
    text = paragraph(own.summary)
    for words in (
        "LogisticRegression (C = 0.25",
        "3-fold",
        "sensitivity of 90%",
        "prevalence of 5.0%",
    ):
        assert words in text
    assert "times" not in text


def test_an_outside_validation_stands_beside_the_models_own_scores(own, tmp_path):
    table = people(1)
    table["pause"] += 2
    outside = neurodx.evaluate(own.classifier, table)
    page = page_of(outside, tmp_path)
    shown = [cell.split()[0] for cell in page.row("Specificity")]
    assert shown == [f"{each.summary['headline']['specificity']:.1%}" for each in (outside, own)]
    assert float(page.row("pause")[0]) == pytest.approx(2, abs=0.6)
    assert "speed" not in [row[0] for row in page.rows]
    text = paragraph(outside.summary)
    assert "trained on 60 subjects of another cohort" in text
    assert "cross-validation" not in text


def test_an_outside_cohort_of_patients_alone_claims_no_balanced_accuracy(own, tmp_path):
    outside = neurodx.evaluate(own.classifier, people(1).query("label == 'pd'"))
    page = page_of(outside, tmp_path)
    right = (outside.subjects["prediction"] == "pd").mean()
    assert f"all pd, {outside.summary['primary_method']} is right for {right:.1%}" in page.text
    assert "30 subjects (pd)" in page.text
    assert "Specificity" not in [row[0] for row in page.rows]


def test_the_default_methods_parts_are_put_in_words():
    words = method_in_words(
        neurodx.SubjectClassifier().described(neurodx.read("simulated", "gait", subjects=8))
    )
    assert "kernel ridge" in words
    assert not re.search(r"Classifier|Window|SideBySide", words)
