"""What every kind of cohort offers. A reader's fields are the settings of its `conf/data` file."""

from abc import ABC, abstractmethod
from dataclasses import MISSING, asdict, dataclass, fields, replace
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, Self

import pandas as pd

from neurodx.data import prepared
from neurodx.data.cohort import Cohort
from neurodx.errors import UserError

# They say where the data is, or whose, and not what.
PLACES = ("source", "labels", "skip", "always_skip", "cache", "address", "person")


class Layout(NamedTuple):
    """The plainest file of one new person, for whoever must make it."""

    row: str  # what each row holds, as "stride"
    columns: dict[str, str]  # each with its unit, or the values that it takes
    also: str = ""  # other files that are read, as a phrase


@dataclass(frozen=True)
class Reader(ABC):
    """A reader is saved with the model, so that new people are read and cleaned the same way.

    Cleaning therefore looks at one subject at a time and learns nothing from the cohort.
    """

    class_names: ClassVar[dict[str, str]] = {}  # in full, where this kind of data fixes them

    @abstractmethod
    def read(self, source: Path | pd.DataFrame) -> Cohort:
        """Read and clean a file, a folder or a table in memory. A classifier needs labels."""

    def read_new(self, source: Path | pd.DataFrame, features: tuple[str, ...]) -> Cohort:
        """People to diagnose: labels are optional, and they have these features, in this order."""
        return self.read(source).with_features(features)

    def read_labelled(self, source: Path | pd.DataFrame, features: tuple[str, ...]) -> Cohort:
        """Another cohort to score a model on: labelled as for training, with these features."""
        return self.read(source).with_features(features)

    def simulate(self) -> Cohort:
        """The embedded cohort, generated from a seed."""
        raise UserError("This kind of data has no simulated cohort. Set data.source to a path.")

    def fetch(self) -> Path:
        """Download and verify the published set, and return where it lies."""
        raise UserError("This kind of data has no published set. Set data.source to a path.")

    def input_columns(self, training: Cohort) -> dict[str, bool]:
        """The columns of a table of new people, but the subject's, and whether each is needed."""
        return dict.fromkeys(training.features, True)

    def layout(self, features: tuple[str, ...]) -> Layout | None:
        """None where the files are no tables."""
        return None

    def steps(self, cohort: Cohort) -> list[str]:
        """What reading did to this cohort's signals, as sentences of a paper's methods."""
        return []

    @property
    def settings(self) -> dict[str, Any]:
        """Those that decide how data is read, wherever it is."""
        return {key: value for key, value in asdict(self).items() if key not in PLACES}

    def _defaults(self) -> dict[str, Any]:
        return {
            each.name: each.default
            for each in fields(self)
            if each.default is not MISSING and each.name not in PLACES
        }

    def load(self, source: str) -> Cohort:
        """The training cohort that `data.source` names, and never another."""
        cohort = self._named(source)
        return replace(cohort, reader=self.settled(cohort))

    def settled(self, cohort: Cohort) -> Self:
        """The reader for new people, with any setting that was left for the files to decide."""
        return self

    def chosen_from(self, simulated: Cohort) -> Cohort:
        """Those whom the settings keep."""
        return simulated

    def conformed(self, cohort: Cohort) -> Cohort:
        """A cohort that was read apart from the model, as this reader would have given it."""
        return cohort

    def _named(self, source: str) -> Cohort:
        if source == "simulated":
            return self.chosen_from(self.simulate())
        if source.endswith(prepared.SUFFIX):
            return prepared.read(existing(source), self.settings, self._defaults())
        return self.read(self.fetch() if source == "published" else existing(source))


def existing(name: str | Path) -> Path:
    path = Path(name).expanduser()
    if not str(name) or not path.exists():
        raise UserError(f"{name}: no such file or folder. Check the path.")
    return path
