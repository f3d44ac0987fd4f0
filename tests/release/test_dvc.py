"""Under real DVC: the pipeline of a checkout, and that of a project from `neurodx init`."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
import yaml

from neurodx.commands.dvc import dvc_hash
from neurodx.data.gait import GaitReader

pytestmark = pytest.mark.slow
TRAINING = {f"{method}@{cohort}" for method in ("mcde", "psmerge") for cohort in ("sca2", "gait")}
MEASURING = {"measure@sca2", "measure@gait"}


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


@pytest.fixture
def project(tmp_path, copy_of_project):
    folder = copy_of_project(tmp_path / "project")
    edit(folder / "params.yaml", "max_epochs: 30", "max_epochs: 1")
    edit(folder / "conf/data/sca2.yaml", "subjects: 85", "subjects: 20")
    edit(folder / "conf/model/cnn_lstm.yaml", "filters: 128", "filters: 8")
    return folder


def run(folder, *command):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = os.environ | {"PATH": path}
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def reproduced(folder):
    return set(re.findall(r"Running stage '(.+)':", run(folder, "dvc", "repro")))


def stale(folder):
    return set(json.loads(run(folder, "dvc", "status", "--json")))


def test_the_pipeline_reruns_what_changed_and_survives_a_remote(project, tmp_path):
    assert reproduced(project) >= TRAINING | MEASURING | {"compare"}
    assert reproduced(project) == set()
    assert "balanced_accuracy" in run(project, "dvc", "metrics", "show", "--json")
    plots = json.loads(run(project, "dvc", "plots", "show", "--json"))
    assert "training loss" in plots["data"]
    assert not plots.get("errors")

    for file, old, new, expected in [
        ("params.yaml", "max_epochs: 1", "max_epochs: 2", {"mcde@sca2", "mcde@gait"}),
        ("conf/model/psmerge.yaml", "bins: 2", "bins: 3", {"psmerge@sca2", "psmerge@gait"}),
        ("src/neurodx/decisions/tree.py", "Gini", "gini", TRAINING | MEASURING | {"compare"}),
    ]:
        before = (project / file).read_text()
        edit(project / file, old, new)
        assert stale(project) == expected
        (project / file).write_text(before)

    cohort, table = GaitReader(seed=1).simulate(), tmp_path / "O'Neill's walks (1).csv"
    who = {"subject": cohort.subjects[cohort.owners], "label": cohort.labels[cohort.owners]}
    rows = pd.DataFrame(cohort.values, columns=cohort.features).assign(**who)
    rows.to_csv(table, index=False)
    simulated = "gait:\n    source: conf/source/simulated"
    edit(project / "params.yaml", simulated, f'gait:\n    source: "{table}"')
    gait = {f"{stage}@gait" for stage in ("fetch", "prepare", "measure", "mcde", "psmerge")}
    assert reproduced(project) == gait | {"compare"}

    stages = yaml.safe_load((project / "dvc.lock").read_text())["stages"]
    record = json.loads((project / "outputs/dvc/runs/gait_psmerge/run.json").read_text())
    assert record["tags"]["dvc_hash"] == stages["prepare@gait"]["outs"][0]["md5"]
    assert dvc_hash(str(project / "data/raw/gait")) == stages["fetch@gait"]["outs"][0]["md5"]
    new = run(project, "git", "ls-files", "--others", "--exclude-standard").split()
    assert new == ["dvc.lock"]

    results = (project / "outputs/dvc/runs/gait_mcde/subjects.csv").read_bytes()
    run(project, "dvc", "remote", "add", "--local", "--default", "lab", str(tmp_path / "remote"))
    run(project, "dvc", "push")
    for folder in ("data", "outputs", ".dvc/cache"):
        shutil.rmtree(project / folder)
    run(project, "dvc", "pull")
    assert (project / "outputs/dvc/runs/gait_mcde/subjects.csv").read_bytes() == results
    assert (project / "data/raw/gait" / table.name).read_bytes() == table.read_bytes()
    assert stale(project) == set()

    rows.iloc[1:].to_csv(table, index=False)
    assert stale(project) == {"fetch@gait"}


def commit(folder):
    run(folder, "git", "config", "user.name", "Test")
    run(folder, "git", "config", "user.email", "test@example.org")
    run(folder, "git", "add", "-A")
    run(folder, "git", "commit", "-qm", "Start")
    return run(folder, "git", "rev-parse", "HEAD").strip()


def tried_in_a_copy(folder, *stage):
    """The MLflow run of an experiment that DVC runs in a copy, and deletes."""
    from mlflow import MlflowClient

    change = ["-S", "conf/model/psmerge.yaml:bins=4"]
    run(folder, "dvc", "exp", "run", "--temp", "--name", "four-bins", *change, *stage)
    client = MlflowClient(f"sqlite:///{folder / 'mlflow.db'}")
    (found,) = client.search_runs(
        ["1"], "tags.dvc_experiment = 'four-bins' AND params.method != ''"
    )
    assert "report.html" in [each.path for each in client.list_artifacts(found.info.run_id)]
    assert "four-bins" in found.info.run_name
    return found


def test_an_experiment_in_a_copy_has_its_own_configs_and_source(project):
    edit(project / "src/neurodx/commands/provenance.py", '"data_fingerprint"', '"of_the_copy"')
    commit(project)
    found = tried_in_a_copy(project, "psmerge@gait")
    assert found.data.params["model.bins"] == "4"
    assert "of_the_copy" in found.data.tags


def test_a_new_project_runs_at_once_and_after_a_change(tmp_path):
    run(tmp_path, "neurodx", "init", "study")
    folder = tmp_path / "study"
    edit(folder / "params.yaml", "table_best, ", "")
    assert reproduced(folder) == {"prepare", "measure", "train@table_psmerge", "compare"}
    assert stale(folder) == set()
    assert len(pd.read_csv(folder / "outputs/dvc/measures/differences.csv"))
    edit(folder / "params.yaml", "power: 0.8", "power: 0.9")
    assert stale(folder) == {"measure"}
    edit(folder / "params.yaml", "power: 0.9", "power: 0.8")

    people, table = GaitReader(seed=1).simulate(), tmp_path / "O'Neill's site (2).csv"
    who = {"subject": people.subjects[people.owners], "label": people.labels[people.owners]}
    pd.DataFrame(people.values, columns=people.features).assign(**who).to_csv(table, index=False)
    edit(folder / "params.yaml", "outside: []", f'outside: [{{source: "{table}"}}]')
    assert reproduced(folder) == {"evaluate@table_psmerge-outside0"}

    head = commit(folder)
    found = tried_in_a_copy(folder, "train@table_psmerge")
    assert (found.data.params["model.bins"], found.data.tags["git_commit"]) == ("4", head)

    run(folder, "dvc", "exp", "run", "-S", "sensitivity=0.9", "train@table_psmerge")
    summary = json.loads((folder / "outputs/dvc/runs/table_psmerge/metrics.json").read_bytes())
    assert (summary["sensitivity"], summary["coverage"]) == (0.9, 0.9)
