"""The Python interface gives what the command line gives."""

import doctest
import subprocess
import sys
from dataclasses import replace
from importlib import import_module

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression

import neurodx
from neurodx.commands.config import load
from neurodx.commands.train import train
from neurodx.data.cohort import Cohort
from neurodx.errors import UserError
from neurodx.evaluation.results import Results
from neurodx.models.ensemble import EnsembleClassifier
from neurodx.views.description import Description
from neurodx.views.segments import Windows


@pytest.fixture(scope="module")
def table():
    random, people = np.random.default_rng(0), np.repeat(np.arange(24), 12)
    values = random.normal(size=(len(people), 3)) + 0.5 * (people % 2)[:, None] + 10
    who = {"subject": [f"person {n}" for n in people], "label": np.array(["a", "b"])[people % 2]}
    return pd.DataFrame(values.round(4), columns=list("xyz")).assign(**who)


def test_a_dataframe_gives_what_the_command_gives_for_its_file(table, tmp_path):
    table.to_csv(tmp_path / "t.csv", index=False)
    settings = [f"data.source={tmp_path / 't.csv'}", "split.k=2", "repeats=1", "tracking.uri=null"]
    run = train(load("train", ["+experiment=table_best", *settings, f"output_dir={tmp_path}/run"]))
    cohort = neurodx.read(table)
    results = neurodx.cross_validate(neurodx.SubjectClassifier(), cohort, k=2, repeats=1)
    results.write(tmp_path / "written")
    written, expected = (Results.read(folder) for folder in (tmp_path / "written", run))
    for name in ("subjects", "scores"):
        rows = expected.tables[name].query("method == 'ensemble'").reset_index(drop=True)
        pd.testing.assert_frame_equal(written.tables[name], rows)
    assert (tmp_path / "written/report.html").exists()
    assert "balanced accuracy" in repr(results) and "24 subjects" in cohort._repr_html_()
    with pytest.raises(UserError, match="already holds files"):
        results.write(run)

    neurodx.SubjectClassifier().fit(cohort).save(tmp_path / "model")
    ours, theirs = (neurodx.load(each).predict(table) for each in (tmp_path / "model", run))
    columns = ["subject", "prediction", "p_a", "set"]
    pd.testing.assert_frame_equal(ours[columns], theirs[columns])


def test_any_classifier_of_rows_answers_by_its_mean_probability(table):
    classifier = neurodx.SubjectClassifier(LogisticRegression(), decision="mean", coverage=None)
    found = classifier.fit(neurodx.read(table)).predict(table).set_index("subject")
    plain = LogisticRegression().fit(table[list("xyz")], table["label"])
    means = pd.DataFrame(plain.predict_proba(table[list("xyz")]), columns=["a", "b"])
    expected = means.groupby(table["subject"]).mean().idxmax(axis=1)
    assert found["prediction"].to_dict() == expected.to_dict()


def test_clone_and_set_params_reach_every_part():
    original = neurodx.experiment("gait_mcde")
    changes = {"model__passes": 7, "view__length": 16, "decision__rule__max_depth": 2}
    changed = clone(original).set_params(coverage=0.8, **changes)
    assert changes.items() <= clone(changed).get_params().items()
    assert (original.model.passes, original.view.length, original.coverage) == (500, 32, 0.9)


def test_mistakes_are_named(table):
    with pytest.raises(NotFittedError):
        neurodx.SubjectClassifier().predict(table)
    with pytest.raises(UserError, match=r"neurodx\.read"):
        neurodx.SubjectClassifier().fit(table)
    with pytest.raises(UserError, match="Did you mean 'covariates'"):
        neurodx.read(table, covariate=["x"])
    with pytest.raises(UserError, match="Did you mean 'mean'"):
        neurodx.SubjectClassifier(decision="means").fit(neurodx.read(table))


def two_visits():
    """The second visit lies 100 higher, so whatever crosses from one to the other shows."""
    visits = np.tile(np.repeat([0, 1], [11, 14]), 2)
    values = np.column_stack([100.0 * visits + np.arange(50) % 2])
    owners = np.repeat(["a", "b"], 25)
    return Cohort.from_rows(values, owners, {"a": "x", "b": "y"}, ["v"], visits.astype(str))


def test_no_window_crosses_a_recording():
    windows = Windows(8, 3)(two_visits())
    assert windows.counts.tolist() == [5, 5]
    assert windows.recordings.counts.tolist() == [2, 3, 2, 3]
    assert np.ptp(windows.values, axis=2).max() == 1


def test_a_description_sees_no_step_between_recordings():
    cohort = two_visits()
    level = replace(cohort, values=cohort.values % 100)
    apart, alike = (Description()(each) for each in (cohort, level))
    changes = [n for n, name in enumerate(apart.features) if "change" in name]
    assert changes
    np.testing.assert_allclose(apart.values[:, changes], alike.values[:, changes])


def test_the_ensemble_is_not_made_sure_by_windows_of_one_person():
    random, people = np.random.default_rng(0), np.repeat(np.arange(20), 6)
    X = random.normal(size=(20, 8))[people] + random.normal(0, 0.05, (120, 8))
    new = random.normal(size=(200, 8))
    loose, grouped = (
        EnsembleClassifier(2, 10, 0).fit(X, people % 2, groups).predict_proba(new).max(1).mean()
        for groups in (None, people)
    )
    assert grouped < 0.65 < loose


def test_a_notebook_needs_no_hydra_mlflow_or_folder(tmp_path):
    code = (
        "import sys, neurodx; method = neurodx.SubjectClassifier('psmerge', coverage=None);"
        "neurodx.cross_validate(method, neurodx.read('simulated'), k=2, repeats=1);"
        "print({'hydra', 'mlflow', 'torch'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path) == b"set()\n"
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize("name", neurodx.__all__)
def test_every_export_has_an_example_that_runs(name):
    export = getattr(neurodx, name)
    assert "Parameters" in export.__doc__
    names = vars(import_module(export.__module__)) | {"neurodx": neurodx}
    example = doctest.DocTestParser().get_doctest(export.__doc__, names, name, None, 0)
    assert example.examples
    assert not doctest.DocTestRunner().run(example).failed
