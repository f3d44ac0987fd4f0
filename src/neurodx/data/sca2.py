"""The SCA2 cohort: a register of saccades per person."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from neurodx.data.cohort import Cohort
from neurodx.data.reader import Reader
from neurodx.data.registers import read_registers
from neurodx.data.simulated.eyes import simulate_registers

ARTICLE = 11926812


@dataclass(frozen=True)
class Sca2Reader(Reader):
    """Saccades of controls, presymptomatic carriers and people sick with SCA2."""

    seed: int = 0
    subjects: int = 85
    address: str = "https://api.figshare.com/v2"
    cache: str | None = None

    def read(self, source: Path | pd.DataFrame, features: tuple[str, ...] | None = None) -> Cohort:
        return read_registers(source, features)

    def simulate(self) -> Cohort:
        return simulate_registers(self.subjects, self.seed)

    def fetch(self) -> Path:
        from neurodx.data.downloads.figshare import fetch_article

        return fetch_article(ARTICLE, self.address, self.cache)
