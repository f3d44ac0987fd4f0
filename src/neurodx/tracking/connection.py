"""A client for an address, with a store created where there is none."""

import os
from dataclasses import replace
from importlib.resources import files
from pathlib import Path

from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from filelock import FileLock
from mlflow import MlflowClient
from sqlalchemy import NullPool, create_engine, inspect

from neurodx.tracking.address import Address

# Left to itself, MLflow would try a dead server for four minutes.
BRIEF = {"MLFLOW_HTTP_REQUEST_TIMEOUT": "6", "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "0"}
PATIENT = {"MLFLOW_HTTP_REQUEST_TIMEOUT": "30", "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "2"}


def connect(address: Address) -> MlflowClient:
    """This sets MLflow's environment, so it is for a process that does nothing else."""
    for name in ("MLFLOW_RUN_ID", "MLFLOW_EXPERIMENT_ID", "MLFLOW_EXPERIMENT_NAME"):
        os.environ.pop(name, None)
    os.environ.update(address.environment | BRIEF | {"PGCONNECT_TIMEOUT": "6"})
    if address.file and _is_new(address.file):
        _create(address, address.file)
    elif not address.served:
        _check(address)
    client = MlflowClient(address.uri)
    client.search_experiments(max_results=1)
    os.environ.update(PATIENT)
    return client


def _check(address: Address) -> None:
    """MLflow would try a dead database for minutes, and change any other that is not as its own."""
    with create_engine(address.uri, poolclass=NullPool).connect() as database:
        tables = inspect(database).get_table_names()
        revision = MigrationContext.configure(database).get_current_revision()
    if not tables:
        return
    if not {"runs", "experiments"} <= set(tables):
        raise ValueError("this database is another program's")
    migrations = ScriptDirectory(str(files("mlflow.store.db_migrations")))
    if revision == migrations.get_current_head():
        return
    if revision and revision not in {each.revision for each in migrations.walk_revisions()}:
        raise ValueError("a newer MLflow made this database; upgrade MLflow to use it")
    raise ValueError(
        "an older MLflow made this database, and it is left as it is. To convert it for good, "
        f'back it up and run: mlflow db upgrade "{address.uri if address.file else "ADDRESS"}"'
    )


def _is_new(file: Path) -> bool:
    return not file.exists() or file.stat().st_size == 0


def _create(address: Address, file: Path) -> None:
    """Others who start at once wait for it, and a kill leaves no half-made store."""
    from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore

    assert address.artifacts
    with FileLock(address.artifacts / ".lock"):
        if _is_new(file):
            draft = file.with_name(f"{file.name}.draft")
            for stale in (draft, Path(f"{draft}-journal")):
                stale.unlink(missing_ok=True)
            store = SqlAlchemyStore(replace(address, file=draft).uri, address.artifact_location)
            store.engine.dispose()
            draft.replace(file)


def cause(error: BaseException) -> str:
    """The first thing that went wrong, in a line. Each library above it only wraps it in more."""
    while deeper := error.__cause__ or (not error.__suppress_context__ and error.__context__):
        error = deeper
    text = getattr(error, "strerror", None) or str(error).strip() or type(error).__name__
    return text.splitlines()[0][:500].rstrip(".")
