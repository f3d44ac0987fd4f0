"""Whose each row is, and what is known of each subject."""

import re

import numpy as np
import pandas as pd

from neurodx.data.files.names import GAPS, as_labels, as_names, as_text, key
from neurodx.data.files.numbers import counts_rows, number_columns, place_of
from neurodx.data.people.naming import one_each
from neurodx.errors import UserError

_PERSON = re.compile(r"(subj(ect)?|patient|participant|person|register)(id|name|code|no)?|pid|name")
_PERSON_OR_ROW = re.compile(r"id|code|unnamedindex\d+")


def owners_of(cells: pd.Series) -> pd.Categorical:
    owners = as_names(cells)
    if "" in owners.categories:
        place = place_of(cells, np.argmax(owners == ""))
        raise UserError(f"{place}: the subject is empty. Give every row its subject.")
    return owners


def refuse_several_people(table: pd.DataFrame, place: object, subject: str) -> None:
    """Without its subject column a file is one person's, unless another column tells of more."""
    for name in table.columns:
        may_count = _PERSON_OR_ROW.fullmatch(key(name))
        if not (may_count or _PERSON.fullmatch(key(name))):
            continue
        if table[name].nunique() > 1 and not (may_count and counts_rows(table[name])):
            raise UserError(
                f"{place}: no column '{subject}', but '{name}' seems to name several people. "
                f"Rename it to '{subject}', or remove it if the file is one person's."
            )


def refuse_blocks(unused: pd.DataFrame, place: object, subject: str) -> None:
    """Under any name, blocks in a lone file, or codes such as A01, may be naming people."""
    for name, cells in unused.dropna(axis=1, how="all").items():
        named = cells.dropna()
        if 1 < (count := named.nunique()) == named.ne(named.shift()).sum() and (
            count <= len(named) / 3 or as_text(named).str.fullmatch(r"[A-Za-z]+[-_ ]?\d+").all()
        ):
            raise UserError(
                f"{place}: no column '{subject}', and '{name}' may name several people. If so, "
                f"rename it to '{subject}'; if the file is one person's, add a column '{subject}'."
            )


def labels_of(cells: pd.Series, owners: pd.Categorical) -> dict[str, str]:
    """The label of each subject that has one. It need not be repeated on every row."""
    labels = as_labels(cells)
    pairs = owners.codes.astype(np.int64) * len(labels.categories) + labels.codes
    firsts = np.flatnonzero(~pd.Series(pairs).duplicated().to_numpy() & (labels != ""))
    places = (place_of(cells, at) for at in firsts)
    return one_each(zip(places, owners[firsts], labels[firsts], strict=True), "label")


def require_labels(
    table: pd.DataFrame, owners: pd.Categorical, labels: dict[str, str], remedy: str
) -> None:
    for subject in owners.categories:
        if subject not in labels:
            place = place_of(table, np.argmax(owners == subject))
            raise UserError(f"{place}: subject '{subject}' has no label. {remedy}")


def covariate_of(cells: pd.Series, owners: pd.Categorical, decimal: str | None) -> pd.Series:
    """Each subject's first value: a number where the column holds nothing else."""
    try:
        values = pd.Series(number_columns(cells.to_frame(), decimal, strict=True)[cells.name])
    except UserError:
        text = pd.Series(as_labels(cells)).astype("str")
        values = text.mask(text.isin(GAPS))
    return values.groupby(np.asarray(owners)).first()
