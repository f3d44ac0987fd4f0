"""An estimator in a model folder, with a self-check against libraries that have changed."""

from copy import copy
from pathlib import Path
from typing import Any

import numpy as np

from neurodx.errors import UserError
from neurodx.estimators.record import Record
from neurodx.execution.output import claimed
from neurodx.persistence import folder as model_folder
from neurodx.persistence.codec import Trust


def save(estimator: Any, folder: Path) -> None:
    fitted = copy(estimator)
    del fitted.record_  # It goes into the card, so nothing in the chain has seen a test subject.
    content = {"estimator": fitted, "self_check": _self_check(estimator)}
    files = model_folder.files(content, estimator.card(), estimator.output_columns())
    with claimed(folder, {"command": "save"}) as out, out.publishing(model_folder.CARD) as draft:
        for name, data in files.items():
            (draft / name).write_bytes(data)


def load(folder: Path, trust: Trust = ()) -> Any:
    """From a model folder, or the output folder that holds one."""
    folder = model_folder.within(folder)
    card, decoded = model_folder.read(folder)
    try:
        content = decoded(trust)
        content["estimator"].record_ = Record.from_card(card)
        # Another scikit-learn may read the same state otherwise, and say nothing.
        for now, then in zip(_self_check(content["estimator"]), content["self_check"], strict=True):
            if not np.allclose(now, then, rtol=0, atol=1e-5):
                raise ValueError("it answers differently")
    except UserError:
        raise
    except Exception as error:
        raise UserError(
            f"{folder}: the model does not work here as it did when saved ({error}). Use "
            f"neurodx {card.get('neurodx')} with scikit-learn {card.get('scikit-learn')}, "
            "or train again."
        ) from error
    return content["estimator"]


def _self_check(estimator: Any) -> list[np.ndarray]:
    if estimator.members_ is None:
        return estimator.self_check()
    return [
        row for each in estimator.members_.by_name.values() for row in _self_check(each.estimator)
    ]
