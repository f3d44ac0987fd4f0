"""The settings of a user's own table, beside those that say whose each row is."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar

from neurodx.data.files.folders import Headers, headers_in
from neurodx.data.people.settings import People
from neurodx.errors import UserError, require_flag


@dataclass(frozen=True)
class TableSettings(People):
    """They are explained in conf/data/table.yaml."""

    if_rows_are_people: ClassVar[str] = "add data.one_row_each=true"

    features: Sequence[str] = ()
    keep: Sequence[str] = ()
    ignore: Sequence[str] = ()
    rows: str = "auto"
    one_row_each: bool = False
    mend_codes: bool = True
    at_limit: bool = False
    columns: Headers = ()
    skip: Sequence[str] = ()
    time: str | None = None
    rate: float | None = None
    units: Mapping[str, str] | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        self._as_lists("features", "keep", "ignore", "skip")
        object.__setattr__(self, "columns", headers_in(self.columns))
        if self.time is not None:
            object.__setattr__(self, "time", str(self.time))
        for flag in ("one_row_each", "mend_codes", "at_limit"):
            require_flag(f"data.{flag}", getattr(self, flag))
        if self.rows not in ("auto", "waveform", "step"):
            raise UserError(f"data.rows is '{self.rows}'. Set it to auto, waveform or step.")
        rate, units = self.rate, self.units
        if rate is not None and not (isinstance(rate, int | float) and 0 < rate <= 10**5):
            raise UserError(f"data.rate={rate}: give samples a second, up to 100,000.")
        if units is not None and not (
            isinstance(units, Mapping) and all(isinstance(unit, str) for unit in units.values())
        ):
            raise UserError("data.units gives each column's unit, as in {time: ms, force: N}.")
