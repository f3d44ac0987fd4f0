"""Reports of runs with no config: a threshold, a learning curve, and external validations."""

import re

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

import neurodx
from neurodx.commands.build import cohort_of, plan_of
from neurodx.commands.config import load
from neurodx.reporting.console import summary
from neurodx.reporting.methods import applied, paragraph
from neurodx.reporting.parts import in_words
from tests.reporting.pages import Page, first_screen
from tests.shipped import CLASSIFIERS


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
    assert "times" not in text and "highest" not in text
    assert "The answer was pd where its probability reached a threshold" in text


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


@pytest.mark.parametrize(
    ("change", "outcome"),
    [
        (lambda table: table, "It held up"),
        (lambda table: table.assign(tremor=table["tremor"] + 2), "It did not hold up"),
        (lambda table: table.query("label == 'pd'"), "It held up"),
        (lambda table: table.assign(tremor=table["tremor"] - 2)[::2], "It did not hold up"),
        (lambda table: table[:4].assign(tremor=[0, 0, 3, 0]), "It did not clearly hold up"),
    ],
)
def test_an_external_report_starts_with_the_new_cohort_and_says_if_it_held_up(
    own, tmp_path, change, outcome
):
    table = change(people(1))
    outside = neurodx.evaluate(own.classifier, table)
    page_of(outside, tmp_path)
    answer, held_up, *_ = first_screen(tmp_path / "run")
    assert answer.startswith(f"On {len(table)} subjects of another cohort")
    assert held_up.startswith(outcome) and held_up in " ".join(summary(outside).split())


def test_a_score_that_fails_elsewhere_says_so_with_its_worst_class():
    def rated(seed, slope):
        table = people(seed)
        slopes = np.where(table["label"] == "pd", slope, 3)
        return table.assign(score=(20 + slopes * table["speed"]).round(1))

    regressor = neurodx.SubjectRegressor(model="few_measures", inner_folds=2)
    cohort = neurodx.read(rated(0, 3), target="score")
    model = neurodx.cross_validate(regressor, cohort, k=2, repeats=1).classifier
    same, other = (" ".join(summary(neurodx.evaluate(model, rated(1, n))).split()) for n in (3, -3))
    assert "It did not hold up" not in same and "in its own cohort" in same
    assert "It did not hold up, as a score is clearly worse: mean absolute error" in other
    assert "Among pd alone it saves -" in other


def test_a_model_without_a_test_of_its_own_is_not_said_to_hold_up():
    model = neurodx.SubjectClassifier(LogisticRegression(), inner_folds=2)
    outside = neurodx.evaluate(model.fit(neurodx.read(people(0))), people(1))
    assert "Whether it held up is unknown" in summary(outside)


@pytest.mark.parametrize("experiment", [*CLASSIFIERS, "table_severity"])
def test_every_shipped_method_is_put_in_words(experiment, small):
    config = load("train", small(experiment))
    cohort = cohort_of(config)
    for method in plan_of(config, cohort).methods.values():
        described = method.described(cohort)
        words = applied(described, {"segment": cohort.segment, "waveform": cohort.waveform})
        if described.get("decision", {"name": "Highest"})["name"] != "Highest":
            words += in_words(described["decision"], "")
        assert not re.search(r"=|_|true|[a-z][A-Z]", words.replace("MiniRocket", "")), words


def test_the_methods_paragraph_says_how_strides_were_found_and_cleaned():
    cohort = neurodx.read("simulated", "gait_forces", subjects=8)
    method = neurodx.SubjectClassifier(LogisticRegression(), calibrate=False, coverage=None)
    text = paragraph(neurodx.cross_validate(method, cohort, k=2, repeats=1).summary)
    assert text.index("Heel strikes") < text.index("turns or stops") < text.index("primary method")
    assert "highest probability" in text and "temperature" not in text
