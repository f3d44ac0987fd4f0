"""The SCA2 files. Their layout is not published, so the ordinary ones are all read."""

from neurodx.data.registers.reader import read_registers

__all__ = ["read_registers"]
