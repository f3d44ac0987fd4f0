"""The settings that say whose each row is. Every shipped reader has them."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any, ClassVar

from neurodx.data.files.dates import require_date_order
from neurodx.data.files.names import find, names_in
from neurodx.data.files.numbers import require_decimal
from neurodx.data.people.criteria import Classes, Condition, conditions_in
from neurodx.data.people.naming import Naming
from neurodx.errors import UserError, require_flag
from neurodx.text.wording import listed

# What a column, or a group of `data.pattern`, can tell.
PARTS = ("subject", "label", "recording", "group", "target", "when", "modality")


class Purpose(Enum):
    TRAINING = auto()  # all that the settings name must be there
    VALIDATION = auto()  # another study's files, which may lack the pattern and any column
    PREDICTION = auto()  # new people, whose classes are not known


@dataclass(frozen=True)
class People:
    """The settings are explained in conf/data/table.yaml."""

    rows_between_recordings: ClassVar[bool] = False  # the recording's column may have gaps
    if_rows_are_people: ClassVar[str] = "add a column that names them"

    subject: str = "subject"
    label: str | None = "label"
    labels: str | None = None
    recording: str | None = None
    group: str | None = None
    target: str | None = None
    when: str | None = None
    modality: str | None = None
    pattern: str | None = None
    naming: str | None = None
    classes: Mapping[str, Any] | Sequence[Any] | None = None
    distinct: bool = False
    label_changes: str = "refuse"
    covariates: Sequence[str] = ()
    missing: Sequence[str] = ()
    decimal: str | None = None
    date_order: str | None = None
    where: Mapping[str, Any] | None = None
    describe: Sequence[str] = ()
    person: str | None = None  # for new files only: all of them are this one person's

    def __post_init__(self) -> None:
        for part in PARTS:
            if (column := getattr(self, part)) is not None:
                object.__setattr__(self, part, str(column))
        self._as_lists("covariates", "missing", "describe")
        _require_pattern(self.pattern)
        Naming(self.naming)  # which checks it
        require_flag("data.distinct", self.distinct)
        require_decimal(self.decimal)
        require_date_order(self.date_order)
        if self.label_changes not in ("refuse", "first", "last"):
            raise UserError(f"data.label_changes={self.label_changes}: give refuse, first or last.")
        where = {condition.column: condition.setting for condition in self.conditions}
        object.__setattr__(self, "where", where or None)
        object.__setattr__(self, "classes", self.chosen_classes.setting)

    @property
    def doubts_codes(self) -> bool:
        """Whether the naming is that of a published set, which these files need not be from."""
        return False

    @property
    def conditions(self) -> list[Condition]:
        return conditions_in(self.where)

    @property
    def chosen_classes(self) -> Classes:
        return Classes.of(self.classes)

    @property
    def where_columns(self) -> list[str]:
        return list(self.where or ())

    @property
    def known_columns(self) -> list[str]:
        """What is known of a person: the covariates, and what is only described."""
        others = (name for name in self.describe if not find(name, self.covariate_columns))
        return [*self.covariate_columns, *others]

    @property
    def covariate_columns(self) -> Sequence[str]:
        """Those that are taken where they are found."""
        return self.covariates

    @property
    def recording_column(self) -> str:
        """Without the setting, a name for the trials that a format itself tells apart."""
        return self.recording or "recording within the file"

    @property
    def people_columns(self) -> list[str]:
        """Those that the settings give a role, so that they are no measurements."""
        named = (getattr(self, part) for part in PARTS)
        return [*filter(None, named), *self.known_columns]

    @property
    def parting_columns(self) -> list[str]:
        """Those that tell one recording from the next, the subject's first."""
        named = (self.subject, self.recording, self.modality, self.when, self.target)
        return list(filter(None, named))

    @property
    def optional_columns(self) -> list[str]:
        """Those that new people may bring beside their names and measurements."""
        return [*self.parting_columns[1:], *self.where_columns]

    @property
    def worded_columns(self) -> list[str]:
        """Those that hold names and no amounts. A file may spell out their codes in words."""
        named = filter(None, [self.subject, self.recording, self.label, self.group, self.modality])
        return [*named, *self.known_columns, *self.where_columns]

    def in_pattern(self, part: str) -> bool:
        return part in re.compile(self.pattern or "").groupindex

    def published(self, label: str) -> str:
        """A published set has several words for a class."""
        return Naming(self.naming).class_named(label) or label

    def class_of(self, label: str) -> str:
        """The class that a label stands for."""
        own = self.published(label)
        if not self.classes:
            return own
        names = self.chosen_classes.names.items()
        renamed = {self.published(old).casefold(): new for old, new in names}
        return renamed.get(own.casefold()) or own

    def keeps(self, name: str) -> bool:
        """Whether a list in `data.classes` has this class."""
        return name.casefold() in {
            self.class_of(old).casefold() for old in self.chosen_classes.names
        }

    def _as_lists(self, *settings: str) -> None:
        for setting in settings:
            object.__setattr__(self, setting, names_in(getattr(self, setting)))


def _require_pattern(pattern: str | None) -> None:
    if pattern is None:
        return
    try:
        groups = set(re.compile(pattern).groupindex)
    except (re.error, TypeError) as error:
        raise UserError(f"data.pattern is no regular expression ({error}). Correct it.") from error
    if not groups or not groups <= set(PARTS):
        raise UserError(
            f"data.pattern has the groups: {listed(sorted(groups)) or 'none'}. "
            f"Use any of {listed(PARTS, 7)}, as in (?P<subject>.+)_(?P<recording>[0-9]+)."
        )
