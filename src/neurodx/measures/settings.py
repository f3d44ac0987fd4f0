"""What the analyses are told. `neurodx.measure` explains each setting."""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Real

from neurodx.errors import UserError, require_share

MOST_YEARS = 100


@dataclass(frozen=True)
class Settings:
    control: str | None
    adjust_for: Sequence[str] | None
    retest_days: float
    trial_years: float
    slowing: float
    power: float
    plot: Sequence[str]

    def __post_init__(self) -> None:
        for key in ("adjust_for", "plot"):
            if (names := getattr(self, key)) is not None:
                names = [names] if isinstance(names, str | Real) else names
                object.__setattr__(self, key, [str(name) for name in names])
        require_share("power", self.power)
        if self.power < 0.5:
            raise UserError(f"power={self.power}: give 0.5 or more, such as 0.8.")
        self._require("retest_days", 365 * MOST_YEARS, "a number of days above 0, such as 31")
        self._require("trial_years", MOST_YEARS, "a number of years above 0, such as 1.5")
        self._require("slowing", 1, "a share above 0 and up to 1, such as 0.3")

    def _require(self, key: str, most: float, wanted: str) -> None:
        value = getattr(self, key)
        if isinstance(value, bool) or not isinstance(value, Real) or not 0 < float(value) <= most:
            raise UserError(f"{key}={value}: give {wanted}.")
        object.__setattr__(self, key, float(value))
