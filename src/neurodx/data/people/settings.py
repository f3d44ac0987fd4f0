"""The settings that say whose each row is. Every shipped reader has them."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import ClassVar

from neurodx.data.files.dates import require_date_order
from neurodx.data.files.names import names_in
from neurodx.data.files.numbers import require_decimal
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
    classes: Mapping[str, str] | None = None
    distinct: bool = False
    label_changes: str = "refuse"
    covariates: Sequence[str] = ()
    missing: Sequence[str] = ()
    decimal: str | None = None
    date_order: str | None = None

    def __post_init__(self) -> None:
        for part in PARTS:
            if (column := getattr(self, part)) is not None:
                object.__setattr__(self, part, str(column))
        self._as_lists("covariates", "missing")
        _require_pattern(self.pattern)
        Naming(self.naming)  # which checks it
        require_flag("data.distinct", self.distinct)
        require_decimal(self.decimal)
        require_date_order(self.date_order)
        if self.label_changes not in ("refuse", "first", "last"):
            raise UserError(f"data.label_changes={self.label_changes}: give refuse, first or last.")
        if not isinstance(self.classes, Mapping | None):
            raise UserError("data.classes renames labels, as in {Co: control, Pt: pd}.")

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
        return [*filter(None, named), *self.covariate_columns]

    @property
    def parting_columns(self) -> list[str]:
        """Those that tell one recording from the next, the subject's first."""
        named = (self.subject, self.recording, self.modality, self.when, self.target)
        return list(filter(None, named))

    @property
    def worded_columns(self) -> list[str]:
        """Those whose codes a file may spell out in words."""
        return [*filter(None, [self.label, self.group, self.modality]), *self.covariate_columns]

    def in_pattern(self, part: str) -> bool:
        return part in re.compile(self.pattern or "").groupindex

    def class_of(self, label: str) -> str:
        """The class that a label stands for."""
        renamed = {str(old).casefold(): str(new) for old, new in (self.classes or {}).items()}
        return renamed.get(label.casefold()) or Naming(self.naming).class_named(label) or label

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
