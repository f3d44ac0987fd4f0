"""Facts about the people, as numbers to fit on and as levels to tabulate by."""

import numpy as np
import pandas as pd

from neurodx.data.cohort import Cohort
from neurodx.text.wording import figure

MISSING = "missing"
FEW_VALUES = 4  # a number with no more is a code, such as 0 and 1 for sex
MOST_LEVELS = 30
SITE_SIZE = 5  # smaller groups, if they are many, are families and get no rows of their own


def covariates_of(cohort: Cohort) -> pd.DataFrame:
    """In the cohort's order, without those that nobody has."""
    return cohort.covariates.reindex(cohort.subjects).dropna(axis=1, how="all")


def sites_of(cohort: Cohort) -> pd.Series | None:
    """Each subject's group, if the groups are few or large enough to be listed."""
    if cohort.groups is None:
        return None
    sites = pd.Series(cohort.groups, cohort.subjects)
    return sites if sites.nunique() <= max(len(sites) / SITE_SIZE, FEW_VALUES) else None


def is_amount(column: pd.Series) -> bool:
    return pd.api.types.is_numeric_dtype(column) and column.nunique() > FEW_VALUES


def as_numbers(column: pd.Series) -> np.ndarray:
    """Subject × input: an amount itself, or a flag for each level; and a flag for gaps."""
    if is_amount(column):
        values = column.to_numpy(dtype=float, na_value=np.nan)
        return np.column_stack([values, np.isnan(values)] if column.hasnans else [values])
    codes, _ = pd.factorize(column, use_na_sentinel=False)
    sizes = np.bincount(codes)
    commonest = np.argsort(-sizes, kind="stable")[:MOST_LEVELS]
    # One flag tells two levels apart, and one person's own level tells nothing of anyone else.
    flagged = commonest[: 1 if len(sizes) == 2 else max((sizes > 1).sum(), 1)]
    return (codes[:, None] == flagged).astype(float)


def levels_of(column: pd.Series) -> dict[str, np.ndarray]:
    """Who is in each level. An amount is cut into thirds; text of too many levels has none."""
    known = column.notna().to_numpy()
    if is_amount(column):
        values = column.to_numpy(dtype=float, na_value=np.nan)
        bands = np.nanquantile(values, [1 / 3, 2 / 3]).searchsorted(values)
        members = [known & (bands == band) for band in np.unique(bands[known])]
        levels = {_span(values[who]): who for who in members}
    elif column.nunique() <= min(MOST_LEVELS, max(len(column) / 2, FEW_VALUES)):
        texts = np.array([_text(each) for each in column], dtype=object)
        levels = {text: known & (texts == text) for text in sorted(set(texts[known]))}
    else:
        return {}
    return levels if known.all() else levels | {MISSING: ~known | levels.get(MISSING, False)}


def _span(values: np.ndarray) -> str:
    return " to ".join(dict.fromkeys(map(_text, (values.min(), values.max()))))


def _text(value: object) -> str:
    if not isinstance(value, float):
        return str(value)
    return str(int(value)) if value.is_integer() else figure(value)
