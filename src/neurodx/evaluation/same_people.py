"""Whether two runs' subjects of the same names are the same people. Any study has a `P01`."""

import zlib
from collections.abc import Iterator

import numpy as np
import pandas as pd

from neurodx.data.cohort import Cohort
from neurodx.data.files.names import key
from neurodx.evaluation.results import Results
from neurodx.evaluation.tables.covariates import covariates_of, is_amount

MOST_COLUMNS = 32
RUN = 3  # successive values of an example


def ranks(cohort: Cohort) -> pd.DataFrame:
    """`ranks.csv`: each subject's rank within their class in some columns, which cleaning keeps."""
    # Chosen by name, so that runs with partly the same columns keep partly the same ones.
    order = np.argsort([zlib.crc32(key(name).encode()) for name in cohort.features])[:MOST_COLUMNS]
    medians = pd.DataFrame(cohort.values[:, order]).groupby(cohort.owners).median()
    amounts = {name: each for name, each in covariates_of(cohort).items() if is_amount(each)}
    values = np.column_stack([medians, *(each.astype(float) for each in amounts.values())])
    names = [*(cohort.features[column] for column in order), *amounts]
    kinds = ["measure"] * len(order) + ["covariate"] * len(amounts)
    return pd.DataFrame(
        {
            "kind": np.repeat(kinds, len(cohort)),
            "feature": np.repeat(names, len(cohort)),
            "subject": np.tile(cohort.subjects, len(names)),
            "rank": pd.DataFrame(values).groupby(cohort.labels).rank().to_numpy().T.ravel(),
        }
    )


def difference(first: Results, second: Results) -> str | None:
    """Why they are other people, or None. Runs with no column in common go by names and labels."""
    if first.summary["data"]["fingerprint"] == second.summary["data"]["fingerprint"]:
        return None
    ours, theirs = _people(first), _people(second)
    if first.summary["simulated"] != second.summary["simulated"]:
        return "one is simulated"
    if not ours.index.equals(theirs.index):
        return f"only one has {ours.index.symmetric_difference(theirs.index)[0]}"
    if (unlike := ours["label"] != theirs["label"]).any():
        return f"{unlike.idxmax()} has two diagnoses"
    if "ranks" in first.tables and "ranks" in second.tables:
        alike = all(_agreements(first.tables["ranks"], second.tables["ranks"], ours["label"]))
    else:
        alike = _alike_without_ranks(first, second)
    return None if alike else "subjects of the same name have unrelated values"


def _people(run: Results) -> pd.DataFrame:
    return run.tables["split"].drop_duplicates("subject").set_index("subject").sort_index()


def _agreements(first: pd.DataFrame, second: pd.DataFrame, labels: pd.Series) -> Iterator[bool]:
    """For the measures and for the covariates that both have."""
    tables = [each.assign(feature=each["feature"].map(key)) for each in (first, second)]
    both = pd.merge(*tables, on=["kind", "feature", "subject"]).dropna()
    for _, rows in both.groupby("kind"):
        within = [rows["feature"], rows["subject"].map(labels)]
        if (related := _related(rows[["rank_x", "rank_y"]], within, len(labels))) is not None:
            yield related


def _related(pairs: pd.DataFrame, within: list[pd.Series], people: int) -> bool | None:
    """Whether two columns go together as strangers' would not. None if either never varies."""
    x, y = (pairs - pairs.groupby(within).transform("mean")).to_numpy().T
    if not (x.any() and y.any()):
        return None
    return bool(x @ y / np.sqrt((x @ x) * (y @ y)) > min(3.5 / np.sqrt(people), 0.9))


def _alike_without_ranks(first: Results, second: Results) -> bool:
    """Results of 0.1.0 have only the segment counts, and examples of the first column."""
    ours, theirs = ([*map(key, run.summary["data"]["features"])] for run in (first, second))
    if not set(ours) & set(theirs):
        return True
    people = _people(first)
    counts = pd.concat([people["segments"], _people(second)["segments"]], axis=1, keys=["x", "y"])
    related = _related(counts.rank(), [people["label"]], len(people))
    if ours[0] != theirs[0]:
        return related is not False
    found, wanted = _example_runs(first), _example_runs(second)
    return bool(related) or len(found & wanted) > min(len(found), len(wanted)) / 2


def _example_runs(run: Results) -> set[tuple[object, ...]]:
    found = set()
    for subject, rows in run.tables["examples"].groupby("subject"):
        values = [f"{value:.6g}" for value in rows["value"]]
        starts = range(max(len(values) - RUN + 1, 1))
        found |= {(subject, *values[start : start + RUN]) for start in starts}
    return found
