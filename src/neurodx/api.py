"""Cohorts and models from files, and the shipped experiments, for a notebook."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any, cast
from warnings import warn

import pandas as pd

from neurodx.arguments import checked
from neurodx.data.checks import check_people
from neurodx.data.cohort import Cohort
from neurodx.data.reader import existing
from neurodx.errors import UserError, require_flag, wrong_kind
from neurodx.presets import reader_of_kind
from neurodx.tracking.model import SCHEMES, download_model

if TYPE_CHECKING:  # scikit-learn takes a second, and a mistyped path should not wait for it.
    from neurodx.estimators.base import SubjectEstimator

STORE = "sqlite:///mlflow.db"


@checked
def read(source: pd.DataFrame | Path | str, kind: str = "table", **settings: Any) -> Cohort:
    """Read, clean and check a cohort. Labels are optional.

    What was left out or repaired is logged to `neurodx`, and so shown unless you silence that.
    `cohort.columns` gives each column's role, and why.

    Parameters
    ----------
    source : DataFrame or path
        A table with a row for each segment, a file or a folder; or "simulated", or "published".
    kind : str
        The reader, as `data=` names it on the command line: "table", "gait", "sca2", …
    **settings
        That reader's `data.*` keys, such as `subject`, `label`, `target`, `when` or `group`.

    Examples
    --------
    >>> import neurodx, pandas as pd
    >>> table = pd.DataFrame({"patient": list("aabb"), "label": ["pd"] * 2 + ["control"] * 2})
    >>> cohort = neurodx.read(table.assign(speed=[0.9, 0.8, 1.3, 1.2]), subject="patient")
    >>> len(cohort), cohort.features
    (2, ('speed',))
    """
    reader = reader_of_kind(kind, settings)
    if isinstance(source, pd.DataFrame):
        cohort = reader.read(source)
        cohort = replace(cohort, reader=reader.settled(cohort))
    else:
        cohort = reader.load(str(source))
    check_people(cohort)
    cohort.tell()
    return cohort


@checked
def load(model: Path | str, *, tracking_uri: str | None = STORE, trust: Any = ()) -> Any:
    """Open a saved model. No code is run from it.

    Parameters
    ----------
    model : path or str
        A model folder, a run's output folder, or a runs:/ or models:/ address.
    tracking_uri : str
        The MLflow store behind such an address.
    trust : list
        Your own classes and functions that the model may hold, or their names, as "mine.Net".

    Examples
    --------
    >>> classifier = neurodx.load("outputs/mine/model")  # doctest: +SKIP
    >>> classifier.predict("new_people.csv")  # doctest: +SKIP
    """
    folder = None if str(model).startswith(SCHEMES) else existing(model)
    trust = [trust] if isinstance(trust, str) or callable(trust) else trust

    from neurodx.estimators import saved

    if folder:
        return saved.load(folder, trust)
    with TemporaryDirectory(prefix="neurodx-") as scratch:
        return saved.load(download_model(str(model), tracking_uri, Path(scratch)), trust)


@checked
def predict(
    model: "SubjectEstimator | Path | str",
    input: Cohort | pd.DataFrame | Path | str,
    *,
    output_dir: Path | str | None = None,
    sensitivity: float | None = None,
    threshold: float | None = None,
    prevalence: float | None = None,
    positive: str | None = None,
    tracking_uri: str | None = STORE,
    trust: Any = (),
) -> pd.DataFrame:
    """A row for each subject: the diagnosis, its probabilities, how sure it is, and why.

    Parameters
    ----------
    model, tracking_uri, trust
        As for `neurodx.load`. The model may also be a fitted classifier.
    input : DataFrame, path or Cohort
        New people, in any form that training takes. Labels are not needed.
    output_dir : path, optional
        A new folder for all that `neurodx predict` writes: the table, and each person's page.
    sensitivity, threshold, prevalence, positive : optional
        In place of the model's own, for these answers only.

    Examples
    --------
    >>> neurodx.predict("outputs/mine", "new_people.csv")  # doctest: +SKIP
    """
    people = existing(input) if isinstance(input, Path | str) else input
    if isinstance(model, Path | str):
        model = cast("SubjectEstimator", load(model, tracking_uri=tracking_uri, trust=trust))
    elif isinstance(model, type) or not hasattr(model, "under"):
        raise wrong_kind("model", model, "a fitted estimator, as results.classifier, or its folder")
    model = model.under(
        sensitivity=sensitivity, threshold=threshold, prevalence=prevalence, positive=positive
    )
    if output_dir is None:
        return model.predict(people)

    from neurodx.execution.output import claimed
    from neurodx.reporting.subject.pages import publish

    cohort = model.read(people)
    if not isinstance(people, Cohort):
        cohort.tell()
    with claimed(Path(output_dir).expanduser(), {}) as out:
        table, unlike = publish(model, cohort, out)
    if unlike:
        warn(unlike, stacklevel=3)
    return table


@checked
def compare(
    *runs: Any,
    paired: bool = True,
    output_dir: Path | str | None = None,
    tracking_uri: str | None = STORE,
) -> pd.DataFrame:
    """A row for each run, task and method: its scores, and their difference from the first run's.

    Parameters
    ----------
    *runs : Results, path or str
        What `cross_validate` or `evaluate` gave, output folders, or runs:/ addresses. One list of
        them will do, or one dict by name.
    paired : bool
        False lists runs on any people and splits, without differences.
    output_dir : path, optional
        A new folder for all that `neurodx compare` writes.
    tracking_uri : str
        The MLflow store behind such an address.

    Examples
    --------
    >>> neurodx.compare(results, "outputs/other")  # doctest: +SKIP
    """
    from neurodx.evaluation import comparison
    from neurodx.reporting.comparison import publish
    from neurodx.tracking.runs import named, opened

    require_flag("paired", paired)
    given = runs[0] if len(runs) == 1 and isinstance(runs[0], list | tuple | Mapping) else runs
    if not given:
        raise UserError("Name the runs to compare, as in compare(results, other_results).")
    if isinstance(given, Mapping):
        by_name = {str(name): opened(run, tracking_uri)[1] for name, run in given.items()}
    else:
        by_name = named(given, tracking_uri)
    rows = comparison.compare(by_name, paired)
    if output_dir is not None:
        publish(rows, Path(output_dir).expanduser())
    return rows
