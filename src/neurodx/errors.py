"""The one error that users are meant to see."""

from os import PathLike
from pathlib import Path


class UserError(ValueError):
    """Something that the user can put right. The message is one line: place, cause, remedy."""


def require_count(key: str, value: object, least: int = 1) -> None:
    if isinstance(value, bool) or not isinstance(value, int) or value < least:
        raise UserError(f"{key}={value}: give a whole number, {least} or more.")


def require_share(key: str, value: object) -> None:
    if not isinstance(value, int | float) or not 0 < value < 1:
        raise UserError(f"{key}={value}: give a share between 0 and 1, such as 0.2.")


def require_flag(key: str, value: object) -> None:
    if not isinstance(value, bool):
        raise UserError(f"{key}={value}: give true or false.")


def wrong_kind(what: str, value: object, wanted: str) -> UserError:
    """It shows no value, which may be a table of patients."""
    kind = f"the class {value.__name__}" if isinstance(value, type) else f"a {type(value).__name__}"
    return UserError(f"{what} is {'None' if value is None else kind}. Give {wanted}.")


def path_of(what: str, value: object) -> Path:
    if not isinstance(value, str | PathLike):
        raise wrong_kind(what, value, "a path")
    return Path(value).expanduser()
