"""`neurodx predict`: a saved model's diagnosis of new people."""

import sys
from collections.abc import Collection
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd

from neurodx.commands import output
from neurodx.data.cohort import Cohort
from neurodx.data.reader import existing
from neurodx.diagnosis.saved import SavedModel
from neurodx.errors import UserError, require_flag
from neurodx.explanation import UNDECIDED
from neurodx.prediction import diagnose, table_of
from neurodx.spreadsheet import write_csv
from neurodx.tracking.model import NAME, SCHEMES, download_model

TABLE = "subjects.csv"
SHOWN = 20  # subjects, on the console


def predict(
    model: str | Path,
    input: str | Path | pd.DataFrame,
    *,
    tracking_uri: str = "sqlite:///mlflow.db",
    trust: Collection[str] = (),
) -> pd.DataFrame:
    """A row for each subject in `input`: the diagnosis, its probabilities and its reason.

    `model` is a model folder, a run's output folder, or a runs:/ or models:/ address in the MLflow
    store at `tracking_uri`. `trust` names types of your own that the model may hold.
    """
    saved, cohort = _opened(model, input, tracking_uri, trust)
    return table_of(saved, diagnose(saved, cohort))


def main(config: dict[str, Any]) -> None:
    if not (config["model"] and config["input"]):
        raise UserError("Name a model and the people: neurodx predict model=PATH input=PATH.")
    require_flag("pages", config["pages"])
    uri = config["tracking"]["uri"]
    model, cohort = _opened(config["model"], config["input"], uri, config["trust"] or ())
    with output.claimed(output.chosen(config["output_dir"], "predict"), {}) as out:
        answers = diagnose(model, cohort)
        table = table_of(model, answers)
        with out.publishing(last=TABLE) as draft:
            write_csv(table, draft / TABLE)
            if config["pages"]:
                from neurodx.reporting.subject import write_pages

                write_pages(model, answers, cohort.notes, draft)
    if model.card["simulated"]:
        print("SIMULATED: the model was trained on simulated data, and diagnoses no real person.")
    for note in cohort.notes:
        print(note, file=sys.stderr)
    print(_shown(table), f"Table: {out.folder / TABLE}", sep="\n")
    if config["pages"]:
        print(f"Pages: {out.folder / 'index.html'}")


def _opened(
    model: str | Path, input: str | Path | pd.DataFrame, uri: str | None, trust: Collection[str]
) -> tuple[SavedModel, Cohort]:
    source = input if isinstance(input, pd.DataFrame) else existing(input)
    trust = [trust] if isinstance(trust, str) else trust
    if str(model).startswith(SCHEMES):
        with TemporaryDirectory(prefix="neurodx-") as scratch:
            saved = SavedModel.load(download_model(str(model), uri, Path(scratch)), trust)
    else:
        folder = existing(model)
        saved = SavedModel.load(folder / NAME if (folder / NAME).is_dir() else folder, trust)
    return saved, saved.read(source)


def _shown(table: pd.DataFrame) -> str:
    lines = []
    names, answers = (min(table[key].str.len().max(), 40) for key in ("subject", "prediction"))
    for row in table.head(SHOWN).itertuples():
        others = [name for name in row.set.split("|") if name not in ("", row.prediction)]
        remark = f"not ruled out: {', '.join(others)}" if others else ""
        remark = row.reason if row.prediction == UNDECIDED else remark
        line = f"{row.subject:<{names}}  {row.prediction:<{answers}}  {remark}".rstrip()
        lines.append("".join(each if each.isprintable() else " " for each in line))
    more = len(table) - SHOWN
    return "\n".join([*lines, *[f"… and {more:,} more"] * (more > 0)])
