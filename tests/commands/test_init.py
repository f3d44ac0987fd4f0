import subprocess

import pytest

from neurodx.commands.cli import main
from neurodx.commands.config import load


@pytest.fixture
def project(tmp_path, monkeypatch):
    (folder := tmp_path / "my study").mkdir()
    (folder / ".gitignore").write_text("notes.txt")
    main(["init", str(folder)])
    monkeypatch.chdir(folder)
    return folder


def test_its_configs_are_taken_before_the_shipped_ones(project):
    file = project / "conf/model/psmerge.yaml"
    file.write_text(file.read_text().replace("bins: 2", "bins: 4"))
    assert load("train", ["+experiment=table_psmerge"])["model"]["bins"] == 4
    (project / "conf/.neurodx").unlink()
    assert load("train", ["+experiment=table_psmerge"])["model"]["bins"] == 2


def test_git_takes_no_data_and_no_outputs(project):
    private = ["notes.txt", "data/a/b.txt", "c.csv", "outputs/d.html", "mlruns/e", "mlflow.db"]
    for name in [*private, "data/a.dvc"]:
        (project / name).parent.mkdir(parents=True, exist_ok=True)
        (project / name).touch()
    listing = ["git", "ls-files", "--others", "--exclude-standard"]
    taken = set(subprocess.check_output(listing, text=True).splitlines())
    assert not taken & set(private)
    assert {"data/a.dvc", "dvc.yaml", ".dvc/config", "conf/source/simulated"} <= taken


def test_nothing_is_overwritten(project, capsys):
    (project / "params.yaml").write_text("mine")
    with pytest.raises(SystemExit):
        main(["init", "."])
    assert "nothing is overwritten" in capsys.readouterr().err
    assert (project / "params.yaml").read_text() == "mine"


def test_labels_that_dvc_would_not_watch_are_refused(project, capsys):
    with pytest.raises(SystemExit):
        main(["prepare", "data.labels=labels.csv", "--source", "data/walks"])
    assert "would not be versioned" in capsys.readouterr().err
