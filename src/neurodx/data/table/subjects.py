"""Whose each row is, and what is known of each subject."""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd

from neurodx.data.table.names import as_labels, as_names, key
from neurodx.data.table.numbers import GAPS, number_columns, place_of
from neurodx.errors import UserError

_PERSON = re.compile(r"(subj(ect)?|patient|participant|person|register)(id|name|code|no)?|pid|name")
_PERSON_OR_ROW = ("id", "code", "unnamedcolumn1")


def owners_of(cells: pd.Series) -> pd.Categorical:
    owners = as_names(cells)
    if "" in owners.categories:
        place = place_of(cells, np.argmax(owners == ""))
        raise UserError(f"{place}: the subject is empty. Give every row its subject.")
    return owners


def refuse_several_people(table: pd.DataFrame, place: object, subject: str) -> None:
    """Without its subject column a file is one person's, unless another column tells of more."""
    for name in table.columns:
        if not _PERSON.fullmatch(key(name)) and key(name) not in _PERSON_OR_ROW:
            continue
        count = table[name].nunique()
        if count > 1 and (count < len(table) or key(name) not in _PERSON_OR_ROW):
            raise UserError(
                f"{place}: no column '{subject}', but '{name}' seems to name several people. "
                f"Rename it to '{subject}', or remove it if the file is one person's."
            )


def refuse_blocks(unused: pd.DataFrame, place: object, subject: str) -> None:
    """Under any name, a column that cuts a lone file into blocks may be naming people."""
    for name, cells in unused.dropna(axis=1, how="all").items():
        named = cells.dropna()
        if 1 < named.nunique() == named.ne(named.shift()).sum() <= len(named) / 3:
            raise UserError(
                f"{place}: no column '{subject}', and '{name}' may name several people. If so, "
                f"rename it to '{subject}'; if the file is one person's, add a column '{subject}'."
            )


def labels_of(cells: pd.Series, owners: pd.Categorical) -> dict[str, str]:
    """The label of each subject that has one. It need not be repeated on every row."""
    labels = as_labels(cells)
    pairs = owners.codes.astype(np.int64) * len(labels.categories) + labels.codes
    firsts = np.flatnonzero(~pd.Series(pairs).duplicated().to_numpy() & (labels != ""))
    found: dict[str, str] = {}
    for at, subject, label in zip(firsts, owners[firsts], labels[firsts], strict=True):
        if found.setdefault(subject, label) != label:
            raise UserError(
                f"{place_of(cells, at)}: subject '{subject}' has two labels, '{found[subject]}' "
                f"and '{label}'. Give each subject one label, and each person their own name."
            )
    return found


def matched(subjects: Iterable[str], known: Iterable[str]) -> dict[str, str]:
    """Each subject's name in a second table: the same, or else the only one in another case."""
    known = set(known)
    folded: dict[str, list[str]] = {}
    for name in known:
        folded.setdefault(name.casefold(), []).append(name)
    options = {s: [s] if s in known else folded.get(s.casefold(), []) for s in subjects}
    return {subject: names[0] for subject, names in options.items() if len(names) == 1}


def require_labels(
    table: pd.DataFrame, owners: pd.Categorical, labels: dict[str, str], remedy: str
) -> None:
    """For training, each subject is one person with one usable label."""
    seen: dict[tuple[str, str], str] = {}
    for subject in owners.categories:
        label = labels.get(subject, "")
        twin = seen.setdefault((subject.casefold(), label), subject)
        if not label:
            cause = f"has no label. {remedy}"
        elif label.casefold() == "undecided":
            cause = f"has the label '{label}', which is the answer for unclear cases. Rename it."
        elif twin != subject:
            cause = f"differs from '{twin}' only in case. Spell them alike, or rename one."
        else:
            continue
        place = place_of(table, np.argmax(owners == subject))
        raise UserError(f"{place}: subject '{subject}' {cause}")


def covariate_of(cells: pd.Series, owners: pd.Categorical, decimal: str | None) -> pd.Series:
    """Each subject's first value: a number where the column holds nothing else."""
    try:
        values = pd.Series(number_columns(cells.to_frame(), decimal, strict=True)[cells.name])
    except UserError:
        text = pd.Series(as_labels(cells)).astype("str")
        values = text.mask(text.isin(GAPS))
    return values.groupby(np.asarray(owners)).first()
