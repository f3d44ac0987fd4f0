"""How far one answer can be trusted, and why."""

from collections.abc import Sequence
from dataclasses import dataclass

LOW, UNTESTED, MODERATE, HIGH = LEVELS = ("low", "untested", "moderate", "high")


@dataclass(frozen=True)
class Confidence:
    level: str
    because: str  # a clause

    def reason(self, sentences: Sequence[str], doubted: bool) -> str:
        """An answer's `reason`. A doubt about the input is part of it."""
        doubt = [f"Confidence is low, because {self.because}."] if doubted else []
        return " ".join([*sentences, *doubt])
