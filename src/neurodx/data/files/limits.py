"""How large a table may be. It is held in memory whole."""

from pathlib import Path

from neurodx.errors import UserError

MOST_BYTES = 10**9
MOST_CELLS = 10**8


def refuse_oversize(size: int, path: Path) -> None:
    if size > MOST_BYTES:
        raise UserError(
            f"{path}: {size / 1e9:.1f} GB of data, and the limit is {MOST_BYTES / 1e9:g} GB. "
            "Keep fewer rows or columns."
        )


def refuse_cells(count: int, path: Path) -> None:
    if count > MOST_CELLS:
        raise UserError(
            f"{path}: {count:,} cells, and the limit is {MOST_CELLS:,}. Keep fewer rows or columns."
        )
