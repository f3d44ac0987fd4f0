"""The two ways to install, each into a new environment outside the checkout."""

import os
import subprocess
import sys
import zipfile

import pandas as pd
import pytest

from neurodx.data.sca2 import Sca2Reader

pytestmark = pytest.mark.slow
SMALL = ["repeats=1", "trainer.max_epochs=1", "data.subjects=20", "model.filters=8"]


def run(folder, *command, **variables):
    environment = {key: value for key, value in os.environ.items() if key != "PYTHONPATH"}
    environment |= variables
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done


def wheel_of(project):
    run(project, sys.executable, "-m", "build", "--wheel")
    (wheel,) = project.glob("dist/*.whl")
    names = zipfile.ZipFile(wheel).namelist()
    needed = ["py.typed", "conf/experiment/sca2_mcde.yaml", "reporting/templates/report.html"]
    assert {f"neurodx/{name}" for name in needed} <= set(names)
    assert not [name for name in names if "src" in name.split("/")]
    return wheel


@pytest.mark.parametrize("way", ["wheel", "git"])
def test_an_installed_neurodx_trains_predicts_and_sweeps(way, tmp_path, copy_of_project):
    project, work = copy_of_project(tmp_path / "project"), tmp_path / "work"
    source = wheel_of(project) if way == "wheel" else f"git+{project.as_uri()}"
    (work / "mine/experiment").mkdir(parents=True)
    run(work, sys.executable, "-m", "venv", "env")
    run(work, "env/bin/pip", "install", "--no-compile", "-c", project / "constraints.txt", source)
    project.rename(tmp_path / "gone")

    trained = run(work, "env/bin/neurodx", "train", "+experiment=sca2_mcde", *SMALL, "output_dir=a")
    assert "mcde_dt" in trained.stdout
    assert "warning" not in trained.stderr.lower()
    assert (work / "mlflow.db").exists()

    people = Sca2Reader(seed=1, subjects=15).simulate()
    table = pd.DataFrame(people.values, columns=people.features)
    table.assign(subject=people.subjects[people.owners]).to_csv(work / "new.csv", index=False)
    run(work, "env/bin/neurodx", "predict", "model=a/model", "input=new.csv", "output_dir=b")
    assert len(pd.read_csv(work / "b/subjects.csv")) == 15

    (work / "mine/experiment/own.yaml").write_text(
        "# @package _global_\ndefaults:\n  - table_psmerge\n  - _self_\nmethod: my_rules\n"
    )
    sweep = ["sweep", "--config-dir", "mine", "+experiment=own", "trials=2"]
    assert "my_rules" in run(work, "env/bin/neurodx", *sweep).stdout

    if way == "wheel":
        run(work, "env/bin/neurodx", "init", "study")
        path = f"{work / 'env/bin'}{os.pathsep}{os.environ['PATH']}"
        run(work / "study", sys.executable, "-m", "dvc", "repro", PATH=path)
        assert (work / "study/outputs/dvc/comparison/report.html").exists()
