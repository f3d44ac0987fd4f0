"""Guards on who is who: one file that holds several people, and one person under several names."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping
from typing import NamedTuple

import pandas as pd

from neurodx.data.files.names import as_text, key
from neurodx.data.files.numbers import counts_rows, is_number
from neurodx.data.files.words import counts_steps
from neurodx.data.people.paths import setting_of
from neurodx.errors import UserError
from neurodx.text.wording import listed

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
_DATE = re.compile(r"(19|20)[0-9]{2}-?[01][0-9]-?[0-3][0-9]")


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
                f"{place}: no column '{subject}', but '{name}' seems to name several people. "
                f"Rename it to '{subject}', or remove it if the file is one person's."
            )


def refuse_unnamed_people(unused: pd.DataFrame, place: object, subject: str) -> None:
    """By a column's values, under any name. This holds for a lone file, which may be a batch."""
    for name, cells in unused.dropna(axis=1, how="all").items():
        if _may_name_people(name, cells.dropna()):
            raise UserError(
                f"{place}: no column '{subject}', and '{name}' may name several people. If so, "
                f"rename it to '{subject}'; if the file is one person's, add a column '{subject}'."
            )


def _may_name_people(name: str, cells: pd.Series) -> bool:
    """Each value stands in one block of rows, and is long, a code or a serial number."""
    count, blocks = cells.nunique(), cells.ne(cells.shift()).sum()
    if count < 2 or count != blocks:
        return False
    text = as_text(cells).str.strip()
    if count <= len(cells) / 3 or text.str.fullmatch(r"[A-Za-z]+[-_ ]?\d+").all():
        return True
    return counts_rows(text.drop_duplicates()) and not counts_steps(name)


class _Takes(NamedTuple):
    pattern: str
    stems: dict[str, list[str]]  # the names under each
    misfits: int  # names that the pattern does not fit


def refuse_takes(
    labels: Mapping[str, str], groups: Mapping[str, str], place: object, one_row_each: bool = False
) -> None:
    """Names that are takes of the same people: many stems, a few endings, one label a stem.

    `labels` has every subject. Groups that are the stems keep the takes together.
    """
    if all(map(is_number, labels)):
        return  # 1.1 and 1.10 are two people
    found = [takes for pattern in _CUTS if (takes := _takes(pattern, labels))]
    if not found:
        return
    pattern, stems, _ = min(found, key=lambda takes: (len(takes.stems), takes.misfits))
    if (
        groups
        and len(set(groups.values())) == len(stems)
        and all(len({groups.get(name) for name in names}) == 1 for names in stems.values())
    ):
        return
    if one_row_each:  # a row is too little for a recording of its own
        pattern = pattern.replace("?P<recording>", "")
    example = max(stems.values(), key=len)
    raise UserError(
        f"{place}: the {len(labels):,} subjects look like several takes of {len(stems):,} people "
        f"({listed(example, 3)}), who would be both trained and tested on. Join them with "
        f"{setting_of(pattern)}, or add data.distinct=true if each name is another person."
    )


def _takes(pattern: str, labels: Mapping[str, str]) -> _Takes | None:
    cuts = dict(zip(labels, map(re.compile(pattern).search, labels), strict=True))
    stem_of = {name: cut["subject"] if cut else name for name, cut in cuts.items()}
    if not 4 <= len(set(stem_of.values())) < len(labels):
        return None
    stems: dict[str, list[str]] = defaultdict(list)
    for name, stem in stem_of.items():
        stems[stem].append(name)
    joined = {stem: names for stem, names in stems.items() if len(names) > 1}
    names = [name for each in joined.values() for name in each]
    endings = {cut["recording"] if (cut := cuts[name]) else "" for name in names}
    kinds = len({_DATE.sub("date", ending) for ending in endings})
    many_stems = len(stems) >= 12 or len(stems) >= max(kinds, len(set(labels.values())) + 1)
    endings_repeat = 2 * kinds <= len(names)
    if many_stems and endings_repeat and _name_people(list(joined), len(names) / len(labels)):
        misfits = sum(cut is None for cut in cuts.values())
        return _Takes(pattern, stems, misfits) if _one_label_each(joined, labels) else None
    return None


def _name_people(stems: list[str], share: float) -> bool:
    """A person's stem ends in their number, or in a word of their own. site3_pd does not."""
    if any(map(_PLACE.search, stems)):
        return False
    if all(stem[-1].isdigit() for stem in stems):
        return True
    last_words = {re.split(r"[-_ 0-9]", stem)[-1].casefold() for stem in stems}
    return share >= 0.5 and len(last_words) >= 0.75 * len(stems)


def _one_label_each(stems: dict[str, list[str]], labels: Mapping[str, str]) -> bool:
    """Far more often than among strangers. A few diagnoses may change between visits."""
    shares = [count / len(labels) for count in Counter(labels.values()).values()]
    by_chance = sum(share ** len(names) for names in stems.values() for share in shares)
    alike = sum(len({labels[name] for name in names}) == 1 for names in stems.values())
    return alike >= by_chance + 0.6 * (len(stems) - by_chance)
