"""Optuna's storage, and the studies in it. A study resumes only as the search that it began as."""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import optuna
from optuna.storages import RDBStorage
from sqlalchemy import URL, make_url
from sqlalchemy.exc import SQLAlchemyError

from neurodx.errors import UserError
from neurodx.persistence.registry import with_type_ids
from neurodx.text.identity import differences
from neurodx.text.wording import listed


@contextmanager
def opened(address: str) -> Iterator[RDBStorage]:
    """From an Optuna URL, or the path of a SQLite file."""
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    try:
        path = str(Path(address).expanduser())
        url = make_url(address) if "://" in address else URL.create("sqlite", database=path)
        if url.get_backend_name() == "sqlite" and url.database:
            Path(url.database).parent.mkdir(parents=True, exist_ok=True)
        elif url.get_backend_name() == "postgresql":
            url = url.update_query_dict({"connect_timeout": "10", **url.query})
        storage = RDBStorage(url.render_as_string(hide_password=False))
    except (SQLAlchemyError, ImportError, ValueError) as error:
        raise _unusable(address, error) from error
    try:
        yield storage
    except (SQLAlchemyError, optuna.exceptions.OptunaError) as error:
        raise _unusable(address, error) from error
    finally:
        storage.remove_session()
        storage.engine.dispose()


def study_in(storage: RDBStorage, name: str, identity: dict[str, Any]) -> optuna.Study:
    study = optuna.create_study(
        storage=storage, study_name=name, direction="maximize", load_if_exists=True
    )
    if not study.trials:
        study.set_user_attr("identity", with_type_ids(identity))
    stored = study.user_attrs.get("identity", {})
    if changed := differences(with_type_ids(stored), with_type_ids(identity)):
        raise UserError(
            f"The study '{name}' was begun with other {listed(changed)}. Repeat that command to "
            "resume it, or start anew with another output_dir and storage or study=NAME."
        )
    if "run" not in study.user_attrs:
        study.set_user_attr("run", uuid.uuid4().hex)  # finds its tracked run again
    return study


def _unusable(address: str, error: Exception) -> UserError:
    cause = str(error.__cause__ or error).strip().splitlines()[0]
    return UserError(
        f"storage={address} cannot be used: {cause}. Check the address, that the database is up "
        "and that no other sweep is running this study."
    )
