"""`neurodx predict`: a saved model's diagnosis of new people.

Files
-----
subjects.csv
    A row for each subject, with the columns below.
recordings.csv
    The same for each visit or walk, if there are any, without `confidence`.
index.html, subjects/
    The list of people, the least certain first; and each one's page.

Columns
-------
prediction
    A class, or `undecided`: then `reason` says why, and there are no probabilities and no set.
p_CLASS
    The probability of each class.
data_uncertainty, model_uncertainty
    What the recording leaves open, and what the model does not know: in bits, averaged over the
    segments. Empty where the model cannot measure it.
set
    The classes that cannot be ruled out, as `als|pd`.
segments
    How many were left after cleaning.
simulated
    Whether the model was trained on one of the built-in simulated cohorts.
reason
    Why, in sentences.
confidence
    `untested`, `low`, `moderate` or `high`.
recording, low, high, grade
    For a score, a row is a recording, and `prediction` is a number, or empty. `low` and `high` are
    its interval, and a rating has a whole `grade`. `model_uncertainty` is the SD of the passes.
deviation, p_value, z_MEASURE
    From norms: how unusual the person is in SDs of the controls, the share of controls who are as
    unusual, and each measure's z-score.
label, target
    The input's label or score, if it has any. The model never sees it.
"""

import sys
from collections.abc import Callable
from functools import partial
from typing import Any

import pandas as pd

from neurodx.commands.build import model_for_new_people
from neurodx.data.reader import existing
from neurodx.errors import UserError, require_flag
from neurodx.execution import output
from neurodx.explanation import UNDECIDED

SHOWN = 20  # subjects, on the console


def main(config: dict[str, Any]) -> None:
    if not (config["model"] and config["input"]):
        raise UserError("Name a model and the people: neurodx predict model=PATH input=PATH.")
    require_flag("pages", config["pages"])
    source, model = existing(config["input"]), model_for_new_people(config)
    cohort = model.read(source)

    from neurodx.reporting import cuts
    from neurodx.reporting.subject.pages import TABLE, assumption, publish

    with output.claimed(output.chosen(config["output_dir"], "predict"), {}) as out:
        table, unlike = publish(model, cohort, out, config["pages"])
    if model.record_.simulated:
        print("SIMULATED: the model was trained on simulated data, and diagnoses no real person.")
    for note in filter(None, [*cohort.notes, unlike]):
        print(note, file=sys.stderr)
    if model.target.name == "score":
        print(_listed(table, partial(_estimate, model.chain_.scale.shown)))
    elif model.target.name == "deviation":
        print(_listed(table, _standing))
    else:
        worded = cuts.worded(model.chain_, {name: name for name in model.classes_})
        print(_listed(table, partial(_diagnosis, worded)))
        print(*cuts.of_model(model), assumption(model), sep="\n")
    if (held_out := model.record_.held_out) and held_out.verdict:
        print(f"The verdict on this model: {held_out.verdict}")
    print(f"Table: {out.folder / TABLE}")
    if config["pages"]:
        print(f"Pages: {out.folder / 'index.html'}")


def _listed(table: pd.DataFrame, cells_of: Callable[[Any], tuple[str, str, str]]) -> str:
    rows = [cells_of(row) for row in table.head(SHOWN).itertuples()]
    names, answers = (min(max(len(row[at]) for row in rows), 40) for at in (0, 1))
    lines = [
        f"{who:<{names}}  {answer:<{answers}}  {remark}".rstrip() for who, answer, remark in rows
    ]
    if len(table) > SHOWN:
        lines.append(f"… and {len(table) - SHOWN:,} more")
    return "\n".join("".join(c if c.isprintable() else " " for c in line) for line in lines)


def _diagnosis(worded: dict[str, str], row: Any) -> tuple[str, str, str]:
    if row.prediction == UNDECIDED:
        return row.subject, row.prediction, row.reason
    others = [name for name in row.set.split("|") if name not in ("", row.prediction)]
    rivals = f"; not ruled out: {', '.join(others)}" if others else ""
    answer = worded.get(row.prediction, row.prediction)
    return row.subject, answer, f"confidence {row.confidence}{rivals}"


def _estimate(shown: Callable[[float], str], row: Any) -> tuple[str, str, str]:
    who = f"{row.subject} {row.recording}".strip()
    if pd.isna(row.prediction):
        return who, UNDECIDED, row.reason
    interval = "" if pd.isna(row.low) else f" ({shown(row.low)} to {shown(row.high)})"
    return who, shown(row.prediction) + interval, f"confidence {row.confidence}"


def _standing(row: Any) -> tuple[str, str, str]:
    if pd.isna(row.deviation):
        return row.subject, UNDECIDED, row.reason
    answer = f"deviation {row.deviation:z.1f}, p = {row.p_value:.2g}"
    return row.subject, answer, f"confidence {row.confidence}"
