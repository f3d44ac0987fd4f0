"""Whole commands that are killed, interrupted, starved and crowded."""

import os
import resource
import shutil
import signal
import socket
import sqlite3
import subprocess
from contextlib import ExitStack, closing, suppress
from pathlib import Path

import psutil
import pytest

from neurodx.commands.cli import main
from neurodx.evaluation.results import Results
from neurodx.persistence.checkpoints import Checkpoints
from neurodx.tracking import Address, Tracker
from tests.services import HOST, NEURODX, PASSWORD, free_port, running, serving_mlflow, until

pytestmark = pytest.mark.slow
CAPTURED = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
GAIT = ["train", "+experiment=gait_psmerge"]


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    uri = str(tmp_path_factory.mktemp("store") / "mlflow.db")
    Tracker(uri).ask("connect").result()
    return uri


def runs_in(uri, experiment):
    from mlflow import MlflowClient

    client = MlflowClient(Address.of(uri).uri)
    return client.search_runs([client.get_experiment_by_name(experiment).experiment_id])


def parents(uri, experiment="neurodx"):
    return [run for run in runs_in(uri, experiment) if "mlflow.parentRunId" not in run.data.tags]


def statuses(uri, experiment="neurodx"):
    return [run.info.status for run in parents(uri, experiment)]


def folds(folder):
    return sorted(f for f in folder.glob(".unfinished/folds/[!.]*") if ".passes" not in f.name)


def gone(processes):
    def ended(process):
        with suppress(psutil.NoSuchProcess):
            return process.status() == psutil.STATUS_ZOMBIE
        return True

    return all(map(ended, processes))


def refused(arguments, capsys):
    """The last line of a command that fails."""
    with pytest.raises(SystemExit) as stop:
        main(arguments)
    assert stop.value.code == 1
    return capsys.readouterr().err.splitlines()[-1]


def test_a_killed_run_carries_on_to_the_same_result(small, finished, store, tmp_path, capsys):
    command = ["train", *small("sca2_mcde", "repeats=6"), f"output_dir={tmp_path}"]
    command += [f"tracking.uri={store}", "tracking.experiment=killed"]
    with running([*NEURODX, *command, "workers.processes=2"]) as process:
        until(lambda: folds(tmp_path))
        children = psutil.Process(process.pid).children(recursive=True)
        process.kill()
        assert len(children) >= 3
        until(lambda: gone(children), 30)
    assert statuses(store, "killed") == ["KILLED"]
    assert [each.name for each in tmp_path.iterdir()] == [".unfinished"]
    assert "differs in: seed" in refused([*command, "seed=1"], capsys)

    with pytest.MonkeyPatch.context() as patch:
        done, stored, put = {each.stem for each in folds(tmp_path)}, [], Checkpoints.__setitem__
        patch.setattr(
            Checkpoints, "__setitem__", lambda *given: (stored.append(given[1]), put(*given))
        )
        main(command)
    assert stored
    assert not done & set(stored)
    unbroken = finished("sca2_mcde", "repeats=6")
    assert (tmp_path / "subjects.csv").read_bytes() == (unbroken / "subjects.csv").read_bytes()
    assert statuses(store, "killed") == ["FINISHED"]


def test_the_loss_shows_live_and_ctrl_c_stops_the_workers_and_marks_the_run(small, store, tmp_path):
    command = ["train", *small("sca2_mcde", "repeats=4", "trainer.max_epochs=100000")]
    command += ["workers.processes=2", f"tracking.uri={store}", "tracking.experiment=stopped"]

    def training(process):
        with suppress(psutil.NoSuchProcess):
            return "Loky" in str(process.cmdline()) and process.cpu_times().user > 6

    with running([*NEURODX, *command], cwd=tmp_path, **CAPTURED) as process:
        family = psutil.Process(process.pid)
        until(lambda: any(map(training, family.children())))
        until(lambda: any("training/loss" in run.data.metrics for run in runs_in(store, "stopped")))
        children = family.children(recursive=True)
        os.killpg(process.pid, signal.SIGINT)
        errors = process.communicate(timeout=30)[1]
        until(lambda: gone(children), 30)
    assert (process.returncode, errors.splitlines()[-1]) == (130, "neurodx: Interrupted.")
    assert "Traceback" not in errors
    assert "Warning" not in errors
    assert [run.info.status for run in runs_in(store, "stopped")] == ["KILLED"] * 2
    assert not any((tmp_path / "outputs").iterdir())


def test_a_full_disk_loses_nothing_and_the_data_may_move(tmp_path, capsys):
    rows = [
        f"s{n},{'ab'[n % 2]},{(n * 7 + r**3) % 23 + n % 2},{(n + r) ** 3 % 29}"
        for n in range(20)
        for r in range(9)
    ]
    (tmp_path / "a.csv").write_text("\n".join(["subject,label,x,y", *rows]))
    (tmp_path / "other.csv").write_text("\n".join(["subject,label,x,y", *rows[1:]]))
    out = tmp_path / "out"
    command = ["train", "+experiment=table_psmerge", "tracking.uri=null", f"output_dir={out}"]

    def fill_the_disk():  # Room for the folds, and not for the report.
        resource.setrlimit(resource.RLIMIT_FSIZE, (30_000, 30_000))

    first = [*NEURODX, *command, f"data.source={tmp_path / 'a.csv'}"]
    full = subprocess.run(first, preexec_fn=fill_the_disk, text=True, **CAPTURED)
    assert full.returncode == 1
    assert full.stderr.splitlines()[-1].startswith(f"neurodx: {out}")
    assert "Traceback" not in full.stderr
    assert folds(out)
    assert [each.name for each in out.iterdir()] == [".unfinished"]
    other = refused([*command, f"data.source={tmp_path / 'other.csv'}"], capsys)
    assert "differs in: the data itself" in other
    main([*command, f"data.source={shutil.move(tmp_path / 'a.csv', tmp_path / 'moved.csv')}"])
    assert Results.read(out).summary["data"]["subjects"] == 20


def test_a_loss_that_is_no_number_fails_the_run(small, store, tmp_path, capsys):
    command = ["train", *small("sca2_cnn_lstm", "model.learning_rate=1e30")]
    command += [f"output_dir={tmp_path / 'out'}", f"tracking.uri={store}"]
    assert "loss" in refused([*command, "tracking.experiment=nan"], capsys)
    assert statuses(store, "nan") == ["FAILED"]
    assert not (tmp_path / "out").exists()


def test_eight_first_runs_share_an_empty_store(tmp_path):
    elsewhere = os.environ | {"MLFLOW_TRACKING_URI": f"sqlite:///{tmp_path}/elsewhere.db"}
    with ExitStack() as stack:
        commands = [[*NEURODX, *GAIT, "scheme=multiclass", f"seed={seed}"] for seed in range(8)]
        options = {"cwd": tmp_path, "env": elsewhere, **CAPTURED}
        for process in [stack.enter_context(running(each, **options)) for each in commands]:
            errors = process.communicate()[1]
            assert (process.returncode, "neurodx:" in errors) == (0, False), errors
    assert {each.name for each in tmp_path.iterdir()} == {"mlflow.db", "mlruns", "outputs"}
    folders = {Results.read(each).summary["seed"]: each for each in tmp_path.glob("outputs/*")}
    runs = parents(str(tmp_path))
    assert len(folders) == len(runs) == 8
    for run in runs:
        logged = tmp_path / "mlruns" / run.info.run_id / "artifacts/subjects.csv"
        own = folders[int(run.data.params["seed"])] / "subjects.csv"
        assert (run.info.status, logged.read_bytes()) == ("FINISHED", own.read_bytes())


@pytest.mark.parametrize("scheme", ["http", "postgresql+psycopg"])
def test_a_store_that_is_down_is_refused_before_training(scheme, tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(
        "neurodx.evaluation.cross_validation.run", lambda *_: pytest.fail("it trained")
    )
    line = refused([*GAIT, f"tracking.uri={scheme}://me:{PASSWORD}@{HOST}:{free_port()}"], capsys)
    assert "Connection refused" in line
    assert PASSWORD not in line


def test_a_server_that_never_answers_is_refused(tmp_path, capsys):
    with socket.create_server((HOST, 0)) as mute:
        uri = f"tracking.uri=http://{HOST}:{mute.getsockname()[1]}"
        assert "timed out" in refused([*GAIT, uri, f"output_dir={tmp_path}"], capsys)


def test_another_programs_database_is_left_alone(tmp_path, capsys):
    file = tmp_path / "optuna.db"
    with closing(sqlite3.connect(file)) as database:
        database.execute("CREATE TABLE studies (name)")
    before, out = file.read_bytes(), f"output_dir={tmp_path / 'out'}"
    assert "another program's" in refused([*GAIT, f"tracking.uri={file}", out], capsys)
    assert file.read_bytes() == before


def test_results_outlive_the_server_and_are_logged_later(store, tmp_path, capsys, monkeypatch):
    from neurodx.evaluation import cross_validation

    port, out, train = free_port(), tmp_path / "out", cross_validation.run
    uri, database = f"http://{HOST}:{port}", Address.of(shutil.copy(store, tmp_path)).uri
    keys = [f"output_dir={out}", f"tracking.uri={uri}", "tracking.experiment=midway"]
    with serving_mlflow(database, tmp_path, port) as server:
        monkeypatch.setattr(
            cross_validation,
            "run",
            lambda *given: (os.killpg(server.pid, signal.SIGKILL), train(*given))[1],
        )
        main([*GAIT, *keys])
    assert "neurodx log" in capsys.readouterr().err
    accuracy = Results.read(out).summary["headline"]["accuracy"]
    with serving_mlflow(database, tmp_path, port):
        main(["log", *keys])
        (parent,) = parents(uri, "midway")
    assert parent.info.status == "FINISHED"
    assert parent.data.metrics["accuracy"] == pytest.approx(accuracy)
    assert any(Path(tmp_path, "artifacts").rglob("report.html"))


@pytest.mark.skipif(os.name == "nt", reason="Windows reports a closed pipe as another error")
def test_a_run_whose_output_nobody_reads_is_logged_whole(store, tmp_path):
    reading, writing = os.pipe()
    os.close(reading)
    command = [*GAIT, "repeats=1", f"output_dir={tmp_path}", f"tracking.uri={store}"]
    subprocess.run([*NEURODX, *command, "tracking.experiment=unread"], stdout=writing)
    os.close(writing)
    (run,) = parents(store, "unread")
    assert run.info.status == "FINISHED"
    assert "balanced_accuracy" in run.data.metrics
