"""What 0.1.0 stored opens whole."""

import json
import shutil
from pathlib import Path
from pkgutil import resolve_name

import pandas as pd
import pytest
from sklearn.base import clone

import neurodx
from neurodx.commands import sweep
from neurodx.commands.cli import main
from neurodx.commands.config import load
from neurodx.commands.train import train
from neurodx.errors import UserError
from neurodx.evaluation.results import Results
from neurodx.persistence.legacy import format1
from neurodx.persistence.registry import TYPES, type_id

FIXTURES = Path(__file__).parents[1] / "fixtures"
SWEPT = (
    "+experiment=gait_best data.subjects=20 split=holdout scheme=multiclass repeats=1 "
    "inner_folds=2 model.passes=2 model.trees_per_pass=3 tracking.uri=null workers.processes=1"
)


def test_each_id_names_one_class_and_each_old_path_has_an_id():
    assert [type_id(resolve_name(path)) for path in TYPES.values()] == list(TYPES)
    assert set(format1.IDS.values()) <= set(TYPES)


@pytest.mark.parametrize("old", sorted(FIXTURES.glob("format1/*/")), ids=lambda path: path.name)
def test_a_migrated_model_saves_in_format_3_without_a_class_path(old, tmp_path):
    classifier, people = neurodx.load(old), old.parent / f"{old.name.partition('-')[0]}.csv"
    assert clone(classifier).method_name() == classifier.record_.method
    classifier.save(tmp_path)
    assert json.loads((tmp_path / "model.json").read_bytes())["format"] == 3
    assert "neurodx." not in (tmp_path / "chain.json").read_text()
    pd.testing.assert_frame_equal(neurodx.predict(tmp_path, people), classifier.predict(people))


def test_a_run_is_read_shown_compared_and_asked(tmp_path):
    old = FIXTURES / "outputs1/run"
    results = Results.read(old)
    assert {f"{name}.csv" for name in results.tables} == {file.name for file in old.glob("*.csv")}
    results.write(tmp_path / "again")
    assert (tmp_path / "again/subjects.csv").read_bytes() == (old / "subjects.csv").read_bytes()
    main(["compare", str(old), str(tmp_path / "again"), f"output_dir={tmp_path / 'compared'}"])
    tested = results.subjects.query("method == 'mcde_dt' and repeat == 0").set_index("subject")
    found = neurodx.load(old).predict(neurodx.read("simulated", "gait", subjects=20))
    assert found.set_index("subject")["prediction"][tested.index].equals(tested["prediction"])


def test_a_sweep_resumes_with_its_trials(tmp_path):
    folder = shutil.copytree(FIXTURES / "outputs1/sweep", tmp_path / "sweep")
    before = pd.read_csv(folder / "sweep/trials.csv")
    sweep.main(load("sweep", [*SWEPT.split(), "trials=3", f"output_dir={folder}"]))
    assert not list(folder.glob("sweep/earlier*"))
    sweep.main(load("sweep", [*SWEPT.split(), "trials=4", f"output_dir={folder}"]))
    after = pd.read_csv(folder / "sweep/trials.csv")
    assert len(after) == 4
    pd.testing.assert_series_equal(after["inner_score"].head(3), before["inner_score"])


def test_a_best_config_trains_and_still_knows_whom_it_was_chosen_on(tmp_path):
    old = FIXTURES / "outputs1/sweep"
    settings = ["+experiment=best", "tracking.uri=null", "workers.processes=1"]
    run = train(load("train", [*settings, f"output_dir={tmp_path}"], str(old / "sweep")))
    assert Results.read(run).summary["methods"] == ["trees", "psmerge"]
    with pytest.raises(UserError, match="chosen on"):
        train(load("train", [*settings, "seed=1"], str(old / "sweep")))


def test_an_eye_model_keeps_the_saccade_finder_that_it_was_trained_with():
    assert neurodx.load(FIXTURES / "format1/gaze-psmerge").inputs_.reader.finder == 1
