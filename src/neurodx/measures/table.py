"""The table of measures: a row for each recording."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import pandas as pd

from neurodx.data.cohort import Cohort
from neurodx.measures.part import Part

OF_SEVERAL = "Over all this person's recordings:"


def table_of(parts: Sequence[Part]) -> pd.DataFrame:
    """By subject. A measure keeps its name, and another column of that name gives way."""
    measures = pd.concat([pd.DataFrame(part.values.T, columns=part.names) for part in parts])
    about = pd.concat([_about(part) for part in parts])
    about = about.rename(columns=lambda name: f"{name}_" if name in measures else name)
    columns = [about.iloc[:, :-1], measures, about.iloc[:, -1:]]
    table = pd.concat([each.reset_index(drop=True) for each in columns], axis=1)
    return table.take(about.index.argsort(kind="stable")).reset_index(drop=True)


def _about(part: Part) -> pd.DataFrame:
    """Indexed by the subject's position, with the repairs last."""
    cohort, recordings = part.cohort, part.recordings
    subjects = cohort.subjects[recordings.owners]
    columns = {"subject": subjects, "recording": recordings.names}
    if part.modality:
        columns["modality"] = np.full(len(subjects), part.modality, dtype=object)
    columns["label"] = cohort.labels[recordings.owners]
    if cohort.groups is not None:
        columns["group"] = cohort.groups[recordings.owners]
    if recordings.when is not None:
        dated = {"when": recordings.when} if recordings.when.dtype.kind == "M" else {}
        columns |= dated | {"years": recordings.years}
    known = dict(cohort.covariates.reindex(subjects).items())
    if recordings.covariates is not None:
        known |= dict(recordings.covariates.items())
    if recordings.scores is not None:
        known[cohort.target] = pd.Series(recordings.scores)
    own = {f"{cohort.segment}s": recordings.counts}
    own["repairs"] = _repairs(cohort)[recordings.owners]
    for name, values in known.items():
        columns[f"{name}_" if name in columns or name in own else name] = values.to_numpy()
    return pd.DataFrame(columns | own, recordings.owners)


def _repairs(cohort: Cohort) -> np.ndarray:
    """For each subject. Readers tally them by person, and not by recording."""
    sizes = Counter(cohort.apart().subjects)
    said = {
        name: " ".join([OF_SEVERAL, *each.sentences] if sizes[name] > 1 else each.sentences)
        for name, each in cohort.repairs.items()
    }
    return np.array([said.get(name, "") for name in cohort.subjects], dtype=object)
