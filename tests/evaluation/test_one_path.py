"""Folds, external cohorts and new people all go through `fit` and `predict`."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import yaml

import neurodx
from neurodx.evaluation.splits import HoldOut
from neurodx.views.description import WindowDescription
from neurodx.views.gait_description import GaitDescription

QUICK = {"k": 2, "repeats": 1, "processes": 1}


class FirstOut(HoldOut):
    def _order(self, subjects, seed):
        return np.arange(subjects)


@pytest.fixture(scope="module")
def walks():
    return neurodx.read("simulated", "gait", subjects=24)


def test_each_fold_calls_fit_on_its_training_subjects_and_predict_on_the_others(walks):
    fitted, asked = [], []

    class Watched(neurodx.SubjectClassifier):
        def fit(self, cohort):
            fitted.append(set(cohort.subjects))
            return super().fit(cohort)

        def predict(self, people, *more, **options):
            asked.append(set(people.subjects))
            return super().predict(people, *more, **options)

    methods = {"vote": Watched("psmerge", decision="vote"), "mean": Watched("psmerge")}
    results = neurodx.cross_validate(methods, walks, **QUICK)
    everyone = set(walks.subjects)
    assert fitted[:2] == [everyone] * 2  # The saved model's fold is first.
    assert [everyone - each for each in fitted[2:]] == asked and len(asked) == 4
    plain = {name: neurodx.SubjectClassifier(**m.get_params(False)) for name, m in methods.items()}
    pd.testing.assert_frame_equal(
        results.subjects, neurodx.cross_validate(plain, walks, **QUICK).subjects
    )


def test_a_fit_that_changes_its_cohort_is_followed(walks):
    class Reversed(neurodx.SubjectClassifier):
        def fit(self, cohort):
            return super().fit(replace(cohort, values=cohort.values[::-1]))

    changed, plain = (
        neurodx.cross_validate(kind("psmerge"), walks, **QUICK).subjects
        for kind in (Reversed, neurodx.SubjectClassifier)
    )
    assert (changed["prediction"] != plain["prediction"]).any()


def test_a_fold_an_external_cohort_and_new_people_get_the_same_answers(walks):
    values = walks.values.copy()
    values[walks.owners == 0] *= 1e30
    broken = replace(walks, values=values)
    classifier = neurodx.SubjectClassifier("trees")
    results = neurodx.cross_validate(classifier, broken, repeats=1, processes=1, split=FirstOut())
    test = broken.take(np.isin(broken.subjects, results.subjects["subject"]))
    refitted = classifier.fit(broken.take(~np.isin(broken.subjects, test.subjects)))
    columns = ["subject", "prediction", "p_als", "p_pd", "data_uncertainty", "set"]
    assert results.subjects["prediction"].iloc[0] == "undecided"
    for answers in refitted.predict(test), neurodx.evaluate(refitted, test).subjects:
        pd.testing.assert_frame_equal(answers[columns], results.subjects[columns])


def test_no_shipped_file_is_parsed_twice(walks, monkeypatch):
    classifier = neurodx.SubjectClassifier("psmerge", decision="vote")
    neurodx.cross_validate(classifier, walks, **QUICK)
    monkeypatch.setattr(yaml, "safe_load", lambda _: pytest.fail("parsed again"))
    assert len(neurodx.cross_validate(classifier, walks, **QUICK).subjects) == len(walks)


def test_a_feature_knows_its_unit_and_channels(walks):
    def features(view):
        shown = view(walks)
        return {name: shown.feature(at)[1:] for at, name in enumerate(shown.features)}

    assert features(GaitDescription())["swing time"] == ("s", ("left swing", "right swing"))
    described = features(WindowDescription())
    assert described["median of left swing share"] == ("%", ("left swing share",))
    pair = "left stride", "right stride"
    assert described["correlation of left stride and right stride"] == ("", pair)
    assert walks.feature(0) == ("left stride", "s", ("left stride",))
