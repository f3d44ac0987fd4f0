"""Finished folds on disk, so that a run that was stopped carries on from them."""

import shutil
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import safetensors.numpy

from neurodx.evaluation.records import Outcome

PASSES, MODEL = "passes.safetensors", "model"


@dataclass(frozen=True)
class Store:
    folder: Path

    def __contains__(self, key: str) -> bool:
        return (self.folder / key).is_dir()

    def put(self, key: str, outcome: Outcome, model: dict[str, bytes]) -> None:
        """A fold appears whole, by one rename, or not at all."""
        draft = self.folder / ".draft"
        shutil.rmtree(draft, ignore_errors=True)
        draft.mkdir(parents=True)
        for name, parts in outcome.tables.items():
            pd.concat(parts, ignore_index=True).to_parquet(draft / f"{name}.parquet")
        if outcome.passes:
            arrays = {name: np.ascontiguousarray(each) for name, each in outcome.passes.items()}
            (draft / PASSES).write_bytes(safetensors.numpy.save(arrays))
        for name, content in model.items():
            (draft / MODEL).mkdir(exist_ok=True)
            (draft / MODEL / name).write_bytes(content)
        draft.rename(self.folder / key)

    def tables(self, key: str) -> dict[str, pd.DataFrame]:
        files = sorted((self.folder / key).glob("*.parquet"))
        return {file.stem: pd.read_parquet(file) for file in files}
