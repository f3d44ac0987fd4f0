"""The shared set-up, with the real services."""

import base64
import json
import os
import pickle
import shutil
import subprocess
from functools import partial
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from threading import Thread
from urllib.request import urlopen

import dask
import psutil
import pytest

from neurodx.commands.build import cohort_of
from neurodx.commands.cli import main
from neurodx.commands.config import load
from neurodx.errors import UserError
from neurodx.evaluation.results import Results
from neurodx.execution.workers import Workers
from neurodx.tracking import results_folder
from tests.services import HOST, NEURODX, PASSWORD, free_port, running, serving_dask

pytestmark = pytest.mark.slow


def test_a_cluster_and_a_server_give_the_local_result(
    small, finished, mlflow_server, dask_cluster, tmp_path, monkeypatch, capsys
):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("neurodx.SubjectClassifier.fit", lambda *_, **__: pytest.fail("ran here"))
    uri = mlflow_server.replace("//", f"//me:{PASSWORD}@")
    lab = [f"tracking.uri={uri}", f"workers.cluster={dask_cluster}", "output_dir=out"]
    main(["train", *small("sca2_mcde", "repeats=2"), *lab])
    monkeypatch.undo()
    printed = "".join(capsys.readouterr())
    logged = results_folder(printed.split("/runs/")[1][:32], uri)
    local = finished("sca2_mcde", "repeats=2")
    for name in ("subjects.csv", "passes.csv"):
        assert (logged / name).read_bytes() == (local / name).read_bytes()
    assert [each.name for each in tmp_path.iterdir()] == ["out"]
    assert PASSWORD not in printed


def test_a_databases_password_is_kept_nowhere(postgres, tmp_path, monkeypatch, capsys):
    from mlflow import MlflowClient

    monkeypatch.chdir(tmp_path)
    uri = postgres("direct")
    main(["train", "+experiment=gait_psmerge", f"tracking.uri={uri}", "output_dir=out"])
    runs = MlflowClient(uri).search_runs(["1"])
    assert [run.info.status for run in runs] == ["FINISHED"] * 3  # with its curves and repeat
    assert PASSWORD not in str([run.to_dictionary() for run in runs]) + "".join(capsys.readouterr())
    assert Results.read(tmp_path / "out").summary
    files = [file for file in tmp_path.rglob("*") if file.is_file()]
    assert not [file for file in files if PASSWORD.encode() in file.read_bytes()]


def test_a_refused_login_is_told_without_the_password(tmp_path, capsys):
    logins = []

    class Refusing(BaseHTTPRequestHandler):
        def do_POST(self):
            logins.append(base64.b64decode(self.headers["Authorization"].split()[1]).decode())
            self.send_error(401)

    with HTTPServer((HOST, 0), Refusing) as server, pytest.raises(SystemExit):
        Thread(target=server.handle_request, daemon=True).start()
        uri = f"tracking.uri=http://me:{PASSWORD}@{HOST}:{server.server_port}"
        main(["train", "+experiment=gait_psmerge", uri, f"output_dir={tmp_path}"])
    line = capsys.readouterr().err.splitlines()[-1]
    assert logins == [f"me:{PASSWORD}"]
    assert "error code 401" in line
    assert PASSWORD not in line


def test_the_cohort_travels_once(dask_cluster, monkeypatch):
    from distributed import Client

    cohort = cohort_of(load("train", ["data.subjects=25"]))
    sizes, submit = [], Client.submit

    def measured(client, function, packed, *others, **options):
        sizes.append(len(packed))
        return submit(client, function, packed, *others, **options)

    monkeypatch.setattr(Client, "submit", measured)
    answers = Workers(cluster=dask_cluster).run([len] * 8, cohort)
    assert dict(answers) == dict.fromkeys(range(8), 25)
    assert sum(sizes) < 1.1 * len(pickle.dumps(cohort))


def test_one_worker_behind_tls_and_a_scheduler_that_dies(tmp_path, monkeypatch):
    pem = tmp_path / "lab.pem"
    create = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=lab"]
    subprocess.run([*create, "-keyout", pem, "-out", pem], check=True)
    for name in ("CA_FILE", "SCHEDULER__CERT", "WORKER__CERT", "CLIENT__CERT"):
        monkeypatch.setenv(f"DASK_DISTRIBUTED__COMM__TLS__{name}", str(pem))
    with (
        dask.config.set({"distributed.comm.tls.ca-file": str(pem)}),
        dask.config.set({"distributed.comm.tls.client.cert": str(pem)}),
        serving_dask(tmp_path, 1, "tls") as (address, scheduler),
    ):
        workers = Workers(cluster=address)
        assert dict(workers.run([os.getpid]))[0] != os.getpid()
        with pytest.raises(UserError, match="is gone"):
            list(workers.run([partial(os.kill, scheduler.pid, 9)]))
        with pytest.raises(UserError, match="no scheduler answers"):
            list(workers.run([os.getpid]))


def test_the_ui_opens_on_the_best_run_keeps_its_score_and_sends_nothing(tmp_path):
    from playwright.sync_api import expect, sync_playwright

    scores = []
    for name in ("run", "sweep"):
        folder = Path(__file__).parents[1] / "fixtures/outputs1" / name
        main(["log", f"output_dir={folder}", f"tracking.uri={tmp_path}"])
        scores.append(Results.read(folder).summary["headline"]["balanced_accuracy"])
    port = free_port()
    with running(
        [*NEURODX, "ui", f"port={port}"], port, cwd=tmp_path, stdout=subprocess.PIPE
    ) as process:
        with urlopen(f"http://{HOST}:{port}/ajax-api/3.0/mlflow/ui-telemetry") as answer:
            assert json.load(answer)["disable_ui_telemetry"]
        family = psutil.Process(process.pid).children(recursive=True)
        assert {c.laddr.ip for each in family for c in each.net_connections()} == {HOST}
        with pytest.raises(SystemExit):
            main(["ui", f"port={port}", f"tracking.uri={tmp_path}"])
        if not (chromium := shutil.which("chromium")):
            pytest.skip("Chromium is not installed")
        with sync_playwright() as playwright:
            page = playwright.chromium.launch(executable_path=chromium).new_page()
            page.route(
                lambda url: not url.startswith(f"http://{HOST}:{port}/"), lambda r: r.abort()
            )
            page.goto(process.stdout.readline().split()[-1], timeout=180_000)
            cells = page.locator('[role="gridcell"][col-id="metrics.`balanced_accuracy`"]')
            expect(cells).to_have_count(2, timeout=180_000)
            page.reload(timeout=180_000)
            expect(cells).to_have_count(2, timeout=180_000)
            expect(cells.first).to_be_in_viewport(ratio=0.9)
            shown = [float(text) for text in cells.all_inner_texts()]
    assert shown == pytest.approx(sorted(scores, reverse=True), abs=1e-4)
