"""The files of a model folder: a card for people, the objects as JSON, and their numbers.

Files
-----
model.json
    The format, classes, features, the cohort's size, held-out scores, versions and checksums.
chain.json
    The reader, input check, view, estimators, decision and quantiles, as type ids and fields.
arrays.safetensors
    Their numbers.
MLmodel, python_env.yaml, requirements.txt
    What MLflow needs.
"""

import hashlib
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy

from neurodx.errors import UserError
from neurodx.persistence.codec import Trust, decode, encode
from neurodx.persistence.legacy import format1, format2
from neurodx.persistence.mlmodel import mlflow_files

FORMAT = 3
MIGRATIONS = (format1, format2)  # each to the next format
CARD, CHAIN, ARRAYS = "model.json", "chain.json", "arrays.safetensors"
OF_THE_FILES = ("format", "sha256", "seal")  # the card's keys that are not about the model


def files(content: Any, card: dict[str, Any], outputs: dict[str, str]) -> dict[str, bytes]:
    arrays: dict[str, np.ndarray] = {}
    chain = json.dumps(encode(content, arrays)).encode()
    stored = {CHAIN: chain, ARRAYS: safetensors.numpy.save(arrays)}
    sums = {name: _sum(data) for name, data in stored.items()}
    whole = {"format": FORMAT, **card, "sha256": sums}
    stored[CARD] = json.dumps(whole | {"seal": _seal(whole)}, indent=2, ensure_ascii=False).encode()
    return stored | mlflow_files(card, outputs)


def within(folder: Path) -> Path:
    """A model folder itself, or the one in a run's output folder."""
    return folder / "model" if (folder / "model").is_dir() else folder


def read(folder: Path) -> tuple[dict[str, Any], Callable[[Trust], Any]]:
    """The card, and a function that rebuilds the content given the user's own types to trust."""
    if not (folder / CARD).is_file():
        raise UserError(f"{folder}: no {CARD} here. Give the model/ folder of a finished run.")
    try:
        card, stored = _verified(folder)
    except UserError:
        raise
    except (ValueError, LookupError, TypeError, FileNotFoundError) as error:
        raise UserError(
            f"{folder}: the model is damaged ({error}). Copy it again, or train again."
        ) from error

    def decoded(trust: Trust) -> Any:
        chain = json.loads(stored[CHAIN])
        for migration in MIGRATIONS[card["format"] - 1 :]:
            chain = migration.migrated(chain, card)
        return decode(chain, safetensors.numpy.load(stored[ARRAYS]), trust)

    return {key: value for key, value in card.items() if key not in OF_THE_FILES}, decoded


def _verified(folder: Path) -> tuple[dict[str, Any], dict[str, bytes]]:
    card = json.loads((folder / CARD).read_bytes())
    if card["format"] > FORMAT:
        raise UserError(
            f"{folder}: this model has format {card['format']}, and this neurodx reads up "
            f"to format {FORMAT}. Upgrade neurodx."
        )
    if _seal(card) != card["seal"]:
        raise ValueError(f"{CARD} does not match its checksum")
    stored = {name: (folder / name).read_bytes() for name in (CHAIN, ARRAYS)}
    for name, data in stored.items():
        if _sum(data) != card["sha256"][name]:
            raise ValueError(f"{name} does not match its checksum")
    return card, stored


def _seal(card: dict[str, Any]) -> str:
    return _sum(json.dumps({key: value for key, value in card.items() if key != "seal"}).encode())


def _sum(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
