"""Modalities with no code: a config, a prepared cohort, and the server."""

from pathlib import Path

import mlflow.pyfunc
import pandas as pd
import pytest

import neurodx
from neurodx.clinic.uploads import Upload, answers_for
from neurodx.commands.cli import main
from tests.modalities.test_answers import tables

pytestmark = pytest.mark.slow
PARTS = ["data=combined", *(f"+data.parts.{n}.source={n}.csv" for n in ("gait", "voice"))]
PARTS += [f"+data.parts.{name}.target=sara" for name in ("gait", "voice")]


@pytest.fixture(autouse=True)
def study(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for folder, parts in {"study": tables(60, has=(0.7, 0.7)), "new": tables(10, 1)}.items():
        Path(folder).mkdir()
        for name, table in parts.items():
            table.to_csv(f"{folder}/{name}.csv", index=False)


@pytest.mark.parametrize("experiment", ["table_best", "table_severity", "table_norms"])
def test_prepare_train_predict_evaluate_and_serve(experiment):
    main(["prepare", *PARTS, "data.source=study", "output_dir=prepared"])
    source = [*PARTS, "data.source=prepared/combined.cohort"]
    main(["measure", *source, "output_dir=measures", "tracking.uri=null"])
    quick = ["repeats=1", "split.k=3", "permutations=2", "learning_curve=[0.7]"]
    main(["train", f"+experiment={experiment}", *source, *quick, "output_dir=run"])
    assert list(pd.read_csv("run/modalities.csv")["modality"]) == ["gait", "voice"]
    main(["predict", "model=run", "input=new", "output_dir=answers"])
    main(["evaluate", "model=run", "input=new", "output_dir=external", "tracking.uri=null"])
    answers, new = pd.read_csv("answers/subjects.csv"), tables(10, 1)
    served = mlflow.pyfunc.load_model("run/model").predict(new["gait"].merge(new["voice"]))
    assert served["reason"].tolist() == answers["reason"].tolist()
    with Path("new/voice.csv").open("rb") as file:
        pages = answers_for(neurodx.load("run"), {"gait": [], "voice": [Upload("a.csv", file)]})
    assert pages.table.count("does without gait") == 10


def test_a_sweep_searches_the_settings_of_all_modalities():
    settings = ["model=psmerge", "split=holdout", "trials=2", "repeats=1", "tracking.uri=null"]
    main(
        [
            "sweep",
            "+experiment=table_psmerge",
            *PARTS,
            "data.source=study",
            *settings,
            "output_dir=s",
        ]
    )
    assert pd.read_csv("s/sweep/trials.csv")["inner_score"].between(0.6, 1).all()
