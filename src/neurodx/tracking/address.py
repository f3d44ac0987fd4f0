"""What `tracking.uri` names: a file on this machine, a database or a server."""

import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Self
from urllib.parse import quote, unquote

from neurodx.errors import UserError
from neurodx.text.redaction import redacted

SERVERS, DATABASES = ("http", "https"), ("postgresql", "mysql", "mssql")
MISTYPED = re.compile(r"\s*|(.*@)?[\w.-]+:\d+/?|(\w{2,}(\+\w+)?)?:.*")  # A drive has one letter.
FORMS = "Give a file such as mlflow.db, a server as http://HOST:PORT, or null."


@dataclass(frozen=True, repr=False)
class Address:
    typed: str
    file: Path | None  # of SQLite
    artifacts: Path | None  # None on a server, which chooses the place itself

    @classmethod
    def of(cls, typed: str) -> Self:
        path = typed.removeprefix("sqlite:///")
        scheme, found, _ = path.partition("://")
        if found and scheme in SERVERS:
            return cls(typed, None, None)
        if found and scheme.partition("+")[0] in DATABASES:
            return cls(typed, None, _lasting(Path("mlruns")))
        if found or MISTYPED.fullmatch(path):
            raise UserError(f"tracking.uri={redacted(typed)} is no MLflow store. {FORMS}")
        file = _lasting(Path(path).expanduser())
        if file.is_dir() or path.endswith(("/", os.sep)):
            file /= "mlflow.db"
        return cls(typed, file, file.parent / "mlruns")

    @classmethod
    def holding(cls, wanted: str, typed: str | None) -> Self:
        """A store to read from. A missing one is refused, and not created."""
        address = None if typed is None else cls.of(typed)
        if not address or (address.file and not address.file.is_file()):
            raise UserError(
                f"{wanted}: there is no store at {address or 'null'}. Set tracking.uri."
            )
        return address

    def __repr__(self) -> str:
        return str(self.file or redacted(self.typed))

    @property
    def uri(self) -> str:
        """As MLflow takes it. A server's password is in `environment`, and so in no message."""
        if self.file:
            from sqlalchemy import URL

            return URL.create("sqlite", database=str(self.file)).render_as_string()
        scheme, _, rest = self.typed.partition("://")
        login, at, place = rest.rpartition("@")
        if self.served:
            return f"{scheme}://{place}".rstrip("/")
        return f"{scheme}://{quote(unquote(login), safe=':')}{at}{place}"  # for a typed @ or /

    @property
    def artifact_location(self) -> str | None:
        """MLflow refuses a network drive as file://server/share, and takes it as a path."""
        if self.artifacts and self.artifacts.drive.startswith("\\"):
            return str(self.artifacts).replace("%", "%25")
        return self.artifacts.as_uri() if self.artifacts else None

    @property
    def served(self) -> bool:
        return self.artifacts is None

    @property
    def environment(self) -> dict[str, str]:
        """What points all of MLflow here, whatever the user's shell has set."""
        variables = {"MLFLOW_TRACKING_URI": self.uri, "MLFLOW_REGISTRY_URI": self.uri}
        login = self.typed.partition("://")[2].rpartition("@")[0]
        if self.served and login:
            user, _, password = map(unquote, login.partition(":"))
            variables |= {"MLFLOW_TRACKING_USERNAME": user, "MLFLOW_TRACKING_PASSWORD": password}
        return variables


def _lasting(path: Path) -> Path:
    """DVC may run an experiment in a copy of the project, which it deletes afterwards."""
    root = os.environ.get("DVC_ROOT")
    if root and Path.cwd().resolve().is_relative_to(Path(root, ".dvc").resolve()):
        path = root / path
    return path.resolve()
