"""Why a merge gives no answer, each in one line."""

import math
import time
from typing import Self


class MergeError(ValueError):
    """The profile, the constraint or a setting cannot be used."""


class Unsatisfiable(MergeError):
    def __init__(
        self, message: str = "The constraint is unsatisfiable: no model meets it."
    ) -> None:
        super().__init__(message)


class InconsistentBase(MergeError):
    """A base without a model, to which no distance can be measured."""

    @classmethod
    def at(cls, position: int) -> Self:
        return cls(
            f"Base {position + 1} is inconsistent, so no model has a distance to it. "
            'Mend it, or merge with operator="ps", which takes such bases.'
        )


class TooManyModels(MergeError):
    """More best models than were allowed in a list. The score and the iterator still hold."""


class OutOfTime(MergeError, TimeoutError):
    """The time limit ran out before the answer was proven."""


class Clock:
    def __init__(self, limit: float | None) -> None:
        self.limit = limit
        self.end = math.inf if limit is None else time.monotonic() + limit

    def seconds_left(self) -> float:
        """Raises when there are none."""
        if (left := self.end - time.monotonic()) <= 0:
            raise self.error()
        return left

    def error(self) -> OutOfTime:
        return OutOfTime(f"The time limit of {self.limit:g} s ran out. Raise time_limit.")
