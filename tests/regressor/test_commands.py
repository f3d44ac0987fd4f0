"""All that a classifier has on the command line, for a score."""

from pathlib import Path

import mlflow.pyfunc
import pandas as pd
import pytest
from mlflow import MlflowClient

import neurodx
from neurodx.commands.cli import main
from neurodx.evaluation.results import Results
from tests.regressor.test_regressor import rated

pytestmark = pytest.mark.slow
SEVERITY = ["+experiment=table_severity", "repeats=1", "workers.processes=1"]
MINE = [*SEVERITY, "data.source=visits.csv", "data.recording=visit"]


@pytest.fixture(autouse=True)
def study(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rated(40, 2).to_csv("visits.csv", index=False)
    rated(12, 2, seed=1).to_csv("others.csv", index=False)


def test_train_predict_evaluate_compare_and_serve(capsys):
    main(["train", *MINE, "output_dir=run", "permutations=3", "learning_curve=[0.5]"])
    results = Results.read(Path("run"))
    assert results.summary["permutation_test"]["p_value"] == 1 / 4
    (run,) = MlflowClient("sqlite:///mlflow.db").search_runs(["1"], "metrics.subjects = 40")
    assert run.data.metrics["mae"] == pytest.approx(results.summary["headline"]["mae"])
    main(["predict", "model=run", "input=others.csv", "output_dir=new"])
    main(["evaluate", "model=run", "input=others.csv", "output_dir=external"])
    answers, external = (pd.read_csv(f"{name}/subjects.csv") for name in ("new", "external"))
    pd.testing.assert_series_equal(answers["prediction"], external["prediction"])
    request = pd.read_csv("others.csv", dtype={"subject": str, "visit": str})
    served = mlflow.pyfunc.load_model("run/model").predict(request)
    assert served["prediction"].tolist() == pytest.approx(answers["prediction"].tolist())
    main(["train", *MINE, "output_dir=blind", "data.ignore=[speed]", "tracking.uri=null"])
    capsys.readouterr()
    main(["compare", "run", "blind", "output_dir=compared"])
    assert "'blind: ensemble' is worse than 'run: ensemble'" in capsys.readouterr().out


def test_a_sweep_searches_for_the_saving():
    settings = ["model=few_measures", "split=holdout", "trials=3", "tracking.uri=null"]
    main(["sweep", *MINE, *settings, "output_dir=swept"])
    assert pd.read_csv("swept/sweep/trials.csv")["inner_score"].between(0.3, 1).all()
    best = ["--config-dir", "swept/sweep", "+experiment=best", "tracking.uri=null"]
    main(["train", *best, "output_dir=again"])
    first, second = (pd.read_csv(f"{name}/subjects.csv") for name in ("swept", "again"))
    pd.testing.assert_frame_equal(first, second)


def test_the_network_learns_a_score_and_its_passes_are_kept():
    quick = ["model=cnn_lstm", "split=holdout", "split.validation=0.2", "trainer.max_epochs=8"]
    main(["train", *SEVERITY, *quick, "model.passes=20", "output_dir=run"])
    results = Results.read(Path("run"))
    assert results.summary["headline"]["saving"] > 0.1
    assert len(results.tables["passes"]) == 20 and len(results.tables["history"]) == 8
    answers = neurodx.predict("run", neurodx.read("simulated", target="score"))
    assert (answers["model_uncertainty"].dropna() > 0).all()


def test_a_setting_for_classes_is_refused(capsys):
    with pytest.raises(SystemExit):
        main(["train", *MINE, "sensitivity=0.9"])
    assert "does not apply to estimator=regressor" in capsys.readouterr().err
