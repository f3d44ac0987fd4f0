"""Tables as people really save them: file ─▶ cells ─▶ header ─▶ numbers and names ─▶ `Cohort`."""

from neurodx.data.table.reader import TableReader

__all__ = ["TableReader"]
