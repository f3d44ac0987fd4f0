"""The one error that users are meant to see."""

from numbers import Integral, Real


class UserError(ValueError):
    """Something that the user can put right. The message is one line: place, cause, remedy."""


def require_count(key: str, value: object, least: int = 1) -> None:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise UserError(f"{key}={_shown(value)}: give a whole number, {least} or more.")


def require_share(key: str, value: object) -> None:
    if not isinstance(value, Real) or not 0 < float(value) < 1:
        raise UserError(f"{key}={_shown(value)}: give a share between 0 and 1, such as 0.2.")


def require_flag(key: str, value: object) -> None:
    if not isinstance(value, bool):
        raise UserError(f"{key}={value}: give true or false.")


def _shown(value: object) -> object:
    """The text "0.9" would look like the very number that is asked for."""
    return repr(value) if isinstance(value, str) and value.replace(".", "").isdigit() else value


def wrong_kind(what: str, value: object, wanted: str) -> UserError:
    """It shows no value, which may be a table of patients."""
    if isinstance(value, type):
        return UserError(f"{what} is the class {value.__name__}, and no instance. Give {wanted}.")
    return UserError(f"{what} is of type {type(value).__name__}. Give {wanted}.")
