"""Finished pieces of work on disk, so that a run that was stopped carries on from them."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
import safetensors.numpy

from neurodx.execution.output import Output
from neurodx.persistence.codec import decode, encode


@dataclass(frozen=True)
class Checkpoints:
    """Like a dict. Each file's name has its run's identity, so no other run takes it up."""

    folder: Path
    identity: str
    before_writing: Callable[[], None]

    @classmethod
    def of(cls, output: Output) -> Self:
        return cls(output.work / "folds", output.identity, output.require_ours)

    def __contains__(self, key: str) -> bool:
        return self._file(key).is_file()

    def __setitem__(self, key: str, value: Any) -> None:
        """A checkpoint appears whole, by one rename, or not at all."""
        arrays: dict[str, np.ndarray] = {}
        text = json.dumps(encode(value, arrays)).encode()
        self.before_writing()
        self.folder.mkdir(exist_ok=True)
        draft = self.folder / ".draft"
        draft.write_bytes(safetensors.numpy.save(arrays | {"json": np.frombuffer(text, np.uint8)}))
        draft.replace(self._file(key))

    def __getitem__(self, key: str) -> Any:
        arrays = safetensors.numpy.load(self._file(key).read_bytes())
        return decode(json.loads(arrays["json"].tobytes()), arrays, imported=True)

    def _file(self, key: str) -> Path:
        return self.folder / f"{key}.{self.identity}"
