"""A table's features: chosen for training, and made the same way for new people."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pandas as pd

from neurodx.data.cohort import Cohort, Repairs
from neurodx.data.columns import MEASUREMENT, Role, Use, Uses, ask, notes_on
from neurodx.data.files import limits
from neurodx.data.files.codes import USUAL_CODES, codes_in, refuse_codes
from neurodx.data.files.columns import matching, needed_columns, numbered, require_in_each
from neurodx.data.files.names import as_labels, find, key, require
from neurodx.data.files.numbers import number_columns
from neurodx.data.files.tables import Table, unmeasured_in
from neurodx.data.people import covariates
from neurodx.data.people.manifest import Manifest
from neurodx.data.table import roles
from neurodx.data.table.roles import curve_among, is_curve
from neurodx.data.table.settings import TableSettings
from neurodx.data.threads import for_columns
from neurodx.errors import UserError
from neurodx.text.wording import counted, figure, listed

MOST_KINDS = 20
MOST_QUESTIONS = 5  # on cells that are no numbers
KEPT = Use(Role.FEATURE, "data.keep or data.features names it")
IGNORED = Use(Role.LEFT_OUT, "data.ignore names it")

_PLAIN_CODES = USUAL_CODES[np.abs(USUAL_CODES) >= 99]


@dataclass(frozen=True)
class Features:
    columns: dict[str, np.ndarray]
    waveform: bool
    uses: Uses
    notes: list[str] = field(default_factory=list)
    questions: list[str] = field(default_factory=list)


def training_features(
    manifest: Manifest, settings: TableSettings, clock: str | None, is_signal: bool
) -> Features:
    """A setting decides first, then a file's format, then a whole name, and then the values."""
    offered, kept, uses = _offered(manifest, settings)
    one_row_each = len(manifest.cells) == len(manifest.subjects)
    stated = unmeasured_in(manifest.tables.values())
    for name in offered:
        if name in kept:
            continue
        if name == clock:
            uses[name] = Use(Role.CLOCK, "the clock, which gives the rate")
        elif key(name) in stated:
            uses[name] = Use(Role.LEFT_OUT, stated[key(name)])
        elif use := covariates.by_name(name, one_row_each):
            uses[name] = use
    rest = [name for name in offered if name not in uses]
    censored = limits.beside_numbers(limits.censored_in(manifest.cells[rest]), manifest.cells)
    readable = limits.at_limits(manifest.cells[rest], censored)
    numbers, unreadable = _numbers_in(readable, settings.decimal)
    rest = [name for name in rest if name not in unreadable]
    found = for_columns(manifest.by_person.spans, list(numbers.values()))
    spans = dict(zip(numbers, found, strict=True))
    filled = {name: values for name, values in numbers.items() if spans[name].known.any()}
    curve = numbered(filled) if settings.rows == "waveform" else curve_among(filled)
    uses |= roles.uses_of(numbers, spans, curve, manifest, is_signal)
    classes = manifest.classes(manifest.subjects)
    for name in rest:
        if name in kept and uses.get(name) != covariates.EMPTY:
            uses[name] = KEPT
        elif name not in numbers:
            uses[name] = covariates.of_text(
                manifest.cells[name], manifest.by_person, manifest.by_recording, classes
            )

    used = [name for name in rest if uses[name].role == Role.FEATURE]
    if not used:
        ask(list(unreadable.values()), manifest.place)
        raise UserError(
            f"{manifest.place}: no column of measurements. Features are columns of plain numbers, "
            "with any unit in the header. A sheet of labels or scores alone is for data.labels. "
            f"{' '.join(notes_on(uses))}".strip()
        )
    amounts = [name for name in numbers if uses[name].role == Role.COVARIATE]
    require_in_each(manifest.tables, manifest.cells, [*used, *amounts])
    # A limit is no code, and a whole class may well lie past it.
    measured = [name for name in used if name not in kept and name not in censored]
    questions = [
        *unreadable.values(),
        *_about_codes({name: numbers[name] for name in measured}, manifest.cells),
        *roles.about_mixed_rows(manifest.cells, uses),
        *roles.about_the_diagnosis({name: spans[name] for name in measured}, classes, settings),
    ]
    censored = {name: rows for name, rows in censored.items() if name in used}
    if censored and not settings.at_limit:
        questions.append(limits.about_limits(manifest.cells, censored))
    waveform, taken = _kind_of_row(used, curve, settings.rows, manifest.place)
    columns: dict[str, np.ndarray] = {}
    in_order = curve if waveform and set(used) == set(curve) else used
    for name in in_order:
        if name in numbers:
            columns[name] = numbers[name]
        else:
            cells = manifest.cells[name]
            columns |= flags(cells, kinds_in(cells, len(manifest.subjects), manifest.place))
    uses |= dict.fromkeys(unreadable, MEASUREMENT)
    notes = [taken] if waveform or any(name[-1:].isdigit() for name in used) else []
    return Features(columns, waveform, uses, [*notes, *limits.note_on(censored)], questions)


def _offered(manifest: Manifest, settings: TableSettings) -> tuple[list[str], set[str], Uses]:
    """The columns that may be features; those that must be; and those that are ignored."""
    names = list(manifest.cells)
    for setting in ("ignore", "keep", "features"):
        for wanted in getattr(settings, setting):
            if not matching([wanted], names):
                require(wanted, manifest.uses.keys() | names, setting, manifest.place)
    spelled_out = [name for name in settings.features if not {"*", "?"} & set(name)]
    kept = matching([*settings.keep, *spelled_out], names)
    taken = {find(name, names) for name in settings.people_columns}
    answers = filter(None, [settings.subject, settings.label, settings.target])
    taken -= kept - {find(name, names) for name in answers}
    ignored = matching(settings.ignore, names) - taken
    chosen = (kept | matching(settings.features or ["*"], names)) - taken - ignored
    return [name for name in names if name in chosen], kept, dict.fromkeys(ignored, IGNORED)


def _numbers_in(
    cells: pd.DataFrame, decimal: str | None
) -> tuple[dict[str, np.ndarray], dict[str, str]]:
    """The columns of numbers, and the question on each that has something else among them."""
    unreadable: dict[str, str] = {}
    while True:
        try:
            return number_columns(cells.drop(columns=list(unreadable)), decimal), unreadable
        except UserError as error:
            name = next((name for name in cells if f"column '{name}'" in str(error)), None)
            if name is None or len(unreadable) == MOST_QUESTIONS:
                raise
            unreadable[name] = str(error)


def _about_codes(columns: dict[str, np.ndarray], cells: pd.DataFrame) -> list[str]:
    try:
        refuse_codes(columns, cells, "name the column in data.keep")
    except UserError as error:
        return [str(error)]
    return []


def _kind_of_row(used: list[str], curve: list[str], rows: str, place: str) -> tuple[bool, str]:
    """Whether a row is a waveform, and the sentence that says so."""
    beside = sorted(set(used) - set(curve), key=used.index)
    if rows == "waveform" and len(curve) > 2 and beside:
        raise UserError(
            f"{place}: {listed(beside)} is no part of the waveform {curve[0]} … {curve[-1]}. "
            "Drop it with data.ignore, or learn from all columns with data.rows=step."
        )
    if rows == "waveform" or (rows == "auto" and not beside):
        return True, f"Each row is a waveform of {len(used)} samples (data.rows=waveform)."
    taken = "Each row is a time step, and each feature a channel (data.rows=step)."
    if rows == "auto" and curve:
        taken += f" To learn from the curve {curve[0]} … {curve[-1]} alone, use data.features."
    return False, taken


def columns_behind(features: Sequence[str], settings: TableSettings) -> dict[str, list[str]]:
    """The columns that the features are made of: for one of text, with its kinds."""
    kinds = defaultdict(list)
    for feature in features:
        name, _, kind = feature.partition("=")
        kinds[name].append(kind)
    text = matching([*settings.keep, *settings.features], kinds)
    columns = {}
    for feature in features:
        name, _, kind = feature.partition("=")
        if kind and name in text:
            columns[name] = kinds[name]
        else:
            columns[feature] = []
    return columns


def known_features(
    manifest: Manifest, features: tuple[str, ...], settings: TableSettings
) -> Features:
    cells = manifest.cells.drop(columns=find(settings.subject, manifest.cells) or [])
    series = numbered(features)
    waveform = settings.rows == "waveform" or (
        settings.rows == "auto" and len(series) == len(features) > 2
    )
    if waveform and series:
        _refuse_another_length(cells, series, settings, manifest.place)
    columns, notes = made_of(cells, features, settings, manifest.place, manifest.tables)
    uses = dict.fromkeys(matching(settings.ignore, cells), IGNORED)
    uses |= dict.fromkeys(matching(list(columns_behind(features, settings)), cells), MEASUREMENT)
    return Features(columns, waveform, uses, notes)


def made_of(
    cells: pd.DataFrame,
    features: tuple[str, ...],
    settings: TableSettings,
    place: str,
    files: Mapping[Path, Table],
) -> tuple[dict[str, np.ndarray], list[str]]:
    """Each feature's numbers, and notes."""
    behind = columns_behind(features, settings)
    cells = needed_columns(cells, list(behind), place)
    require_in_each(files, cells, list(behind))
    plain = cells[[name for name, kinds in behind.items() if not kinds]]
    if (censored := limits.censored_in(plain)) and not settings.at_limit:
        raise UserError(limits.about_limits(plain, censored))
    columns = number_columns(limits.at_limits(plain, censored), settings.decimal, strict=True)
    notes = limits.note_on(censored)
    for name, kinds in behind.items():
        if kinds:
            columns |= flags(cells[name], kinds)
            notes += _unknown_kinds(cells[name], kinds)
    return {name: columns[name] for name in features}, notes


def _unknown_kinds(cells: pd.Series, kinds: list[str]) -> list[str]:
    known = {"", *map(str.casefold, kinds)}
    if others := [each for each in as_labels(cells).categories if each.casefold() not in known]:
        return [
            f"Taken as missing in '{cells.name}': {listed(others)}. "
            f"The model knows {listed(kinds, 20)}."
        ]
    return []


def _refuse_another_length(
    cells: pd.DataFrame, series: list[str], settings: TableSettings, place: str
) -> None:
    """The first part of a longer curve is not the curve. A further item of a scale does no harm."""
    offered = matching([*settings.keep, *(settings.features or ["*"])], cells)
    offered -= matching([*settings.ignore, *settings.covariates], cells)
    here = numbered(offered, like=series[0])
    if len(here) == len(series):
        return
    trained = set(map(key, series))
    numbers = number_columns(cells[here], "point")
    here = [name for name in numbers if key(name) in trained or not np.isnan(numbers[name]).all()]
    a_curve = settings.rows == "waveform" or len(series) >= 32
    if here and len(here) != len(series) and (a_curve or is_curve([numbers[n] for n in here])):
        raise UserError(
            f"{place}: waveforms of {len(here)} samples ({here[0]} … {here[-1]}), but the "
            f"model was trained on {len(series)} ({series[0]} … {series[-1]}). "
            "Give segments of that length."
        )


def kinds_in(cells: pd.Series, subjects: int, place: str) -> list[str]:
    """A value that few people share would put a name or a remark into the model."""
    kinds = sorted(set(as_labels(cells).categories) - {""}, key=str.casefold)
    if len(kinds) > min(MOST_KINDS, max(subjects / 2, 3)):
        raise UserError(
            f"{place}: the text column '{cells.name}' has {len(kinds):,} values, too many to "
            "learn from. Group them into a few, or take it out of data.keep and data.features."
        )
    return kinds


def flags(cells: pd.Series, kinds: Sequence[str]) -> dict[str, np.ndarray]:
    """A value that is none of these kinds is a gap."""
    values = as_labels(cells)
    places = pd.Index([kind.casefold() for kind in kinds]).get_indexer(
        [value.casefold() for value in values.categories]
    )[values.codes]
    return {
        f"{cells.name}={kind}": np.where(places < 0, np.nan, places == at)
        for at, kind in enumerate(kinds)
    }


def codes_as_gaps(cohort: Cohort, real: Collection[str]) -> Cohort:
    """Each person is judged by their own values alone. The columns in `real` hold no codes."""
    rows, columns = np.nonzero(np.isin(cohort.values, _PLAIN_CODES))
    if not len(rows):
        return cohort
    mended = replace(cohort, values=cohort.values.copy())
    people, said = mended.by_subject(), dict[str, tuple[str, ...]]()
    for person, column in np.unique([cohort.owners[rows], columns], axis=1).T:
        values, name = people[person][:, column], cohort.features[column]
        codes = np.intersect1d(codes_in(values), _PLAIN_CODES)
        if name not in real and (coded := np.isin(values, codes)).any():
            values[coded] = np.nan
            sentence = (
                f"In {counted(coded.sum(), 'row')}, {name} is {listed(map(figure, codes))}, "
                "which was taken as a code for a missing value."
            )
            subject = cohort.subjects[person]
            said[subject] = (*said.get(subject, ()), sentence)
    notes = [f"Took a code such as -999 as missing, for {listed(said)}."] if said else []
    changed = (np.isnan(mended.values) != np.isnan(cohort.values)).any(axis=1)
    rows_changed = np.add.reduceat(changed, cohort.starts)
    shares = dict(zip(cohort.subjects, rows_changed / cohort.counts, strict=True))
    repairs = {who: Repairs(sentences, {}, float(shares[who])) for who, sentences in said.items()}
    return replace(mended, notes=(*cohort.notes, *notes), repairs=repairs)
