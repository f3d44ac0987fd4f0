"""Each subject's class. A column beats a pattern, a pattern a folder, and a folder a name.

A weaker source may speak of something else, as the folder `site1` or the name S01 does, and is
then passed over. Where it does speak of the classes, a subject whom it puts in another stops the
run.
"""

from collections.abc import Sequence

import pandas as pd

from neurodx.data.cohort import NOT_LISTED
from neurodx.data.files.names import as_labels, no_such_column
from neurodx.data.files.numbers import place_of
from neurodx.data.people import subjects
from neurodx.data.people.naming import Naming
from neurodx.data.people.settings import People, Purpose
from neurodx.data.people.source import Rows
from neurodx.data.people.subjects import LabelsTable, column_in
from neurodx.errors import UserError
from neurodx.text.wording import listed

_SOURCES = {"label": "data.pattern", "class_by_folder": "its folder", "class_by_name": "its name"}
_REMEDIES = {
    "label": "Correct one",
    "class_by_folder": "Correct one, or move the file",
    "class_by_name": "Correct one; or, if names do not tell the class, add data.naming=null",
}


def labels_of(rows: Rows, people: People, purpose: Purpose) -> dict[str, str]:
    cells, owners, entries = rows.cells, rows.owners, rows.entries
    table = None if purpose is Purpose.PREDICTION else rows.source.labels
    if not people.label:
        return {}
    labels = _in_column(cells, owners, people)
    if table and _has_labels(table, people):
        listed_there = _in_column(table.cells, table.owners, people)
        in_table = table.by_subject(listed_there, owners.categories)
        labels = subjects.reconciled(labels, in_table, "label", table.path)

    for source in _SOURCES:
        if not any(entries[source].to_numpy()):
            continue
        told = _told_by(source, entries, people)
        agreeing = _agrees(source, told, labels, people, purpose)
        if source == "class_by_folder" and purpose is Purpose.PREDICTION:
            told = told[told["word"].isin(Naming(people.naming).classes)]
            if told.empty:
                break  # New people's folders have any names, and may yet be their classes.
        if source != "label":  # A path does not fill a gap in a column or a table.
            if _has_labels(table, people) or people.in_pattern("label"):
                continue
            told = told[~told["has_labels"]]
        if agreeing:
            further = told[~told["subject"].isin(list(labels))]
            labels = subjects.completed(labels, _one_each(source, further, people))
    return labels


def words_for_classes(rows: Rows, people: People) -> set[str]:
    """Each label as any source spells it."""
    columns = [rows.entries[source] for source in _SOURCES]
    for cells in (rows.cells, *(table.cells for table in rows.source.subject_tables)):
        if (column := column_in(cells, people.label)) is not None:
            columns.append(column)
    return {word for column in columns for word in as_labels(column).categories} - {""}


def why_unlabelled(
    rows: Rows, labels: dict[str, str], columns: Sequence[str], people: People
) -> dict[str, str]:
    """For each subject without a label, the message with which training stops; or `NOT_LISTED`."""
    entries, table, place = rows.entries, rows.source.labels, str(rows.source.root)
    if len(labels) == entries["subject"].nunique():
        return {}
    lacking = entries[~entries["subject"].isin(list(labels))].drop_duplicates("subject")
    if not people.label:
        return dict.fromkeys(lacking["subject"], "data.label is null. Set it to the diagnosis.")
    classes = Naming(people.naming).classes
    by_name = f"Names tell only of {listed(classes)} (data.naming). " if classes else ""
    if people.doubts_codes and Naming(people.naming).doubtful(entries["subject"].unique()):
        by_name = "A P or an S before a number may stand for any participant, and is no class. "
    not_listed = {}
    if table and _has_labels(table, people):
        remedy = f"Add it to {table.path}, spelled alike; or name those to keep in data.classes."
        not_listed = dict.fromkeys(table.lacking(rows.owners.categories)[0], NOT_LISTED)
    elif entries["has_labels"].all():
        remedy = "Fill it in, or remove the subject's rows."
    elif labels:
        remedy = f"{by_name}Put its file in a folder named after its class, or set data.labels."
    else:
        message = no_column(columns, table, people, place)
        if classes:
            message += f" '{lacking['subject'].iloc[0]}' has no label in its path either. {by_name}"
        return dict.fromkeys(lacking["subject"], message.strip())
    return {
        subject: not_listed.get(subject)
        or f"{file}, row {row}: subject '{subject}' has no label. {remedy}"
        for (file, row), subject in lacking["subject"].items()
    }


def no_column(columns: Sequence[str], table: LabelsTable | None, people: People, place: str) -> str:
    """The message for a label that is nowhere to be found."""
    if table:
        return no_such_column(str(people.label), table.cells, "label", table.path)
    also = ", data.labels to a table of labels, or data.pattern to find it in names"
    return no_such_column(str(people.label), columns, "label", place, also)


def _has_labels(table: LabelsTable | None, people: People) -> bool:
    return table is not None and column_in(table.cells, people.label) is not None


def _in_column(cells: pd.DataFrame, owners: pd.Categorical, people: People) -> dict[str, str]:
    if (column := column_in(cells, people.label)) is None:
        return {}
    return subjects.stated(column, owners, "label", people.label_changes, people.class_of)


def _told_by(source: str, entries: pd.DataFrame, people: People) -> pd.DataFrame:
    """The entries of which a source gives a class, with that class as `word`."""
    told = entries[entries[source] != ""]
    words = as_labels(told[source])
    classes = [people.class_of(word) for word in words.categories]
    return told.assign(word=[classes[code] for code in words.codes])[words != ""]


def _agrees(
    source: str, told: pd.DataFrame, labels: dict[str, str], people: People, purpose: Purpose
) -> bool:
    """Whether a weaker source says what the stronger ones do. It stops where they conflict."""
    both = told[told["subject"].isin(list(labels))]
    if both.empty:
        return True
    words, stronger = both["word"].str.casefold(), both["subject"].map(labels).str.casefold()
    differs = (words != stronger).to_numpy()
    if not differs.any():
        return True

    classes = {label.casefold() for label in labels.values()}
    if classes <= (published := set(Naming(people.naming).classes)):
        classes = published
    conflicts = differs & words.isin(classes).to_numpy()
    if source == "label":  # It was set to find the classes, if under other names.
        conflicts |= differs & (stronger.groupby(words.array).transform("nunique") > 1).to_numpy()
    elif differs.mean() > 0.5 or words.nunique() == 1 or purpose is Purpose.PREDICTION:
        return False
    if conflicts.any() and people.label_changes == "refuse":
        at = conflicts.argmax()
        subject, word = both["subject"].iloc[at], both["word"].iloc[at]
        raise UserError(
            f"{place_of(both, at)}: subject '{subject}' has two labels, '{labels[subject]}' and "
            f"'{word}', which {_SOURCES[source]} gives. {_REMEDIES[source]}. If the diagnosis "
            f"changed, data.label_changes=last keeps '{labels[subject]}'."
        )
    return False


def _one_each(source: str, told: pd.DataFrame, people: People) -> dict[str, str]:
    if told.empty:
        return {}
    owners = pd.Categorical(told["subject"])
    try:
        return subjects.stated(told["word"], owners, "label", people.label_changes)
    except UserError as error:
        if source != "class_by_folder":
            raise
        raise UserError(f"{error} If the folders are no classes, add data.label=null.") from None
