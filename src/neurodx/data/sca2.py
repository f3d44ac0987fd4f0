"""The SCA2 cohort: a register of saccades for each person."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from neurodx.data.cohort import Cohort
from neurodx.data.eyes.registers import REMEDY, Saccades, cells_of, saccades_in
from neurodx.data.eyes.simulated import TABLE_1, simulate_registers
from neurodx.data.eyes.windows import FEATURES, SAMPLES, require_windows
from neurodx.data.file_reader import Data, FileReader
from neurodx.data.files.cells import IN_MEMORY, frame_cells
from neurodx.data.files.folders import unpacked
from neurodx.data.files.formats import PLAIN_TABLES
from neurodx.data.files.tables import Table
from neurodx.data.people.manifest import manifest_of
from neurodx.data.people.naming import Naming
from neurodx.data.people.settings import Purpose
from neurodx.data.people.source import Source
from neurodx.data.reader import Layout, existing
from neurodx.errors import UserError
from neurodx.text.wording import listed

ARTICLE = 11926812
NAMING = (
    "(?P<control>c|control(s|es)?|healthy)"
    "|(?P<presymptomatic>p|pre[-_ ]?(symptomatic|sintom[aá]tico)s?)"
    "|(?P<sick>s|sick|enfermos?)"
)


@dataclass(frozen=True)
class Sca2Reader(FileReader):
    """Saccades of controls, presymptomatic carriers and people sick with SCA2."""

    naming: str | None = NAMING
    seed: int = 0
    subjects: int = 85
    address: str = "https://api.figshare.com/v2"
    cache: str | None = None

    def input_columns(self, training: Cohort) -> dict[str, bool]:
        return super().input_columns(training) | dict.fromkeys(training.features, True)

    def layout(self, features: tuple[str, ...]) -> Layout:
        return Layout("saccade", dict.fromkeys(FEATURES, "its samples, from −0.5 to 0.5"))

    def simulate(self) -> Cohort:
        return replace(simulate_registers(self.subjects, self.seed), reader=self)

    def fetch(self) -> Path:
        from neurodx.data.downloads import fetch_article

        return fetch_article(ARTICLE, self.address, self.cache)

    def _read(self, source: Data, purpose: Purpose, features: tuple[str, ...]) -> Cohort:
        if features:
            require_windows(features)
        if isinstance(source, pd.DataFrame):
            found = {Path(IN_MEMORY): saccades_in(frame_cells(source, IN_MEMORY), IN_MEMORY, self)}
            labels = self._labels_table(source, None, purpose)
            return self._cohort(Source(Path(IN_MEMORY), _tables(found), labels), found, [], purpose)
        with unpacked(existing(source)) as files:
            paths, own = self._data_and_labels(files)
            read = {path: self._saccades_of(path, alone=len(files) == 1) for path in paths}
            found = {path: saccades for path, saccades in read.items() if saccades}
            skipped = [path.name for path in paths if path not in found]
            if not found:
                held = listed(skipped) or "nothing"
                raise UserError(f"{source}: no table of saccades. It holds {held}. {REMEDY}")
            tables = self._as_given(_tables(found), files)
            labels = self._labels_table(source, own, purpose)
            return self._cohort(Source(source, tables, labels), found, skipped, purpose)

    def _saccades_of(self, path: Path, alone: bool) -> Saccades | None:
        """A file that cannot be read may be passed over, unless it may be someone's register."""
        if not alone and path.suffix.lower() not in (*PLAIN_TABLES, ".npy", ""):
            return None
        cells, naming = pd.DataFrame(), Naming(self.naming)
        try:
            cells = cells_of(path, self)
            return saccades_in(cells, str(path), self)
        except UserError:
            name = naming.subject_of(path, new=False)
            is_named = naming.class_in(name) or naming.class_named(path.parent.name)
            if alone or is_named or max(cells.shape) >= SAMPLES:
                raise
            return None

    def _cohort(
        self, source: Source, found: dict[Path, Saccades], skipped: list[str], purpose: Purpose
    ) -> Cohort:
        unread = list(dict.fromkeys(name for each in found.values() for name in each.unread))
        manifest = manifest_of(replace(source, other_columns=unread), self, purpose)
        values = manifest.cells[list(FEATURES)].to_numpy()
        cohort = manifest.cohort(values, FEATURES, waveform=True, segment="saccade", name="sca2")
        notes = [] if purpose is Purpose.PREDICTION else _beside_the_paper(cohort)
        notes += cohort.notes
        if skipped:
            notes.append(f"Not read, as they hold no saccades: {listed(skipped)}.")
        if gaps := np.isnan(cohort.values).sum():
            notes.append(f"Missing values: {gaps:,}.")
        return replace(cohort, notes=tuple(notes))


def _tables(found: dict[Path, Saccades]) -> dict[Path, Table]:
    return {path: Table(saccades.cells) for path, saccades in found.items()}


def _beside_the_paper(cohort: Cohort) -> list[str]:
    """What was read, beside the paper's description of the same set."""
    saccades, samples = cohort.values.shape
    low, high = np.fmin.reduce(cohort.values, None), np.fmax.reduce(cohort.values, None)
    lines = [
        f"Found {len(cohort)} registers and {saccades} saccades of {samples} samples in "
        f"[{low:.3g}, {high:.3g}]; the paper has 85, 5953 and 192 in [-0.5, 0.5]."
    ]
    form = "{:.1f} ± {:.1f} ({}–{})"
    for name, published in TABLE_1.items():
        if len(counts := cohort.counts[cohort.labels == name]):
            spread = counts.std(ddof=1) if len(counts) > 1 else 0
            here = form.format(counts.mean(), spread, counts.min(), counts.max())
            there = form.format(*published)
            lines.append(f"Saccades per {name} register: {here}; the paper's Table 1 has {there}.")
    return lines
