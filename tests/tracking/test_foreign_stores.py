"""A database that is not of this MLflow is refused, and left as it is."""

import sqlite3
from contextlib import closing

import pytest
from sqlalchemy import NullPool, create_engine, inspect

from neurodx.commands.cli import main

FIRST_OF_MLFLOW_2 = "97727af70f4d"


def make_older(uri):
    """As MLflow 2.0 left it, by MLflow's own migrations."""
    from alembic import command
    from mlflow.store.db.utils import _get_alembic_config
    from mlflow.store.tracking.dbmodels.initial_models import Base

    Base.metadata.create_all(create_engine(uri, poolclass=NullPool))
    command.upgrade(_get_alembic_config(uri), FIRST_OF_MLFLOW_2)


def refusal(uri, command, folder, capsys):
    with pytest.raises(SystemExit):
        main([*command.split(), f"tracking.uri={uri}", f"output_dir={folder / 'out'}"])
    return capsys.readouterr().err.splitlines()[-1]


@pytest.mark.slow
def test_an_older_or_a_newer_file(tmp_path, capsys):
    file = tmp_path / "mlflow.db"
    make_older(f"sqlite:///{file}")
    before = file.read_bytes()
    for command in ("train +experiment=gait_psmerge", f"predict model=models:/a/1 input={file}"):
        assert f'mlflow db upgrade "sqlite:///{file}"' in refusal(file, command, tmp_path, capsys)
    assert file.read_bytes() == before

    with closing(sqlite3.connect(file)) as database, database:
        database.execute("UPDATE alembic_version SET version_num = 'not yet known'")
    assert "a newer MLflow" in refusal(file, "train +experiment=gait_psmerge", tmp_path, capsys)


@pytest.mark.slow
def test_an_older_postgresql_database(postgres, tmp_path, capsys):
    make_older(uri := postgres("older"))
    engine = create_engine(uri, poolclass=NullPool)
    before = inspect(engine).get_table_names()
    assert "mlflow db upgrade" in refusal(uri, "train +experiment=gait_psmerge", tmp_path, capsys)
    assert inspect(engine).get_table_names() == before
