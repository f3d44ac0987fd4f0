"""The saved model: all that `predict` needs, with no pickle and no subject's name."""

import hashlib
import json
from collections.abc import Collection
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
import safetensors.numpy
import sklearn

from neurodx.data import prepared
from neurodx.data.cohort import Cohort
from neurodx.data.reader import PLACES, Reader
from neurodx.diagnosis.codec import decode, encode
from neurodx.diagnosis.diagnoser import Diagnoser
from neurodx.diagnosis.guard import Guard
from neurodx.diagnosis.mlmodel import mlflow_files, request_columns
from neurodx.diagnosis.norms import Norms
from neurodx.diagnosis.scheme import answering
from neurodx.errors import UserError
from neurodx.views.segments import Rows

FORMAT = 1
CARD, CHAIN, ARRAYS = "model.json", "chain.json", "arrays.safetensors"


@dataclass(frozen=True)
class SavedModel:
    reader: Reader
    features: tuple[str, ...]  # that the reader must find
    guard: Guard
    diagnoser: Diagnoser
    norms: Norms  # of the features as they are read
    seen_norms: Norms | None  # of the features as the view shows them, unless it shows windows
    rehearsed: tuple[np.ndarray, ...] = ()  # what `rehearse` gave when the model was saved
    card: dict[str, Any] = field(default_factory=dict)  # the cohort, and held-out scores

    @classmethod
    def of(cls, diagnoser: Diagnoser, reader: Reader, training: Cohort) -> Self:
        """Keep only the tasks that the diagnosis comes from."""
        tasks = answering([step.task for step in diagnoser.steps])
        steps = tuple(step for step in diagnoser.steps if step.task in tasks)
        card = {
            "simulated": training.simulated,
            "classes": training.classes,
            "features": training.features,
            "units": training.units,
            "waveform": training.waveform,
            "request": request_columns(reader, training),
            "cohort": {
                "name": training.name,
                "segment": training.segment,
                "subjects": {c: int(np.sum(training.labels == c)) for c in training.classes},
                "segments": int(training.counts.sum()),
            },
            "scikit-learn": sklearn.__version__,
        }
        seen = diagnoser.view(training)
        model = cls(
            _without_places(reader),
            training.features,
            Guard.around(training),
            replace(diagnoser, steps=steps),
            Norms.of_segments(training),
            Norms.of_segments(seen) if seen.values.ndim == 2 else None,
            card=card,
        )
        return replace(model, rehearsed=model.rehearse())

    def read(self, source: Path | pd.DataFrame) -> Cohort:
        """New people, described as the training cohort was: a view may go by units and kind."""
        if isinstance(source, Path) and source.suffix == prepared.SUFFIX:
            return Rows(self.features)(self.reader.load(str(source)))
        cohort, card = self.reader.read_new(source, self.features), self.card
        trained = card["cohort"]
        if trained["segments"] == sum(trained["subjects"].values()) and cohort.counts.max() > 1:
            raise UserError(
                f"Subject '{cohort.subjects[cohort.counts.argmax()]}' has {cohort.counts.max()} "
                "rows, and the model learned from one row a subject. Give each row its own subject."
            )
        units, segment = tuple(card["units"]), trained["segment"]
        return replace(cohort, units=units, waveform=card["waveform"], segment=segment)

    def rehearse(self) -> tuple[np.ndarray, ...]:
        """Each estimator's answers to fixed rows. A network is left out: it is only its weights."""
        asked = []
        for step in self.diagnoser.steps:
            if self.seen_norms and not hasattr(step.judge.estimator, "weights_"):
                asked.append((step.judge.estimator, self.seen_norms))
            if step.norms:
                asked.append((step.decision.rule, step.norms))
        return tuple(
            getattr(estimator, "predict_proba", estimator.predict)(norms.rows())
            for estimator, norms in asked
        )

    def files(self) -> dict[str, bytes]:
        arrays: dict[str, np.ndarray] = {}
        chain = json.dumps(encode(replace(self, card={}), arrays)).encode()
        files = {CHAIN: chain, ARRAYS: safetensors.numpy.save(arrays)}
        sums = {name: _sum(content) for name, content in files.items()}
        files[CARD] = _sealed({"format": FORMAT, **self.card, "sha256": sums})
        return files | mlflow_files(self.card["request"], self.diagnoser.classes)

    @classmethod
    def load(cls, folder: Path, trust: Collection[str] = ()) -> Self:
        if not (folder / CARD).is_file():
            raise UserError(f"{folder}: no {CARD} here. Give the model/ folder of a finished run.")
        try:
            card, files = _verified(folder)
        except UserError:
            raise
        except (ValueError, LookupError, TypeError, FileNotFoundError) as error:
            raise UserError(
                f"{folder}: the model is damaged ({error}). Copy it again, or train again."
            ) from error
        try:
            arrays = safetensors.numpy.load(files[ARRAYS])
            model = replace(decode(json.loads(files[CHAIN]), arrays, trust), card=card)
            # Another scikit-learn may read the same state otherwise, and say nothing.
            for now, then in zip(model.rehearse(), model.rehearsed, strict=True):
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
        return model


def add_to_card(folder: Path, facts: dict[str, Any]) -> None:
    """Held-out scores are known only after the model is saved."""
    card = json.loads((folder / CARD).read_bytes())
    (folder / CARD).write_bytes(_sealed(card | facts))


def _without_places(reader: Reader) -> Reader:
    """Paths and addresses tell of people and machines. Only a table of labels' name is of use."""
    places = {each.name: each.default for each in fields(reader) if each.name in PLACES}
    if labels := getattr(reader, "labels", None):
        places["labels"] = Path(labels).name
    return replace(reader, **places)


def _verified(folder: Path) -> tuple[dict[str, Any], dict[str, bytes]]:
    card = json.loads((folder / CARD).read_bytes())
    if card["format"] > FORMAT:
        raise UserError(
            f"{folder}: this model has format {card['format']}, and this neurodx reads up "
            f"to format {FORMAT}. Upgrade neurodx."
        )
    if json.loads(_sealed(card))["seal"] != card["seal"]:
        raise ValueError(f"{CARD} does not match its checksum")
    files = {name: (folder / name).read_bytes() for name in (CHAIN, ARRAYS)}
    for name, content in files.items():
        if _sum(content) != card["sha256"][name]:
            raise ValueError(f"{name} does not match its checksum")
    return card, files


def _sealed(card: dict[str, Any]) -> bytes:
    facts = {key: value for key, value in card.items() if key != "seal"}
    seal = _sum(json.dumps(facts).encode())
    return json.dumps(facts | {"seal": seal}, indent=2, ensure_ascii=False).encode()


def _sum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
