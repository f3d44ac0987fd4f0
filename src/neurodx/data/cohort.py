"""The cohort: subjects with one diagnosis and many segments each."""

import hashlib
import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd


@dataclass(frozen=True, eq=False)
class Cohort:
    """Each subject's segments lie together in `values`, in time order; NaN marks a gap."""

    values: np.ndarray  # segment × feature; a view may make it segment × channel × time
    counts: np.ndarray  # segments per subject, each at least 1
    subjects: np.ndarray  # names
    labels: np.ndarray  # a class name per subject; "" where unknown
    classes: tuple[str, ...]
    features: tuple[str, ...]  # names along axis 1 of `values`
    units: tuple[str, ...]  # one per feature; "" where it has none
    waveform: bool = False  # a row is a waveform, and not one time step of several channels
    segment: str = "segment"  # what a row is called: "saccade", "stride"
    name: str = "cohort"
    simulated: bool = False
    covariates: pd.DataFrame = field(default_factory=pd.DataFrame)  # indexed by subject name
    notes: tuple[str, ...] = ()  # what reading found, left out or repaired, in sentences

    @classmethod
    def from_rows(
        cls,
        values: np.ndarray,
        owners: Sequence[str] | np.ndarray | pd.Series,
        labels: Mapping[str, str],
        features: Sequence[str],
        **details: Any,
    ) -> Self:
        """Gather rows by the subject that owns each. Subjects are sorted: als2 before als10."""
        codes, names = pd.factorize(pd.Series(owners))
        subjects = sorted(names, key=_natural_order)
        ranks = pd.Index(subjects).get_indexer(names)[codes]
        details.setdefault("classes", tuple(sorted(set(labels.values()) - {""})))
        details.setdefault("units", ("",) * len(features))
        return cls(
            values=np.asarray(values, dtype=np.float64)[np.argsort(ranks, kind="stable")],
            counts=np.bincount(ranks),
            subjects=np.array(subjects, dtype=object),
            labels=np.array([labels.get(name, "") for name in subjects], dtype=object),
            features=tuple(features),
            **details,
        )

    def __len__(self) -> int:
        return len(self.subjects)

    @cached_property
    def owners(self) -> np.ndarray:
        """For each segment, the position of its subject."""
        return np.repeat(np.arange(len(self)), self.counts)

    @cached_property
    def starts(self) -> np.ndarray:
        """For each subject, the position of its first segment."""
        return np.cumsum(self.counts) - self.counts

    def recordings(self) -> list[np.ndarray]:
        """The segments of each subject."""
        return np.split(self.values, self.starts[1:])

    def take(self, chosen: np.ndarray) -> Self:
        """The subjects that a mask or positions choose, in the cohort's own order."""
        keep = np.zeros(len(self), dtype=bool)
        keep[chosen] = True
        return replace(
            self,
            values=self.values[keep[self.owners]],
            counts=self.counts[keep],
            subjects=self.subjects[keep],
            labels=self.labels[keep],
        )

    @cached_property
    def fingerprint(self) -> str:
        """A hash of the subjects, their labels and their values, wherever they were read from."""
        names = [list(self.subjects), list(self.labels), self.counts.tolist(), self.features]
        digest = hashlib.sha256(json.dumps(names).encode())
        digest.update(np.ascontiguousarray(self.values).data)
        return digest.hexdigest()[:16]

    def marks(self) -> list[str]:
        """A short hash of each subject's recording, which knows it again under any name."""
        return [hashlib.sha256(rows.tobytes()).hexdigest()[:12] for rows in self.recordings()]


def _natural_order(name: str) -> tuple[list[str | int], str]:
    parts = re.split(r"([0-9]{1,18})", name.casefold())
    return [int(part) if odd % 2 else part for odd, part in enumerate(parts)], name
