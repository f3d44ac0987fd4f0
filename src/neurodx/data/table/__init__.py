"""Tables as people really save them: file ─▶ cells ─▶ header ─▶ numbers and names ─▶ `Cohort`."""

from neurodx.data.table.files import read_table, table_files
from neurodx.data.table.reader import TableReader

__all__ = ["TableReader", "read_table", "table_files"]
