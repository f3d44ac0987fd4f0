"""A user's own table: which of its columns are measurements, and the `Cohort` that they make."""

from neurodx.data.table.reader import TableReader

__all__ = ["TableReader"]
