"""The SCA2 cohort: a register of saccades per person."""

from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from neurodx.data.cohort import Cohort
from neurodx.data.files.cells import IN_MEMORY
from neurodx.data.people.naming import require_pattern
from neurodx.data.people.takes import refuse_takes_in
from neurodx.data.reader import Reader
from neurodx.data.registers import read_registers
from neurodx.data.simulated.eyes import simulate_registers
from neurodx.data.windows import require_windows
from neurodx.errors import require_flag

ARTICLE = 11926812


@dataclass(frozen=True)
class Sca2Reader(Reader):
    """Saccades of controls, presymptomatic carriers and people sick with SCA2."""

    seed: int = 0
    subjects: int = 85
    address: str = "https://api.figshare.com/v2"
    cache: str | None = None
    pattern: str | None = None
    distinct: bool = False

    def __post_init__(self) -> None:
        require_pattern(self.pattern)
        require_flag("data.distinct", self.distinct)

    def read(self, source: Path | pd.DataFrame) -> Cohort:
        cohort = read_registers(source, training=True, pattern=self.pattern)
        if not self.distinct:
            refuse_takes_in(cohort, source if isinstance(source, Path) else IN_MEMORY)
        return replace(cohort, reader=self)

    def read_new(self, source: Path | pd.DataFrame, features: tuple[str, ...]) -> Cohort:
        require_windows(features)
        return read_registers(source, training=False, pattern=self.pattern)

    def simulate(self) -> Cohort:
        return replace(simulate_registers(self.subjects, self.seed), reader=self)

    def fetch(self) -> Path:
        from neurodx.data.downloads.figshare import fetch_article

        return fetch_article(ARTICLE, self.address, self.cache)
