"""`neurodx predict`: a saved model's diagnosis of new people.

Files
-----
subjects.csv
    A row for each subject, with the columns below.
recordings.csv
    The same for each visit or walk, if there are any, without `confidence`.
index.html
    The list of people, the least certain first, with a link to each one's page.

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
label
    The input's label, if any subject has one. The model never sees it.
"""

import sys
from typing import Any

import pandas as pd

from neurodx.commands.build import model_of
from neurodx.data.reader import existing
from neurodx.errors import UserError, require_flag
from neurodx.execution import output
from neurodx.explanation import UNDECIDED

SHOWN = 20  # subjects, on the console


def main(config: dict[str, Any]) -> None:
    if not (config["model"] and config["input"]):
        raise UserError("Name a model and the people: neurodx predict model=PATH input=PATH.")
    require_flag("pages", config["pages"])
    source, model = existing(config["input"]), model_of(config)
    model.class_names = {**(model.class_names or {}), **(config["class_names"] or {})}
    cohort = model.read(source)

    from neurodx.reporting import cuts
    from neurodx.reporting.subject.pages import TABLE, assumption, publish

    with output.claimed(output.chosen(config["output_dir"], "predict"), {}) as out:
        table, unlike = publish(model, cohort, out, config["pages"])
    if model.record_.simulated:
        print("SIMULATED: the model was trained on simulated data, and diagnoses no real person.")
    for note in filter(None, [*cohort.notes, unlike]):
        print(note, file=sys.stderr)
    print(_shown(table, cuts.worded(model.chain_, {name: name for name in model.classes_})))
    if (held_out := model.record_.held_out) and held_out.verdict:
        print(f"The verdict on this model: {held_out.verdict}")
    print(*cuts.of_model(model), assumption(model), f"Table: {out.folder / TABLE}", sep="\n")
    if config["pages"]:
        print(f"Pages: {out.folder / 'index.html'}")


def _shown(table: pd.DataFrame, worded: dict[str, str]) -> str:
    lines, table = [], table.assign(answer=table["prediction"].replace(worded))
    names, answers = (min(table[key].str.len().max(), 40) for key in ("subject", "answer"))
    for row in table.head(SHOWN).itertuples():
        others = [name for name in row.set.split("|") if name not in ("", row.prediction)]
        rivals = f"; not ruled out: {', '.join(others)}" if others else ""
        remark = f"confidence {row.confidence}{rivals}"
        if row.prediction == UNDECIDED:
            remark = row.reason
        line = f"{row.subject:<{names}}  {row.answer:<{answers}}  {remark}".rstrip()
        lines.append("".join(each if each.isprintable() else " " for each in line))
    more = len(table) - SHOWN
    return "\n".join([*lines, *[f"… and {more:,} more"] * (more > 0)])
