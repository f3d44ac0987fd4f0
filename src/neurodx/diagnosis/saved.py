"""The saved model: all that `predict` needs, in three files and with no pickle."""

import hashlib
import json
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import safetensors.numpy

from neurodx.data.cohort import Cohort
from neurodx.data.reader import Reader
from neurodx.diagnosis.codec import decode, encode
from neurodx.diagnosis.diagnoser import Diagnoser
from neurodx.diagnosis.guard import Guard
from neurodx.diagnosis.scheme import answering
from neurodx.errors import UserError

FORMAT = 1
CARD, CHAIN, ARRAYS = "model.json", "chain.json", "arrays.safetensors"


@dataclass(frozen=True)
class SavedModel:
    reader: Reader
    features: tuple[str, ...]  # that the reader must find
    guard: Guard
    diagnoser: Diagnoser
    card: dict[str, Any] = field(default_factory=dict)  # for people: cohort, held-out scores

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
            "cohort": {
                "name": training.name,
                "segment": training.segment,
                "subjects": {c: int(np.sum(training.labels == c)) for c in training.classes},
                "segments": int(training.counts.sum()),
            },
        }
        guard = Guard.around(training)
        return cls(reader, training.features, guard, replace(diagnoser, steps=steps), card)

    def files(self) -> dict[str, bytes]:
        arrays: dict[str, np.ndarray] = {}
        chain = json.dumps(encode(replace(self, card={}), arrays)).encode()
        files = {CHAIN: chain, ARRAYS: safetensors.numpy.save(arrays)}
        sums = {name: hashlib.sha256(content).hexdigest() for name, content in files.items()}
        return files | {CARD: _written({"format": FORMAT, **self.card, "sha256": sums})}

    @classmethod
    def load(cls, folder: Path, trust: Collection[str] = ()) -> Self:
        if not (folder / CARD).is_file():
            raise UserError(f"{folder}: no {CARD} here. Give the model/ folder of a finished run.")
        try:
            card = json.loads((folder / CARD).read_bytes())
            if card["format"] > FORMAT:
                raise UserError(
                    f"{folder}: this model has format {card['format']}, and this neurodx reads up "
                    f"to format {FORMAT}. Upgrade neurodx."
                )
            files = {name: (folder / name).read_bytes() for name in (CHAIN, ARRAYS)}
            for name, content in files.items():
                if hashlib.sha256(content).hexdigest() != card["sha256"][name]:
                    raise ValueError(f"{name} does not match its checksum")
            arrays = safetensors.numpy.load(files[ARRAYS])
            return replace(decode(json.loads(files[CHAIN]), arrays, trust), card=card)
        except UserError:
            raise
        except Exception as error:
            raise UserError(
                f"{folder}: the model is damaged ({error}). Copy it again, or train again."
            ) from error


def add_to_card(folder: Path, facts: dict[str, Any]) -> None:
    """Held-out scores are known only after the model is saved."""
    card = json.loads((folder / CARD).read_bytes())
    (folder / CARD).write_bytes(_written(card | facts))


def _written(card: dict[str, Any]) -> bytes:
    return json.dumps(card, indent=2, ensure_ascii=False).encode()
