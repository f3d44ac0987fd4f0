"""The SCA2 files. Their layout is not published, so the ordinary ones are all read."""

from neurodx.data.registers.naming import label_of
from neurodx.data.registers.reader import read_registers

__all__ = ["label_of", "read_registers"]
