"""A header of two rows, such as sensors above their axes."""

from itertools import accumulate, zip_longest

from neurodx.data.files.names import key
from neurodx.data.files.numbers import is_number


def joined_header(
    rows: list[list[str]], lower: int, expected: set[str]
) -> tuple[int, list[str]] | None:
    """The first row of data and the names, where it takes both rows to tell the columns apart."""
    if lower < 1 or any(map(is_number, rows[lower - 1])):
        return None
    pairs = list(zip_longest(rows[lower - 1], rows[lower], fillvalue=""))
    above, below = [upper for upper, _ in pairs], [name for _, name in pairs]
    used = [pair for pair in pairs if any(pair)]
    if not _repeats(below) or all(upper for upper, _ in used) > _repeats(above):
        return None
    spanning = list(accumulate(above, _merged))
    names = [
        _name(span if name else own, name, expected)
        for span, own, name in zip(spanning, above, below, strict=True)
    ]
    if _repeats(names):
        return None
    start = lower + 1
    # Below such a header, pandas gives the name of its index a row of its own.
    if start < len(rows) and not any(rows[start][1:]) and not is_number(rows[start][0]):
        return start + 1, [rows[start][0], *names[1:]]
    first = [row[0] for row in rows[start:]]
    if first == list(map(str, range(len(first)))) and key(names[0]) not in expected:
        return start, ["", *names[1:]]  # above row numbers stand the names of the header's rows
    return start, names


def _merged(earlier: str, cell: str) -> str:
    """A spreadsheet holds a merged cell's text in its first column only."""
    return cell or earlier


def _name(upper: str, lower: str, expected: set[str]) -> str:
    known = [name for name in (lower, upper) if key(name) in expected]
    joined = f"{upper} {lower}".strip()
    return known[0] if known and key(joined) not in expected else joined


def _repeats(names: list[str]) -> bool:
    keys = [key(name) for name in names if name]
    return len(set(keys)) < len(keys)
