"""The one error that users are meant to see."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches


class UserError(ValueError):
    """Something that the user can put right. The message is one line: place, cause, remedy."""


def suggest(name: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known name, or else lists them."""
    names = sorted(known)
    if close := get_close_matches(name, names, n=1):
        return f"Did you mean '{close[0]}'?"
    return f"Known: {listed(names, most=20)}."


def listed(names: Iterable[object], most: int = 6) -> str:
    """Names for a message, cut short so that it stays one readable line."""
    shown = [str(name) for name in names]
    more = f" and {len(shown) - most} more" if len(shown) > most else ""
    return ", ".join(shown[:most]) + more


def require_count(key: str, value: object, least: int = 1) -> None:
    if isinstance(value, bool) or not isinstance(value, int) or value < least:
        raise UserError(f"{key}={value}: give a whole number, {least} or more.")


def require_share(key: str, value: object) -> None:
    if not isinstance(value, int | float) or not 0 < value < 1:
        raise UserError(f"{key}={value}: give a share between 0 and 1, such as 0.2.")


def require_flag(key: str, value: object) -> None:
    if not isinstance(value, bool):
        raise UserError(f"{key}={value}: give true or false.")


def joined(names: Sequence[str], word: str = "and") -> str:
    """As in "a, b or c"."""
    return f"{', '.join(names[:-1])} {word} {names[-1]}" if len(names) > 1 else "".join(names)
