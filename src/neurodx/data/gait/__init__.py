"""Stride series in the format of PhysioNet's Gait in Neurodegenerative Disease Database."""

from neurodx.data.gait.reader import GaitReader

__all__ = ["GaitReader"]
