"""What a classifier needs in order to explain itself, and what it gives back.

Any segment model or decision rule may offer these two methods:

    explain(X, words) -> list[Reason]    one reason per row of X
    rules(words) -> pandas.DataFrame     the whole model as a table of text and counts
"""

from dataclasses import dataclass

from neurodx.text.wording import figure

UNDECIDED = "undecided"


@dataclass(frozen=True)
class Words:
    """The real names behind a classifier's column and class numbers."""

    features: tuple[str, ...]
    units: tuple[str, ...]  # one per feature; "" where it has none
    classes: tuple[str, ...]  # in the order of the classifier's `classes_`
    record: str = "record"  # what one row is: "stride", "subject", ...

    def amount(self, column: int, value: float) -> str:
        """A value of a feature with its unit, such as '1.09 s'."""
        return f"{figure(value)} {self.units[column]}".strip()


@dataclass(frozen=True)
class Condition:
    """A column that a reason rests on, and the threshold it was held against, if any."""

    column: int
    threshold: float | None = None


@dataclass(frozen=True)
class Reason:
    """Why one row got its answer, in whole plain sentences."""

    sentences: tuple[str, ...]
    conditions: tuple[Condition, ...] = ()
