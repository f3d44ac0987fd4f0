"""A file without a subject column is one person's, unless another column tells of more."""

import re

import pandas as pd

from neurodx.data.files.names import as_text, key
from neurodx.data.files.numbers import counts_rows
from neurodx.data.files.words import counts_steps
from neurodx.errors import UserError

_PERSON = re.compile(r"(subj(ect)?|patient|participant|person|register)(id|name|code|no)?|pid|name")
_PERSON_OR_ROW = re.compile(r"id|code|unnamedindex\d+")


def refuse_several_people(table: pd.DataFrame, place: object, subject: str) -> None:
    """By a column's name. This holds for each file of a folder."""
    for name in table.columns:
        may_count = _PERSON_OR_ROW.fullmatch(key(name))
        if not (may_count or _PERSON.fullmatch(key(name))):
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
