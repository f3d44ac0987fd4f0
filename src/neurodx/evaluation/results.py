"""The results of a run: its tables and summary, written and read back."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, Self

import numpy as np
import pandas as pd
import safetensors.numpy

from neurodx.arguments import checked
from neurodx.errors import UserError
from neurodx.estimators.record import Performance
from neurodx.estimators.target import Target
from neurodx.execution.output import MEASURES, SUMMARY
from neurodx.execution.written import Written
from neurodx.persistence.legacy.results import migrated
from neurodx.persistence.registry import TYPES
from neurodx.text.spreadsheet import read_csv

FORMAT = 3
VERDICT = ("verdict", "signal", "confounders")


@dataclass(frozen=True, repr=False)
class Results(Written):
    """What `cross_validate` gives, or `Results.read(folder)` for a finished run.

    Attributes
    ----------
    subjects, scores : DataFrame
        Each test subject's answer in each repeat; and each metric, with its interval.
    summary : dict
        What `metrics.json` holds. `summary["headline"]` has the primary method's scores.
    tables : dict of DataFrame
        All tables, each under the name of its CSV file.
    classifier : SubjectClassifier or None
        The primary method, fitted and ready to save, with its held-out scores.

    Examples
    --------
    >>> results = neurodx.cross_validate(classifier, cohort)  # doctest: +SKIP
    >>> results.write("outputs/mine")  # doctest: +SKIP
    """

    classifier: Any = None
    passes: Mapping[str, Callable[[], dict[str, np.ndarray]]] = field(default_factory=dict)

    @property
    def subjects(self) -> pd.DataFrame:
        return self.tables["subjects"]

    @property
    def scores(self) -> pd.DataFrame:
        return self.tables["scores"]

    @property
    def target(self) -> Target:
        return resolve_name(TYPES[f"target/{self.summary['target']}"])()

    def __repr__(self) -> str:
        from neurodx.reporting.console import summary

        return summary(self)

    def _write_own(self, folder: Path) -> None:
        from neurodx.reporting.report import write_report

        for name, passes in self.passes.items():
            arrays = {key: np.ascontiguousarray(each) for key, each in passes().items()}
            (folder / "passes").mkdir(exist_ok=True)
            (folder / f"passes/{name}.safetensors").write_bytes(safetensors.numpy.save(arrays))
        write_report(self, folder)

    @classmethod
    @checked
    def read(cls, folder: Path | str) -> Self:
        folder = Path(folder).expanduser()
        if not (folder / SUMMARY).is_file():
            raise UserError(f"{folder}: no {SUMMARY} here. Give the output_dir of a finished run.")
        try:
            summary = json.loads((folder / SUMMARY).read_bytes())
            if summary["format"] <= FORMAT and summary.get("kind") != MEASURES:
                tables = {name: read_csv(folder / f"{name}.csv") for name in summary["tables"]}
                if summary["format"] < FORMAT:
                    summary, tables = migrated(summary, tables)
                return cls(summary, tables)
        except (ValueError, KeyError, TypeError, FileNotFoundError) as error:
            raise UserError(f"{folder}: the results are damaged ({error}). Train again.") from error
        if summary.get("kind") == MEASURES:
            raise UserError(f"{folder} holds measures. Give the output_dir of a training run.")
        raise UserError(f"{folder}: a newer neurodx wrote these results. Upgrade neurodx.")

    def held_out(self) -> Performance:
        """What the saved model says of its method. It names no subject."""
        summary, cells = self.summary, []
        if "confusion" in self.tables:
            rows = self.tables["confusion"].query("level == 'subject'")
            is_main = rows["task"] == summary["headline_task"]
            rows = rows[is_main & (rows["method"] == summary["primary_method"])]
            counts = rows.groupby(["label", "prediction"], sort=False, as_index=False)["count"]
            cells = counts.sum().to_dict("records")
        verdict = {key: summary[key] for key in VERDICT if key in summary}
        return Performance(
            summary["split"], summary["repeats"], summary["headline"], cells, **verdict
        )
