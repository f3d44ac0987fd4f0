import subprocess

import pytest
import yaml

from neurodx.commands.build import methods_of, reader_of
from neurodx.commands.cli import main
from neurodx.commands.config import load
from neurodx.data.files.formats import SUFFIXES
from neurodx.errors import UserError
from neurodx.presets import CONF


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


def without(project, name, *keys):
    """A copy of a config from before these keys were added."""
    config = yaml.safe_load((CONF / name).read_bytes())
    (project / "conf" / name).write_text(
        yaml.safe_dump({k: config[k] for k in config.keys() - keys})
    )


def test_an_older_copy_of_a_config_lacks_no_setting(project):
    without(project, "data/table.yaml", "target", "where", "classes")
    without(project, "model/psmerge.yaml", "bins")
    without(project, "tracking/local.yaml", "tags")
    without(project, "train.yaml", "estimator", "threshold", "scale")
    given = ["+experiment=table_psmerge", "data.target=007", "data.where.task=usual"]
    config = load("train", [*given, "data.classes=[a,b]", "model.bins=3", "threshold=0.3"])
    reader, method = reader_of(config), next(iter(methods_of(config).values()))
    assert (reader.target, reader.where, reader.classes) == ("007", {"task": ["usual"]}, ["a", "b"])
    assert (method.model.bins, method.threshold) == (3, 0.3)
    assert config["tracking"] == load("log", [])["tracking"] and "tags" in config["tracking"]
    with pytest.raises(
        UserError, match=r"no setting 'data\.targt' here\. Did you mean 'data\.target'"
    ):
        load("train", [*given, "data.targt=x"])


@pytest.mark.parametrize(
    ("given", "key", "value"),
    [
        ("data.where={state:off}", "where", {"state": ["off"]}),
        ("data.where={Größe (cm): {min: 150}}", "where", {"Größe (cm)": {"min": "150"}}),
        ("data.where.state=on", "where", {"site": ["north"], "state": [True]}),
        ("data.classes=[Gesund,{Übrige: [a, b]}]", "classes", ["Gesund", {"Übrige": ["a", "b"]}]),
        ("data.classes=[Gesund,Übrige]", "classes", ["Gesund", "Übrige"]),
        ("data.classes={a:b}", "classes", {"a": "b"}),
    ],
)
def test_a_mapping_on_the_command_line_takes_the_place_of_the_configs(project, given, key, value):
    file = project / "conf/data/table.yaml"
    text = file.read_text().replace("where: null", "where: {site: north}")
    file.write_text(text.replace("classes: null", "classes: {Co: control}"))
    assert getattr(reader_of(load("prepare", [given])), key) == value


def test_git_takes_no_data_and_no_outputs(project):
    private = ["notes.txt", "data/a/b.txt", "c.csv", "outputs/d.html", "mlruns/e", "mlflow.db"]
    private += [f"raw/anna{suffix.upper()}" for suffix in SUFFIXES]
    private += ["a.Txt", "b.tsv.GZ", "c.ASC", "d.ts", "d.let", "e.Tar", "f.cohort", "g.NPY"]
    private += ["h.ZIP", "i.tgz", "j.tar.XZ", "k.Dat", "l.Xlsx", "m.mat"]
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
