"""A classifier in a model folder, with a self-check against libraries that have changed."""

from collections.abc import Collection
from copy import copy
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from neurodx.errors import UserError
from neurodx.execution.output import claimed
from neurodx.models.protocols import Network, has_probabilities
from neurodx.persistence import folder as model_folder

if TYPE_CHECKING:
    from neurodx.classifier.estimator import SubjectClassifier


def save(classifier: "SubjectClassifier", folder: Path) -> None:
    stored = copy(classifier)
    del stored.card_  # It has a file of its own, for people to read.
    content = {"classifier": stored, "self_check": self_check(classifier)}
    files = model_folder.files(content, classifier.card_)
    with claimed(folder, {"command": "save"}) as out, out.publishing(model_folder.CARD) as draft:
        for name, data in files.items():
            (draft / name).write_bytes(data)


def load(folder: Path, trust: Collection[str] = ()) -> "SubjectClassifier":
    """From a model folder, or the output folder that holds one."""
    folder = folder / "model" if (folder / "model").is_dir() else folder
    card, decoded = model_folder.read(folder)
    try:
        content = decoded(trust)
        classifier = content["classifier"]
        classifier.card_ = card
        # Another scikit-learn may read the same state otherwise, and say nothing.
        for now, then in zip(self_check(classifier), content["self_check"], strict=True):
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
    return classifier


def self_check(classifier: "SubjectClassifier") -> list[np.ndarray]:
    """Each estimator's answers to fixed rows. A network is left out: it is only its weights."""
    asked = []
    for each in classifier.tasks_:
        if classifier.seen_ranges_ and not isinstance(each.model.estimator, Network):
            asked.append((each.model.estimator, classifier.seen_ranges_.rows()))
        if each.ranges:
            asked.append((each.decision.rule, each.ranges.rows()))
    return [
        estimator.predict_proba(rows) if has_probabilities(estimator) else estimator.predict(rows)
        for estimator, rows in asked
    ]
