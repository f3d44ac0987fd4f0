"""What is known of the people, as arrays to check a score against and as levels to tabulate by."""

import numpy as np
import pandas as pd

from neurodx.data.cohort import Cohort
from neurodx.data.meanings import Meaning, meaning_of
from neurodx.data.modalities import who_has
from neurodx.stats.intervals import are_sites
from neurodx.text.wording import figure

MISSING = "missing"
FEW_VALUES = 4  # a number with no more is a code, such as 0 and 1 for sex
MOST_LEVELS = 30
PEOPLE_FOR_A_TERM, MOST_TERMS = 10, 10  # of a regression
GAPS = "pattern of gaps"


def covariates_of(cohort: Cohort) -> pd.DataFrame:
    """A row for each subject, in the cohort's order, without those that nobody has."""
    own = {name: _typed(each) for name, each in cohort.covariates.reindex(cohort.subjects).items()}
    further = {name: each for name, each in _of_recordings(cohort).items() if name not in own}
    return pd.DataFrame(own | further, cohort.subjects).dropna(axis=1, how="all")


def candidates(cohort: Cohort) -> dict[str, np.ndarray]:
    """All that is known of the subjects, differs between them, and is no measurement.

    They are in the cohort's order, and in the form that `neurodx.stats.confounding` takes.
    """
    known = {**covariates_of(cohort), **_of_recordings(cohort)}
    if (sites := sites_of(cohort)) is not None and site_covariate(cohort) is None:
        known.setdefault("group" if "site" in known else "site", sites)
    known.setdefault(f"{cohort.segment} count", pd.Series(cohort.whole_counts))
    found = {
        str(name): as_array(each) for name, each in known.items() if each.nunique(dropna=False) > 1
    }
    if cohort.parts:
        for name, counts in who_has(cohort).items():
            if (has := counts > 0).nunique() > 1:
                found[f"having {name}"] = np.where(has, "yes", "no").astype(object)
    elif (gaps := _gaps(cohort)).size:
        found[GAPS] = gaps[:, 0] if gaps.shape[1] == 1 else gaps
    return found


def age_and_sex(cohort: Cohort) -> tuple[np.ndarray, np.ndarray]:
    """For each subject, over their recordings; NaN or "" where unknown. `F` and `female` agree."""
    known = {**covariates_of(cohort), **_of_recordings(cohort)}
    known = {meaning_of(str(name)): each for name, each in reversed(known.items())}
    nothing = pd.Series(np.nan, cohort.subjects)
    age = pd.to_numeric(known.get(Meaning.AGE, nothing), errors="coerce").to_numpy(float)
    sexes = ["" if pd.isna(each) else as_text(each) for each in known.get(Meaning.SEX, nothing)]
    return age, np.array([each[:1].casefold() for each in sexes], dtype=object)


def sites_of(cohort: Cohort) -> pd.Series | None:
    """Each subject's group, if the groups are few or large enough to be listed."""
    if cohort.groups is None or not are_sites(cohort.groups):
        return None
    return pd.Series(cohort.groups, cohort.subjects)


def site_covariate(cohort: Cohort) -> str | None:
    """The covariate that parts the subjects just as their sites do."""
    if (sites := sites_of(cohort)) is not None:
        for name, column in covariates_of(cohort).items():
            if np.array_equal(pd.factorize(column)[0], pd.factorize(sites)[0]):
                return name
    return None


def is_amount(column: pd.Series) -> bool:
    return pd.api.types.is_numeric_dtype(column) and column.nunique() > FEW_VALUES


def is_date(column: pd.Series) -> bool:
    return column.dtype.kind == "M"


def as_array(column: pd.Series) -> np.ndarray:
    """Floats for an amount or a date, and else levels."""
    if is_date(column):
        column = (column - column.min()) / pd.Timedelta(days=1)
    if is_amount(column):
        return column.to_numpy(dtype=float, na_value=np.nan)
    return column.to_numpy(dtype=object, na_value=None)


def _typed(column: pd.Series) -> pd.Series:
    """Text of which most values are numbers or dates becomes those; "90 or older" is 90."""
    if column.dtype.kind == "f":
        return column.replace([-np.inf, np.inf], np.nan)
    if column.dtype.kind == "m":
        return column / pd.Timedelta(days=1)
    if column.dtype.kind != "O" or column.nunique() <= FEW_VALUES:
        return column
    texts = column.astype("str")
    numbers = _typed(pd.to_numeric(texts, errors="coerce"))
    if numbers.nunique() > column.nunique() / 2:
        return numbers.fillna(pd.to_numeric(texts.str.extract(r"(\d+\.?\d*)", expand=False)))
    dates = pd.to_datetime(texts, errors="coerce", format="ISO8601", utc=True)
    return dates.dt.tz_localize(None) if dates.nunique() > column.nunique() / 2 else column


def _of_recordings(cohort: Cohort) -> dict[str, pd.Series]:
    """For each subject, the mean of an amount or a date over their recordings; or their levels."""
    if (recordings := cohort.recordings) is None:
        return {}
    columns = {} if recordings.covariates is None else {**recordings.covariates}
    if recordings.when is not None and recordings.when.dtype.kind == "M":
        columns.setdefault("recording date", pd.Series(recordings.when))
    found = {}
    for name, column in columns.items():
        by_subject = _typed(column).groupby(recordings.owners)
        joined = by_subject.agg(_levels if by_subject.obj.dtype.kind == "O" else "mean")
        found[name] = joined.set_axis(cohort.subjects)
    return found


def _levels(column: pd.Series) -> str | None:
    return " and ".join(sorted(set(map(str, column.dropna())))) or None


def _gaps(cohort: Cohort) -> np.ndarray:
    """Subject × component: the chief ways in which their shares of gaps in each column differ."""
    gaps = np.add.reduceat(np.isnan(cohort.values), cohort.starts, dtype=float)
    gaps = gaps.reshape(len(cohort), -1) / cohort.counts[:, None]
    gaps = gaps[:, np.ptp(gaps, axis=0) > 0]
    gaps -= gaps.mean(axis=0)
    _, sizes, directions = np.linalg.svd(gaps, full_matrices=False)
    chief = directions[sizes > 1e-9][: np.clip(len(cohort) // PEOPLE_FOR_A_TERM, 1, MOST_TERMS)]
    return (gaps @ chief.T).round(9)


def levels_of(column: pd.Series) -> dict[str, np.ndarray]:
    """Who is in each level. An amount is cut into thirds; text of too many levels has none."""
    values = as_array(column)
    known = pd.notna(values)
    if values.dtype.kind == "f":
        bands = np.nanquantile(values, [1 / 3, 2 / 3]).searchsorted(values)
        members = [known & (bands == band) for band in np.unique(bands[known])]
        levels = {_span(column[who]): who for who in members}
    elif column.nunique() <= min(MOST_LEVELS, max(len(column) / 2, FEW_VALUES)):
        texts = np.array([as_text(each) for each in column], dtype=object)
        levels = {text: known & (texts == text) for text in sorted(set(texts[known]))}
    else:
        return {}
    return levels if known.all() else levels | {MISSING: ~known | levels.get(MISSING, False)}


def _span(values: pd.Series) -> str:
    return " to ".join(dict.fromkeys(map(as_text, (values.min(), values.max()))))


def as_text(value: object) -> str:
    if isinstance(value, pd.Timestamp):
        return str(value.date())
    if not isinstance(value, float):
        return str(value)
    return str(int(value)) if value.is_integer() else figure(value)
