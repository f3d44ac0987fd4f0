"""What a saved model says of itself in `model.json`. It names no subject and no path."""

from dataclasses import fields, replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from neurodx.data.cohort import Cohort
from neurodx.data.reader import PLACES, Reader
from neurodx.persistence.mlmodel import request_columns


def card_of(training: Cohort, reader: Reader) -> dict[str, Any]:
    return {
        "simulated": training.simulated,
        "classes": list(training.classes),
        "features": list(training.features),
        "units": list(training.units),
        "waveform": training.waveform,
        "request": request_columns(reader, training),
        "cohort": {
            "name": training.name,
            "segment": training.segment,
            "subjects": {c: int(np.sum(training.labels == c)) for c in training.classes},
            "segments": int(training.whole_counts.sum()),
        },
        **{name: version(name) for name in ("neurodx", "scikit-learn")},
    }


def without_places(reader: Reader) -> Reader:
    """Paths and addresses tell of people and machines. Only a table of labels' name is of use."""
    places = {each.name: each.default for each in fields(reader) if each.name in PLACES}
    if labels := vars(reader).get("labels"):
        places["labels"] = Path(labels).name
    return replace(reader, **places)
