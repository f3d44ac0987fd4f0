"""`measure`, and what it gives."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from neurodx.arguments import checked
from neurodx.data.cohort import Cohort
from neurodx.errors import UserError
from neurodx.execution.output import MEASURES
from neurodx.execution.written import Written
from neurodx.measures import change, differences, reliability
from neurodx.measures.differences import LEVEL
from neurodx.measures.part import Part, parts_of
from neurodx.measures.settings import Settings
from neurodx.measures.table import table_of
from neurodx.stats.differences import holm
from neurodx.text.classes import class_named, control_among
from neurodx.text.wording import attributed, suggest

FORMAT = 1
ANALYSES = {"differences": differences.differences, "reliability": reliability.reliability}
COLUMNS = {
    "units": ["measure", "unit"],
    "differences": differences.COLUMNS,
    "reliability": reliability.COLUMNS,
    "reliability_by_class": ["measure", "label", *reliability.COLUMNS[1:]],
    "change": change.COLUMNS,
    "endpoints": change.ENDPOINTS,
}
GOOD_ICC = 0.75


@dataclass(frozen=True, repr=False, eq=False)
class Measures(Written):
    """What `measure` gives. A table that the data do not allow has no rows.

    Attributes
    ----------
    table, units, differences, reliability, change, endpoints : DataFrame
        As in the CSV files of those names.
    tables : dict of DataFrame
        All tables, each under the name of its CSV file.
    summary : dict
        What `metrics.json` holds. `summary["notes"]` says what each analysis rests on.
    """

    parts: Sequence[Part]

    @property
    def table(self) -> pd.DataFrame:
        return self.tables["table"]

    @property
    def units(self) -> pd.DataFrame:
        return self.tables["units"]

    @property
    def differences(self) -> pd.DataFrame:
        return self.tables["differences"]

    @property
    def reliability(self) -> pd.DataFrame:
        return self.tables["reliability"]

    @property
    def change(self) -> pd.DataFrame:
        return self.tables["change"]

    @property
    def endpoints(self) -> pd.DataFrame:
        return self.tables["endpoints"]

    def __repr__(self) -> str:
        from neurodx.reporting.trial.answers import brief

        return brief(self)

    def _write_own(self, folder: Path) -> None:
        from neurodx.reporting.trial.report import write_report

        write_report(self, folder)


@checked
def measure(
    cohort: Cohort,
    *,
    control: str | None = None,
    adjust_for: Sequence[str] | None = None,
    retest_days: float = 31,
    trial_years: float = 1,
    slowing: float = 0.5,
    power: float = 0.8,
    plot: Sequence[str] = (),
) -> Measures:
    """Each recording's measures and, where the data allow, differences, reliability and change.

    Parameters
    ----------
    cohort : Cohort
        From `neurodx.read`. Labels are optional.
    control : str, optional
        The class that the others are set against. None takes the one named like controls.
    adjust_for : list of str, optional
        The covariates that adjusted differences allow for. None takes the group, and all but those
        of how a recording was made, such as its rate.
    retest_days : float
        Recordings further apart are no retest. Differences use so many days from the first.
    trial_years, slowing, power : float
        The trial to size: its length, the share of the slope that a drug takes off, and its power.
    plot : list of str
        The measures to plot, in place of the leading ones.

    Examples
    --------
    >>> import neurodx
    >>> measures = neurodx.measure(neurodx.read("simulated", "gait"))
    >>> len(measures.table), sorted(set(measures.differences["label"]))
    (40, ['als', 'hd', 'pd'])
    """
    control = _control(control, cohort.classes)
    settings = Settings(control, adjust_for, retest_days, trial_years, slowing, power, plot or ())
    parts = [part for part in parts_of(cohort) if part.features]
    _require_measures(parts, settings.plot)
    found: dict[str, list[pd.DataFrame]] = {name: [] for name in COLUMNS}
    notes: dict[str, dict[str, list[str]]] = {name: {} for name in (*ANALYSES, "change")}
    by_class: dict[str, list[change.Course]] = {}
    with np.errstate(all="ignore"):
        for part in parts:
            tables = {"units": part.rows()}
            for name, analysis in ANALYSES.items():
                own, notes[name][part.modality] = analysis(part, settings)
                tables |= own
            for name, table in tables.items():
                found[name].append(table.assign(modality=part.modality))
            courses, notes["change"][part.modality] = change.courses(part, settings)
            for label, course in courses.items():
                by_class.setdefault(label, []).append(course)
        for of_a_class in by_class.values():
            for name, table in change.ranked(of_a_class, settings).items():
                found[name].append(table)

    first = ["modality"] if any(part.modality for part in parts) else []
    tables = {"table": table_of(parts)}
    for name, columns in COLUMNS.items():
        joined = pd.concat(found[name] or [pd.DataFrame()], ignore_index=True)
        tables[name] = joined.reindex(columns=[*first, *columns])
    _correct(tables)
    summary = {
        "kind": MEASURES,
        "format": FORMAT,
        "simulated": cohort.simulated,
        "headline": {name: value for name, value in _headline(tables) if np.isfinite(value)},
        "data": _data(cohort, len(tables["table"])),
        "settings": asdict(settings),
        "notes": {name: attributed(own) for name, own in notes.items()},
        "tables": list(tables),
    }
    return Measures(summary, tables, parts)


def _correct(tables: dict[str, pd.DataFrame]) -> None:
    """Over all modalities: each further one is a further chance of a false finding."""
    rows, overall, by_class = (
        tables[name] for name in ("differences", "reliability", "reliability_by_class")
    )
    for end in ("", "_adjusted"):
        rows[f"p_corrected{end}"] = holm(rows[f"p_value{end}"].to_numpy())
    overall["learning_p_corrected"] = holm(overall["learning_p"].to_numpy())
    by_class["learning_p_corrected"] = by_class.groupby("label")["learning_p"].transform(
        lambda own: holm(own.to_numpy())
    )


def _control(setting: str | None, classes: Sequence[str]) -> str | None:
    if setting is None:
        return control_among(classes)
    if not classes:
        raise UserError(f"control={setting}: the cohort has no labels. Set data.label.")
    return class_named("control", setting, classes)


def _require_measures(parts: Sequence[Part], named: Sequence[str]) -> None:
    known = {name for part in parts for name in part.names}
    if not known:
        raise UserError("No recording has a value to measure. Check the files.")
    for name in named:
        if name not in known:
            raise UserError(f"plot: there is no measure '{name}'. {suggest(name, known)}")


def _data(cohort: Cohort, recordings: int) -> dict[str, Any]:
    notes = list(cohort.notes)
    if cohort.saccades is not None:
        notes.append("A saccade is measured even if it has no whole window for a model to see.")
    if cohort.as_recorded is not None:
        notes.append(
            "Each recording is measured at its own rate, unless data.rate sets one for all."
        )
    return {
        "name": cohort.name,
        "fingerprint": cohort.fingerprint,
        "subjects": len(cohort),
        "recordings": recordings,
        "segments": int(cohort.whole_counts.sum()),
        "classes": list(cohort.classes),
        "target": cohort.target,
        "notes": notes,
    }


def _headline(tables: dict[str, pd.DataFrame]) -> Iterator[tuple[str, float]]:
    """The numbers by which runs are told apart in MLflow."""
    yield "measures", len(tables["units"])
    if len(rows := tables["differences"]):
        yield "differences", int((rows["p_corrected"] < LEVEL).sum())
        yield "largest_g", float(rows["g"].abs().max())
    if len(rows := tables["reliability"]):
        yield "reliable_measures", int((rows["icc"] >= GOOD_ICC).sum())
        yield "median_icc", float(rows["icc"].median())
    for row in tables["endpoints"].to_dict("records"):
        for name in ("people_per_arm", "people_expected"):
            yield f"{name} {row['label']}", float(row[name])
