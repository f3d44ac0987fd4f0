"""The lab's services for tests: the real programs, each bound to 127.0.0.1."""

import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import pytest

HOST, PASSWORD = "127.0.0.1", "s3cret-Passw0rd"
NEURODX = [sys.executable, "-c", "from neurodx.commands.cli import main; main()"]


def free_port():
    with socket.create_server((HOST, 0)) as listener:
        return listener.getsockname()[1]


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex((HOST, port)) == 0


def until(condition, seconds=180):
    """What the condition gives once it holds. The limit only keeps a broken test from hanging."""
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.05)
    return found


@contextmanager
def running(command, port=None, stop=signal.SIGKILL, **options):
    """A program in a process group of its own, which ends with the block."""
    process = subprocess.Popen(command, start_new_session=True, text=True, **options)
    try:
        until(lambda: port is None or process.poll() is not None or listens(port))
        assert port is None or process.poll() is None, f"{command} did not start"
        yield process
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, stop)
        process.wait()


@contextmanager
def serving_mlflow(store, folder, port):
    """`mlflow server` with proxied artifacts, as docs/cluster.md starts it."""
    command = [sys.executable, "-m", "mlflow", "server", f"--host={HOST}", f"--port={port}"]
    command += ["--workers=1", f"--artifacts-destination={folder / 'artifacts'}"]
    settings = {
        "MLFLOW_BACKEND_STORE_URI": store,
        "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",
        "MLFLOW_MODEL_CATALOG_URI": "",
    }
    with running(command, port, cwd=folder, env=os.environ | settings) as process:
        yield process


@contextmanager
def serving_dask(folder, workers=2, protocol="tcp"):
    """The scheduler's address and process. Each worker has a folder of its own."""
    from distributed import Client

    port, dask = free_port(), [sys.executable, "-m", "dask"]
    address = f"{protocol}://{HOST}:{port}"
    private = [f"--host={HOST}", "--no-dashboard", f"--dashboard-address={HOST}:0"]
    private += [f"--protocol={protocol}"]
    with ExitStack() as stack:
        command = [*dask, "scheduler", f"--port={port}", *private]
        scheduler = stack.enter_context(running(command, port, cwd=folder))
        for _ in range(workers):
            command = [*dask, "worker", address, "--nthreads=1", *private]
            stack.enter_context(running(command, cwd=tempfile.mkdtemp(dir=folder)))
        with Client(address, set_as_default=False) as client:
            client.wait_for_workers(workers, timeout=180)
        yield address, scheduler


@pytest.fixture(scope="session")
def postgres():
    """A function that creates a database of that name, and gives its URL with the password."""
    import psycopg
    from psycopg import sql

    programs = sorted(Path("/usr/lib/postgresql").glob("*/bin"))
    if not programs:
        pytest.skip("Debian's postgresql is not installed")
    port, user = (
        free_port(),
        "postgres" if os.geteuid() == 0 else None,
    )  # It refuses to run as root.
    login = f"neurodx:{PASSWORD}@{HOST}:{port}"

    def connect():
        with suppress(psycopg.OperationalError):
            return psycopg.connect(f"postgresql://{login}/postgres", autocommit=True)

    def database(name):
        with until(connect) as connection:
            connection.execute(sql.SQL("CREATE DATABASE {}").format(sql.Identifier(name)))
        return f"postgresql+psycopg://{login}/{name}"

    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "password").write_text(PASSWORD)
        if user:
            shutil.chown(folder, user)
        create = [programs[-1] / "initdb", "-Ddata", "-Uneurodx", "--pwfile=password"]
        create += ["--auth=scram-sha-256", "--encoding=UTF8", "--no-sync"]
        subprocess.run(create, cwd=folder, user=user, check=True)
        serve = [programs[-1] / "postgres", "-Ddata", f"-h{HOST}", f"-p{port}", "-k", "", "-F"]
        with running(serve, port, signal.SIGQUIT, cwd=folder, user=user):
            yield database


@pytest.fixture(scope="session")
def mlflow_server(postgres, tmp_path_factory):
    """The address of an MLflow server with PostgreSQL behind it."""
    port = free_port()
    with serving_mlflow(postgres("mlflow_server"), tmp_path_factory.mktemp("mlflow"), port):
        yield f"http://{HOST}:{port}"


@pytest.fixture(scope="session")
def dask_cluster(tmp_path_factory):
    """The address of a Dask scheduler with two workers."""
    with serving_dask(tmp_path_factory.mktemp("dask")) as (address, _):
        yield address
