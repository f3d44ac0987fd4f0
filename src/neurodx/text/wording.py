"""Names, numbers and lists as they stand in a sentence."""

from collections.abc import Iterable, Mapping, Sequence
from difflib import get_close_matches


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


def joined(names: Sequence[str], word: str = "and") -> str:
    """As in "a, b or c"."""
    return f"{', '.join(names[:-1])} {word} {names[-1]}" if len(names) > 1 else "".join(names)


def shortened(text: str, most: int = 28) -> str:
    """One printable line. The middle goes, as long names tend to differ at their ends."""
    line = "".join(letter if letter.isprintable() else " " for letter in text)
    half = (most - 1) // 2
    return line if len(line) <= most else f"{line[:half]}…{line[-half:]}"


def cause_of(error: Exception) -> str:
    """A library's message, as part of one line."""
    return " ".join(str(error).split())[:120]


def figure(value: float, digits: int = 4) -> str:
    """So many significant digits, and no exponent."""
    from numpy import format_float_positional  # --help does not wait for NumPy.

    return format_float_positional(value, precision=digits, fractional=False, trim="-")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def marked(title: str, simulated: bool) -> str:
    return f"{title} (simulated)" if simulated else title


def probability(value: float) -> str:
    """No estimate is a certainty, so none is shown as one."""
    if value > 0.99:
        return "over 99%"
    return "under 1%" if value < 0.01 else f"{value:.0%}"


def attributed(notes: Mapping[str, Sequence[str]]) -> list[str]:
    """Each note once. One that does not hold for all classes or modalities names its own."""
    whose: dict[str, list[str]] = {}
    for name, own in notes.items():
        for note in own:
            whose.setdefault(note, []).append(name)
    return [
        n if len(names) == len(notes) else f"{listed(names)}: {n}" for n, names in whose.items()
    ]
