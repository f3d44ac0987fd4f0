"""Guards on who is who: one file that holds several people, and one person under several names."""

import re
from itertools import compress
from typing import NamedTuple

import numpy as np
import pandas as pd

from neurodx.data.cohort import Cohort
from neurodx.data.files.header import INDEX
from neurodx.data.files.names import as_labels, as_text, key
from neurodx.data.files.numbers import counts_rows, is_number, plain_numbers
from neurodx.data.files.tables import Table
from neurodx.data.meanings import Meaning, meaning_of
from neurodx.data.people.paths import setting_of
from neurodx.data.people.settings import People
from neurodx.errors import UserError
from neurodx.text.wording import listed, suggest

_PERSON = re.compile(r"(subj(ect)?|patient|participant|person|register)(id|name|code|no)?|pid|name")
_PERSON_OR_ROW = re.compile(r"id|code|unnamedindex\d+")

# Where a name may part into a person and a take. The plainest of equal ones is offered.
_CUTS = (
    "^(?P<subject>.+)[-_ ](?P<recording>[^-_ ]+)$",
    "^(?P<subject>[^-_ ]+)[-_ ](?P<recording>.+)$",
    *(
        f"^(?P<subject>(?:[^0-9]*[0-9]+){{1,{numbers}}}|.+)[-_ .]?(?P<recording>.*)"
        for numbers in (1, 2, 3, 4)
    ),
    "^(?P<subject>[^0-9]+)(?P<recording>[0-9]+)$",
    # A beginning must say that it is a take, for site1_P01 and site2_P01 are two people.
    "(?i)^(?P<recording>(?:visit|ses|session|run|trial|take|day|week|pre|post)[-_ ]?[0-9]*)"
    "[-_ ](?P<subject>.+)$",
)
_PLACE = re.compile(r"(?i)(site|cent(er|re)|clinic|hospital|fam(ily)?)[-_ ]?[0-9]+$")
_NUMBERED_PERSON = re.compile(r"(?i)^(p|pt|sub|subj|subject|patient|participant)[-_ ]?[0-9]+$")
_DATE = re.compile(r"(19|20)[0-9]{2}-?[01][0-9]-?[0-3][0-9]")

FEWEST_PEOPLE, MANY_PEOPLE = 4, 12
GENERATION = 25  # years
UNALIKE = 0.4  # of the variance among all, within a stem


def refuse_several_people(
    table: pd.DataFrame, place: object, subject: str, only_in_blocks: bool = False
) -> None:
    """A file without a subject column is one person's, unless a column's name tells of more.

    This holds for each file of a folder.
    """
    for name in table.columns:
        may_count = _PERSON_OR_ROW.fullmatch(key(name))
        if not (may_count or _PERSON.fullmatch(key(name))):
            continue
        if only_in_blocks and table[name].is_unique:
            continue
        if table[name].nunique() > 1 and not (may_count and counts_rows(table[name])):
            raise UserError(
                f"{place}: no column '{subject}', but {_shown(name)} seems to name several people. "
                f"Head it '{subject}', or remove it if the file is one person's."
            )


def refuse_changing_covariates(table: Table, place: object, people: People) -> None:
    """One person has one sex, a diagnosis that changes once at most, and about one age."""
    for name, cells in table.cells.items():
        if (meaning := meaning_of(name)) is Meaning.SEX:
            several = len(set(as_labels(cells).categories) - {""}) > 1
        elif people.label and key(name) == key(people.label) and people.label_changes == "refuse":
            labels = pd.Series(as_labels(cells))
            several = len(np.flatnonzero(np.diff(labels[labels != ""].cat.codes))) > 1
        elif meaning is Meaning.AGE and (ages := plain_numbers(cells)) is not None:
            several = np.fmax.reduce(ages) - np.fmin.reduce(ages) > GENERATION
        else:
            continue
        if several:
            cause = f", and '{name}' differs between its rows, as it does between people"
            raise UserError(no_subjects(table, place, people, cause))


def no_subjects(table: Table, place: object, people: People, cause: str = "") -> str:
    """With what was passed over, for the header may have been misread."""
    return " ".join(
        [
            f"{place}: no column '{people.subject}'{cause}.",
            suggest(people.subject, table.cells),
            "Set data.subject to the column that names the people; if there is none, and each row "
            f"is another person, {people.if_rows_are_people}.",
            *(note for note in table.notes if note.startswith("Passed over")),
        ]
    )


def _shown(name: str) -> str:
    number = name.removeprefix(INDEX)
    return f"'{name}'" if number == name else f"column{number}, which has no name,"


def refuse_unnamed_people(unused: pd.DataFrame, place: object, subject: str) -> None:
    """By a column's values, under any name. This holds for a lone file, which may be a batch."""
    for name, cells in unused.dropna(axis=1, how="all").items():
        if _may_name_people(name, cells.dropna()):
            raise UserError(
                f"{place}: no column '{subject}', and {_shown(name)} may name several people. If "
                f"so, head it '{subject}'; if the file is one person's, add a column '{subject}'."
            )


def _may_name_people(name: str, cells: pd.Series) -> bool:
    """Each value stands in one block of rows, and is long, a code or a serial number."""
    count, blocks = cells.nunique(), cells.ne(cells.shift()).sum()
    if count < 2 or count != blocks:
        return False
    text = as_text(cells).str.strip()
    if count <= len(cells) / 3 or text.str.fullmatch(r"[A-Za-z]+[-_ ]?\d+").all():
        return True
    return counts_rows(text.drop_duplicates()) and not _counts_steps(name)


def _counts_steps(name: str) -> bool:
    """`stride` may be a measurement, but with the values 1, 2, 3 it is the stride's number."""
    return not {Meaning.COUNTER, Meaning.CLOCK, Meaning.TIME}.isdisjoint(
        map(meaning_of, [name, f"{name} number"])
    )


class _Takes(NamedTuple):
    pattern: str
    stems: np.ndarray  # one for each subject
    misfits: int  # names that the pattern does not fit


def about_takes(cohort: Cohort) -> list[str]:
    """The question on names that are takes of the same people: many stems, and a few endings.

    Those of one stem must be alike in all that is known of them: their label, age and sex.
    Groups that are the stems keep the takes together.
    """
    names = cohort.subjects
    if all(map(is_number, names)):
        return []  # 1.1 and 1.10 are two people
    found = [takes for pattern in _CUTS if (takes := _takes(pattern, cohort))]
    if not found:
        return []
    pattern, stems, _ = min(found, key=lambda takes: (len(set(takes.stems)), takes.misfits))
    numbers = pd.factorize(stems)[0]
    if cohort.groups is not None and np.array_equal(pd.factorize(cohort.groups)[0], numbers):
        return []
    if cohort.counts.max() == 1:  # a row is too little for a recording of its own
        pattern = pattern.replace("?P<recording>", "")
    example = names[numbers == np.bincount(numbers).argmax()]
    return [
        f"The {len(names):,} subjects look like several takes of {numbers.max() + 1:,} people "
        f"({listed(example, 3)}), who would be both trained and tested on. Join them with "
        f"{setting_of(pattern)}, or add data.distinct=true if each name is another person."
    ]


def _takes(pattern: str, cohort: Cohort) -> _Takes | None:
    cuts = list(map(re.compile(pattern).search, cohort.subjects))
    parts = zip(cuts, cohort.subjects, strict=True)
    stems = np.array([cut["subject"] if cut else name for cut, name in parts], dtype=object)
    numbers, distinct = pd.factorize(stems)
    shared = np.bincount(numbers)[numbers] > 1
    if not shared.any() or len(distinct) < FEWEST_PEOPLE:
        return None
    joined = list(set(stems[shared]))
    endings = {_DATE.sub("date", cut["recording"]) if cut else "" for cut in compress(cuts, shared)}
    if 2 * len(endings) > shared.sum() or not _name_people(joined, len(endings), shared.mean()):
        return None
    if _are_classes(numbers, shared, cohort.labels):
        return None
    personal = (Meaning.AGE, Meaning.SEX)
    known = [each for name, each in cohort.covariates.items() if meaning_of(name) in personal]
    if all(_are_alike(pd.Series(each), numbers) for each in (cohort.labels, *known)):
        return _Takes(pattern, stems, cuts.count(None))
    return None


def _name_people(stems: list[str], endings: int, share: float) -> bool:
    """A person's stem ends in their number, or in a word of their own. site3_pd does not.

    And a study has more people than takes of each, unless it calls them people.
    """
    if all(map(_NUMBERED_PERSON.search, stems)):
        return True
    if len(stems) < min(endings, MANY_PEOPLE) or any(map(_PLACE.search, stems)):
        return False
    if all(stem[-1].isdigit() for stem in stems):
        return True
    last_words = {re.split(r"[-_ 0-9]", stem)[-1].casefold() for stem in stems}
    return share >= 0.5 and len(last_words) >= 0.75 * len(stems)


def _are_classes(stems: np.ndarray, shared: np.ndarray, labels: np.ndarray) -> bool:
    """Each stem is the only one of its class, as SCA2 and SCA3 are."""
    return bool(pd.Series(stems).groupby(labels).transform("nunique")[shared].max() == 1)


def _are_alike(values: pd.Series, stems: np.ndarray) -> bool:
    """Far more within a stem than among strangers. A few diagnoses may change between visits."""
    table = (values if values.dtype.kind == "f" else pd.get_dummies(values)).astype(float)
    table = pd.DataFrame(table).reset_index(drop=True)
    return not table.groupby(stems).var().mean().sum() > UNALIKE * table.var().sum()
