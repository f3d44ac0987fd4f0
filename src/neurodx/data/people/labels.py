"""A second table, with a row per subject, that holds the labels."""

from collections.abc import Iterable
from pathlib import Path

from neurodx.data.files import bids
from neurodx.data.files.cells import headed_cells
from neurodx.data.files.folders import located
from neurodx.data.files.formats import stem_of
from neurodx.data.files.names import find, key
from neurodx.data.files.source import ANY_FILES, Files
from neurodx.data.people.subjects import labels_of, owners_of
from neurodx.data.reader import existing
from neurodx.errors import UserError
from neurodx.text.wording import listed


def data_and_labels(
    folder: Path, setting: str | None, chosen: Files = ANY_FILES
) -> tuple[list[Path], Path | None]:
    """A folder's files of data, and its own table of labels."""
    files, named = chosen.in_folder(folder), (setting and Path(setting).name, bids.PARTICIPANTS)
    labels = [path for path in files if key(stem_of(path)) == "labels" or path.name in named]
    if not (data := [path for path in files if path not in labels]):
        raise UserError(f"{folder}: holds only a table of labels. Add a file per subject.")
    return data, next(iter(labels), None)


def labels_path(setting: str, source: object) -> Path:
    """As given; or, if it is not there, in the folder of data or beside it."""
    near = [source, source.absolute().parent] if isinstance(source, Path) else []
    places = [Path(setting).expanduser(), *(folder / setting for folder in near)]
    return next((path for path in places if path.exists()), None) or existing(setting)


class LabelsTable:
    def __init__(
        self,
        path: Path,
        subject: str = "subject",
        label: str = "label",
        changes: str = "",
        labelled: bool = True,
        worded: Iterable[str] = (),
    ) -> None:
        """Unless it must be `labelled`, it may hold covariates and groups alone."""
        self.path = path
        self.remedy = f"Add it to {path}, spelled alike."
        self.cells = located({str(path): headed_cells(path, (subject, label), [label, *worded])})
        people, stated = find(subject, self.cells), find(label, self.cells)
        people = people or find(bids.SUBJECT, self.cells)
        if not people or (labelled and not stated):
            raise UserError(
                f"{path}: a table of labels needs the columns '{subject}' and '{label}', "
                f"and this has {listed(self.cells)}. Rename them, "
                "or set data.subject and data.label."
            )
        self.people = owners_of(self.cells[people])
        self.given = labels_of(self.cells[stated], self.people, changes) if stated else None

    def names(self, subjects: Iterable[str]) -> dict[str, str]:
        """Each subject's name here: the same, or else the only one in another case."""
        folded: dict[str, list[str]] = {}
        for name in self.people.categories:
            folded.setdefault(name.casefold(), []).append(name)
        known = set(self.people.categories)
        options = {s: [s] if s in known else folded.get(s.casefold(), []) for s in subjects}
        return {subject: names[0] for subject, names in options.items() if len(names) == 1}

    def labels(self, subjects: Iterable[str], own: dict[str, str]) -> dict[str, str]:
        """The labels of those that are listed, which must agree with the data's `own`."""
        if self.given is None:
            return own
        names = self.names(subjects).items()
        labels = {subject: self.given[name] for subject, name in names if name in self.given}
        for subject, label in labels.items():
            if own.get(subject, label).casefold() != label.casefold():
                raise UserError(
                    f"{self.path}: subject '{subject}' has two labels, '{label}' here and "
                    f"'{own[subject]}' in the data. Correct one."
                )
        return labels
