import os
import subprocess
import sys

import pandas as pd
import pytest

from neurodx.commands.build import methods_of
from neurodx.commands.cli import main
from neurodx.commands.config import load
from neurodx.commands.places import choices
from neurodx.errors import UserError
from neurodx.evaluation.splits import Split
from neurodx.presets import build
from neurodx.text.spreadsheet import read_csv, write_csv


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("trian", "Did you mean 'train'"),
        ("train +experiment=sca2_mdce", "Did you mean 'sca2_mcde'"),
        ("train trainer.max_epoch=3", "Did you mean 'trainer.max_epochs'"),
        ("train data.sorce=cohort.csv", "Did you mean 'data.source'"),
        ("train model=svn", "Did you mean 'svm'"),
        ("train data.source=nowhere.csv", "nowhere.csv: no such file"),
        ("train cohort.csv", "KEY=VALUE"),
        ("train seed=0,1", "--multirun"),
        ("train repeats=0", "repeats=0"),
        ("train seed=first", "seed=first"),
        ("train +model.colour=red", "colour"),
        ("train +trainer.devices=2", "Nothing reads the setting 'trainer.devices'"),
        ("train +ckpt_path=a.ckpt", "Nothing reads the setting 'ckpt_path'"),
        ("train +logger=wandb", "Nothing reads the setting 'logger'"),
        ("train ++repeat=10", "Did you mean 'repeats'"),
        ("train +tracking.url=a.db", "Did you mean 'tracking.uri'"),
        ("train +experiment=gait_best +baselines.psmerge.seed=1", "'baselines.psmerge.seed'"),
        ("train output_dir=out/${sed}", "Did you mean 'seed'"),
        ("train output_dir=out/${hydra:job.num}", "cannot be filled in"),
        ("train ~seed", "cannot be removed"),
        ("train hydra.run.dir=out", "Give output_dir"),
        ("train -m hydra/launcher=joblib", "Hydra's own settings are not used"),
        ("train -m +experiment=glob(none_*)", "matches nothing"),
        ("train data=table data.ignore=a,b", "write a list as [a,b]"),
        ("train split.test=0.7 split.validation=0.4", "leave none to train on"),
        ("train decision.features=paper", "votes or means"),
        ("train +experiment=gait_mcde model.view.length=999", "too few for windows"),
    ],
)
def test_a_mistake_gets_one_line_and_leaves_nothing(
    arguments, message, capsys, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(SystemExit, match="1"):
        main(arguments.split())
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("text", ["cohort (1).csv", "Muñoz.csv", "a,b=${c}?d", "007", r"C:\x\y"])
def test_paths_are_taken_as_typed(text):
    config = load("train", [f"data.source={text}", f"output_dir={text}", f"tracking.uri={text}"])
    assert config["data"]["source"] == config["output_dir"] == config["tracking"]["uri"] == text


def test_column_names_need_no_quotes():
    config = load("train", ["data=table", "data.ignore=[Größe (cm), visit no]"])
    assert config["data"]["ignore"] == ["Größe (cm)", "visit no"]


@pytest.mark.parametrize("text", ["007", "1.10", "no", "a,b", "[a-z]", r"(?P<x>\d{1,3})_", "{a:b}"])
def test_what_a_reader_declares_as_text_is_taken_as_typed(text):
    config = load("train", ["data=table", f"data.label={text}", f"data.labels='{text}'"])
    assert config["data"]["label"] == config["data"]["labels"] == text


def test_a_list_of_names_is_taken_as_typed():
    config = load("train", ["data=table", "data.keep=[007, no, 1.10, 'a, b', f(x,y), O'Neill]"])
    assert config["data"]["keep"] == ["007", "no", "1.10", "a, b", "f(x,y)", "O'Neill"]


def test_a_new_key_is_taken_where_something_reads_it():
    config = load("train", ["+trainer.patience=3", "model.patience=${trainer.patience}"])
    assert config["model"]["patience"] == 3


@pytest.mark.parametrize(
    ("arguments", "lines"),
    [
        ("seed=7 output_dir=out/${seed}", ["output_dir: out/7"]),
        ("-m seed=4,5 output_dir=out/${seed}", ["output_dir: out/4", "output_dir: out/5"]),
        ("-m data.source=a(1).csv,007", ["source: a(1).csv", "source: '007'"]),
        ("-m +experiment=glob(*_psmerge_p*)", ["experiment: gait_psmerge_paper"]),
        ("--source conf/source/published", ["source: published"]),
    ],
)
def test_hydras_habits_work(arguments, lines, capsys):
    main(["train", *arguments.split(), "-c", "job"])
    assert set(lines) <= {line.strip() for line in capsys.readouterr().out.splitlines()}


def test_multirun_gives_each_combination_its_folder(small, tmp_path):
    grid = ["seed=0,1", "model.thresholds=mean,median", f"output_dir={tmp_path / 'a,b'}"]
    main(["train", "--multirun", *small("table_psmerge"), *grid])
    configs = {file.read_text() for file in tmp_path.glob("a,b/*/config.yaml")}
    assert len(configs) == 4


def test_a_model_and_an_experiment_from_outside_the_package(tmp_path, capsys):
    (tmp_path / "model").mkdir()
    (tmp_path / "model/bayes.yaml").write_text("_target_: sklearn.naive_bayes.GaussianNB\n")
    (tmp_path / "experiment").mkdir()
    (tmp_path / "experiment/mine.yaml").write_text(
        "# @package _global_\ndefaults:\n  - override /data: gait\n  - override /model: bayes\n"
    )
    where = ["tracking.uri=null", f"output_dir={tmp_path / 'out'}"]
    main(["train", "--config-dir", str(tmp_path), "+experiment=mine", *where])
    assert "bayes_vote" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("arguments", "absent"),
    [
        (["--help"], "hydra"),
        (["train", "sed=1"], "pandas"),
        (["train", "+experiment=gait_psmerge"], "torch"),
    ],
)
def test_heavy_libraries_load_only_when_needed(arguments, absent, tmp_path):
    program = (
        "import atexit, sys; from neurodx.commands.cli import main;"
        "atexit.register(lambda: print('loaded:', *sys.modules)); main(sys.argv[1:])"
    )
    command = [sys.executable, "-c", program, *arguments]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    loaded = done.stdout.partition("loaded:")[2].split()
    assert done.returncode == ("sed=1" in arguments)
    assert "neurodx" in loaded
    assert absent not in loaded


def test_text_survives_a_csv_and_starts_no_formula(tmp_path):
    names = ["=1+1", "'=1", "-x", "@a", "007", "NA", "'quoted", "a,b"]
    write_csv(pd.DataFrame({"subject": names, "value": -1.5}), tmp_path / "table.csv")
    lines = (tmp_path / "table.csv").read_text().splitlines()
    assert not any(line.startswith(tuple("=+-@")) for line in lines)
    assert read_csv(tmp_path / "table.csv").to_dict("list") == {
        "subject": names,
        "value": [-1.5] * 8,
    }


def test_a_modality_with_a_number_for_a_name_is_read_back_as_that_name(tmp_path):
    write_csv(pd.DataFrame({"modality": ["01", "02"]}), tmp_path / "modalities.csv")
    assert list(read_csv(tmp_path / "modalities.csv")["modality"]) == ["01", "02"]


def test_no_and_none_mean_what_they_say():
    config = load("train", ["data=gait", "data.clean=no", "mc_dropout=Off", "coverage=None"])
    assert (config["data"]["clean"], config["mc_dropout"], config["coverage"]) == (
        False,
        False,
        None,
    )


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("svm", "_target_: sklearn.svm.SVC\nC: -1", "'C' parameter"),  # before the shipped one
        ("mine", "a: [1", "not valid YAML"),
        ("mine", "_target_: sklearn.svm.SVC\nC: -1", "'C' parameter"),
    ],
)
def test_a_fault_in_ones_own_config_is_named(name, text, message, tmp_path, capsys):
    (tmp_path / "model").mkdir()
    (tmp_path / f"model/{name}.yaml").write_text(text)
    settings = ["data=gait", f"model={name}", "tracking.uri=null", f"output_dir={tmp_path / 'a'}"]
    with pytest.raises(SystemExit):
        main(["train", "--config-dir", str(tmp_path), *settings])
    assert message in capsys.readouterr().err.splitlines()[-1]


def test_a_baseline_may_have_inner_folds_of_its_own():
    methods = methods_of(load("train", ["+experiment=table_best", "inner_folds=4"]))
    assert [each.inner_folds for each in methods.values()] == [4, 3]


@pytest.mark.skipif(os.name == "nt", reason="Windows reports a closed pipe as another error")
def test_a_pipe_that_is_closed_early_is_no_error_to_tell_of():
    reading, writing = os.pipe()
    os.close(reading)
    command = [sys.executable, "-c", "from neurodx.commands.cli import main; main()"]
    done = subprocess.run([*command, "train", "--cfg"], stdout=writing, stderr=subprocess.PIPE)
    os.close(writing)
    assert (done.returncode, done.stderr) == (141, b"")


@pytest.mark.parametrize("experiment", choices("experiment"))
def test_every_experiment_takes_every_split(experiment):
    for split in choices("split"):
        config = load("train", [f"+experiment={experiment}", f"split={split}"])
        assert isinstance(build(config["split"], "split"), Split)


def test_an_experiments_setting_for_another_model_can_be_removed_as_told():
    settings = ["+experiment=gait_best", "model=ensemble"]
    with pytest.raises(UserError, match="has no setting 'views'") as refusal:
        methods_of(load("train", settings))
    remedy = str(refusal.value).split("'")[-2]
    assert methods_of(load("train", [*settings, remedy]))


@pytest.mark.parametrize("experiment", ["table_severity", "table_norms"])
@pytest.mark.parametrize("setting", ["scheme=ovo", "decision=tree"])
def test_a_setting_that_only_classifiers_have_is_refused(experiment, setting):
    with pytest.raises(UserError, match=f"{setting.partition('=')[0]} does not apply"):
        methods_of(load("train", [f"+experiment={experiment}", setting]))
