"""The recording that each row lies in: its name, its modality, its time and its score.

Each comes from a column, from `data.pattern` or from the table of labels, and these must agree.
"""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from neurodx.data.cohort import subdivided
from neurodx.data.files.codes import without_marks
from neurodx.data.files.dates import times_in
from neurodx.data.files.names import as_labels, as_names
from neurodx.data.files.numbers import number_columns, place_of
from neurodx.data.people.settings import People
from neurodx.data.people.source import Rows
from neurodx.data.people.subjects import LabelsTable, column_in
from neurodx.errors import UserError
from neurodx.text.wording import listed

NOUNS = {"modality": "modality", "when": "date", "target": "score"}
# Times that follow one another more closely are the running clock of one recording.
PAUSE, PAUSE_IN_A_VISIT = np.timedelta64(10, "s"), np.timedelta64(1, "D")
DRIFT = 0.01  # of the scores' range: by so much, one that was interpolated may move in a visit

Columns = dict[str, pd.Series]  # by part, with a value or a gap for each row


class RowRecordings(NamedTuple):
    """For each row. These are the arguments of `cohort.gathered`."""

    names: pd.Series | None
    scores: np.ndarray | None
    when: np.ndarray | None
    modalities: pd.Series | None


def row_recordings(
    cells: pd.DataFrame,
    owners: pd.Categorical,
    in_names: Mapping[str, pd.Series],
    table: LabelsTable | None,
    people: People,
) -> tuple[RowRecordings, np.ndarray | None]:
    """And each row's position in the table, where that has a row for each visit; -1 for none."""
    names, stated = _in_data(cells, owners, in_names, people)
    rows = None
    listed_there = _stated(table.cells, people) if table else {}
    if table and (listed_there or _lists_visits(table)):
        ours, theirs = _keys(table, listed_there, owners, names, stated, people)
        for part, values in listed_there.items():
            if part not in ours:
                found = _looked_up(values, ours, theirs, NOUNS[part], table)
                _add(stated, part, found, str(table.path), cells)
        if len(ours.columns) > 1:
            rows = _positions(ours, theirs)
    scores, when, modalities = (stated.get(part) for part in ("target", "when", "modality"))
    return RowRecordings(
        None if names is None else pd.Series(names),
        None if scores is None else scores.to_numpy(),
        None if when is None else when.to_numpy(),
        None if modalities is None else modalities.fillna(""),
    ), rows


def are_listed(
    rows: Rows, table: LabelsTable, masks: Iterable[np.ndarray], people: People
) -> list[np.ndarray]:
    """For each mask of the table's rows: which rows of the data have their visit among them."""
    people = replace(people, target=None)
    in_names = {part: each for part, each in rows.in_names.items() if part != "target"}
    names, stated = _in_data(rows.cells, rows.owners, in_names, people)
    ours, theirs = _keys(table, _stated(table.cells, people), rows.owners, names, stated, people)
    if not _lists_visits(table):  # What it says holds for the person, whichever visit it names.
        ours, theirs = ours[["subject"]], theirs[["subject"]]
    return [_positions(ours, theirs[mask]) >= 0 for mask in masks]


def _in_data(
    cells: pd.DataFrame, owners: pd.Categorical, in_names: Mapping[str, pd.Series], people: People
) -> tuple[pd.Categorical | None, Columns]:
    names = _names(column_in(cells, people.recording_column), in_names.get("recording"), people)
    stated = _stated(cells, people)
    for part in NOUNS.keys() & in_names.keys():
        _add(stated, part, _parsed(part, in_names[part], people), "data.pattern", cells)
    return names, _settled(stated, cells, owners, names)


def _names(
    column: pd.Series | None, named: pd.Series | None, people: People
) -> pd.Categorical | None:
    """A column may part further what the pattern has parted."""
    if column is None or list((parts := as_names(column)).categories) == [""]:
        return None if named is None else as_names(named)
    if "" in parts.categories and not people.rows_between_recordings:
        place = place_of(column, np.argmax(parts == ""))
        raise UserError(f"{place}: the recording is empty. Give every row its recording.")
    if named is None:
        return parts
    return as_names(named.astype("str") + " " + np.asarray(parts))


def _stated(cells: pd.DataFrame, people: People) -> Columns:
    columns = {part: column_in(cells, getattr(people, part)) for part in NOUNS}
    return {part: _parsed(part, each, people) for part, each in columns.items() if each is not None}


def _parsed(part: str, cells: pd.Series, people: People) -> pd.Series:
    name = getattr(people, part) or part  # which may give the unit of a time
    column = without_marks(cells.to_frame(name), people.missing)
    if part == "target":
        return pd.Series(number_columns(column, people.decimal, strict=True)[name])
    if part == "when":
        return pd.Series(times_in(column[name], people.decimal, people.date_order))
    words = pd.Series(as_labels(column[name])).astype("str")
    return words.mask(words == "")


def _add(stated: Columns, part: str, values: pd.Series, source: str, cells: pd.DataFrame) -> None:
    """Fill gaps from a further source."""
    if part not in stated:
        stated[part] = values
        return
    own = stated[part]
    both = own.notna() & values.notna()
    if own.dtype.kind != values.dtype.kind and own.notna().any() and values.notna().any():
        raise UserError(f"{source}: dates and numbers are mixed for data.when. Give one kind.")
    if not own.notna().any():
        stated[part] = values
    elif values.notna().any():
        if (differs := both & (_comparable(own) != _comparable(values))).any():
            at = differs.argmax()
            raise UserError(
                f"{place_of(cells, at)}: the {NOUNS[part]} is {own[at]} here, and {values[at]} by "
                f"{source}. Correct one."
            )
        stated[part] = own.fillna(values)


def _comparable(values: pd.Series) -> pd.Series:
    """A time of day, a capital or a leading zero makes no other visit."""
    if values.dtype.kind == "M":
        return values.dt.floor("D")
    if values.dtype.kind == "O":
        return values.astype("str").str.casefold().str.replace(r"^0+(\d)", r"\1", regex=True)
    return values


def _settled(
    stated: Columns, cells: pd.DataFrame, owners: pd.Categorical, names: pd.Categorical | None
) -> Columns:
    """With one value in all rows of a recording. Each that differs parts the rows further."""
    if not stated:
        return {}
    files = cells.index.codes[0]
    units = subdivided(np.asarray(owners.codes), files if names is None else names.codes)
    settled = {}
    for part in NOUNS:
        if part not in stated:
            continue
        values = stated[part]
        if part == "when":
            values = _starts(values, units, PAUSE if names is None else PAUSE_IN_A_VISIT)
        if part == "target" and names is not None:
            values = _one_score(values, units, cells)
        settled[part] = _filled(values, units, NOUNS[part], cells)
        units = subdivided(units, pd.factorize(settled[part], use_na_sentinel=False)[0])
    return settled


def _starts(times: pd.Series, units: np.ndarray, pause: np.timedelta64) -> pd.Series:
    """For each row, the first time since the last pause."""
    table = pd.DataFrame({"unit": units, "time": times}).dropna().sort_values(["unit", "time"])
    goes_on = table.groupby("unit")["time"].diff() < pause
    return table["time"].mask(goes_on).ffill().reindex(times.index)


def _one_score(scores: pd.Series, units: np.ndarray, cells: pd.DataFrame) -> pd.Series:
    """Another score with a whole recording's rows is a retake. With fewer it is a slip."""
    by_unit = scores.groupby(units)
    low, high = by_unit.transform("min"), by_unit.transform("max")
    differs = high - low > DRIFT * (scores.max() - scores.min())
    rows = scores.groupby([units, scores]).transform("size")
    if (slips := differs & ~(rows >= np.median(np.bincount(units)))).any():
        at = slips.argmax()
        raise UserError(
            f"{place_of(cells, at)}: this recording has two scores, {low[at]:g} and {high[at]:g}. "
            "Correct one, or tell the visits apart with data.recording or data.when."
        )
    return scores.where(differs, low.where(low == high, by_unit.transform("mean")))


def _filled(values: pd.Series, units: np.ndarray, noun: str, cells: pd.DataFrame) -> pd.Series:
    """A value need not be repeated on every row, unless rows differ in it."""
    if not values.hasnans:
        return values
    by_unit = values.groupby(units)
    if by_unit.nunique().max() <= 1:
        return by_unit.transform("first")
    if values.isna().mean() > 0.5:
        raise UserError(
            f"{place_of(cells, values.isna().argmax())}: the {noun} is empty in most rows, and "
            "differs within a person. Fill it in, or set data.recording to the column of visits."
        )
    return values


def _lists_visits(table: LabelsTable) -> bool:
    return len(table.cells) > len(table.owners.categories)


def _keys(
    table: LabelsTable,
    listed_there: Columns,
    owners: pd.Categorical,
    names: pd.Categorical | None,
    stated: Columns,
    people: People,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """For the rows of the data and of the table: the subject, and what both say of the visit."""
    spelled = owners.categories.map(table.names(owners.categories))
    ours = {"subject": pd.Series(np.asarray(spelled, dtype=object)[owners.codes])}
    theirs = {"subject": pd.Series(np.asarray(table.owners, dtype=object))}
    visits = column_in(table.cells, people.recording or "recording")
    if names is not None and visits is not None:
        ours["recording"], theirs["recording"] = pd.Series(names), pd.Series(as_names(visits))
    elif "when" in stated.keys() & listed_there.keys() and _lists_visits(table):
        ours["when"], theirs["when"] = stated["when"], listed_there["when"]
    if "modality" in stated.keys() & listed_there.keys():
        ours["modality"], theirs["modality"] = stated["modality"], listed_there["modality"]
    for part in list(ours)[1:]:
        ours[part], theirs[part] = (_as_key(side[part]) for side in (ours, theirs))
    return pd.DataFrame(ours), pd.DataFrame(theirs)


def _as_key(values: pd.Series) -> pd.Series:
    codes, found = pd.factorize(values, use_na_sentinel=False)
    return pd.Series(_comparable(pd.Series(found)).astype(object).to_numpy()[codes])


def _positions(ours: pd.DataFrame, theirs: pd.DataFrame) -> np.ndarray:
    """For each row of ours, the first of theirs with the same keys; -1 for none."""
    firsts = theirs.drop_duplicates().reset_index(names="position")
    return ours.merge(firsts, how="left")["position"].fillna(-1).to_numpy(int)


def _looked_up(
    values: pd.Series,
    ours: pd.DataFrame,
    theirs: pd.DataFrame,
    noun: str,
    table: LabelsTable,
) -> pd.Series:
    """A column of the table, for each row of the data."""
    by_visit = values.groupby(_positions(theirs, theirs))
    if (differs := by_visit.transform("nunique") > 1).any():
        at = differs.argmax()
        raise UserError(
            f"{place_of(table.cells, at)}: subject '{table.owners[at]}' has more than one {noun} "
            "here, and nothing tells which recording each belongs to. Set data.recording to a "
            "column of visits that this table has, and that the data has or data.pattern finds."
        )
    rows = _positions(ours, theirs)
    if (rows < 0).all():
        here, there = (listed(side.iloc[0].dropna()) for side in (theirs, ours))
        raise UserError(
            f"{table.path}: no row fits the data by its {' and '.join(ours)}. It has '{here}', and "
            f"the data '{there}'. Spell them alike."
        )
    return by_visit.transform("first").reindex(rows).reset_index(drop=True)
