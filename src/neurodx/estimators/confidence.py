"""How far one answer can be trusted, and why."""

from dataclasses import dataclass

LOW, UNTESTED, MODERATE, HIGH = LEVELS = ("low", "untested", "moderate", "high")


@dataclass(frozen=True)
class Confidence:
    level: str
    because: str  # a clause
