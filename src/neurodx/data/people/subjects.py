"""From columns of cells to what is known of each subject."""

import numpy as np
import pandas as pd

from neurodx.data.files.names import GAPS, as_labels, as_names
from neurodx.data.files.numbers import is_number, number_columns, place_of
from neurodx.data.people.naming import one_each
from neurodx.errors import UserError
from neurodx.text.wording import listed


def owners_of(cells: pd.Series) -> pd.Categorical:
    owners = as_names(cells)
    if "" in owners.categories:
        place = place_of(cells, np.argmax(owners == ""))
        raise UserError(f"{place}: the subject is empty. Give every row its subject.")
    return owners


def labels_of(cells: pd.Series, owners: pd.Categorical, changes: str = "") -> dict[str, str]:
    return stated(cells, owners, "label", changes)


def stated(
    cells: pd.Series, owners: pd.Categorical, what: str, changes: str = ""
) -> dict[str, str]:
    """The label or group of each subject that has one. It need not be repeated on every row.

    `changes` is `data.label_changes`, for a reader that has that setting.
    """
    values = as_labels(cells)
    pairs = pd.Series(owners.codes.astype(np.int64) * len(values.categories) + values.codes)
    repeated = pairs.duplicated(keep="last" if changes == "last" else "first").to_numpy()
    rows = np.flatnonzero(~repeated & (values != ""))
    if changes in ("first", "last"):
        rows = rows[::-1] if changes == "first" else rows  # for the later entry wins
        return dict(zip(owners[rows], values[rows], strict=True))
    places = (place_of(cells, at) for at in rows)
    try:
        return one_each(zip(places, owners[rows], values[rows], strict=True), what)
    except UserError as error:
        if what != "label" or not changes:
            raise
        refuse_amounts(list(values[rows]))
        raise UserError(
            f"{error} If a diagnosis changed, data.label_changes=first or last takes that one."
        ) from None


def refuse_amounts(labels: list[str]) -> None:
    """A score or a count is no diagnosis, though a few numbered stages may be."""
    sizes = pd.Series(labels).value_counts()
    many = len(sizes) > 20 or (len(sizes) > 6 and sizes.min() < 5)
    if many and all(map(is_number, sizes.index)):
        raise UserError(
            f"The label is a number with {len(sizes)} values ({listed(sizes.index, 3)}), and "
            "regression is not supported. Group the values into a few classes, or set data.label "
            "to the column of the diagnosis."
        )


def require_each(
    table: pd.DataFrame, owners: pd.Categorical, found: dict[str, str], what: str, remedy: str
) -> None:
    for subject in owners.categories:
        if subject not in found:
            place = place_of(table, np.argmax(owners == subject))
            raise UserError(f"{place}: subject '{subject}' has no {what}. {remedy}")


def covariate_of(cells: pd.Series, owners: pd.Categorical, decimal: str | None) -> pd.Series:
    """Each subject's first value: a number where the column holds nothing else."""
    try:
        values = pd.Series(number_columns(cells.to_frame(), decimal, strict=True)[cells.name])
    except UserError:
        text = pd.Series(as_labels(cells)).astype("str")
        values = text.mask(text.isin(GAPS))
    firsts = values.groupby(owners.codes).first()
    return firsts.set_axis(owners.categories[firsts.index])
