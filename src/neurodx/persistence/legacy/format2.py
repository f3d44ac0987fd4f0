"""The migration from format 2, whose `model.json` held a part of the state, to format 3."""

from typing import Any


def migrated(chain: Any, card: dict[str, Any]) -> Any:
    """A format 2 `chain.json` as format 3 has it. The arrays stay as they are."""
    content = dict(chain["dict"])
    fields, cohort = dict(content["classifier"]["fields"]), card["cohort"]
    calibration = fields.pop("calibration_")["fields"]
    calibration |= {key: fields.get(key) for key in ("coverage", "sensitivity", "prevalence")}
    calibration["calibrate"] = fields["calibrate"]
    fields["chain_"] = _typed(
        "class_chain",
        classes=fields.pop("classes_"),
        tasks=fields.pop("tasks_"),
        calibration=_typed("calibration", **calibration),
        assumed=fields.pop("assumed_"),
        mc_dropout=fields["mc_dropout"],
    )
    fields["inputs_"] = _typed(
        "inputs",
        reader=fields.pop("reader_"),
        features={"tuple": card["features"]},
        units={"tuple": card["units"]},
        waveform=card["waveform"],
        segment=cohort["segment"],
        one_row=cohort["segments"] == sum(cohort["subjects"].values()),
        request=_stored(card["request"]),
    )
    fields["reference_"] = _typed(
        "reference",
        fingerprints=fields.pop("marks_"),
        profiles=fields.pop("subject_ranges_"),
        segments=fields.pop("ranges_"),
        measures=fields.pop("seen_ranges_"),
    )
    estimator = {"type": content["classifier"]["type"], "fields": fields}
    return {"dict": [["estimator", estimator], ["self_check", content["self_check"]]]}


def _typed(kind: str, /, **fields: Any) -> dict[str, Any]:
    return {"type": kind, "fields": fields}


def _stored(plain: Any) -> Any:
    """Plain JSON as the codec writes it."""
    if isinstance(plain, dict):
        return {"dict": [[key, _stored(each)] for key, each in plain.items()]}
    return [_stored(each) for each in plain] if isinstance(plain, list) else plain
