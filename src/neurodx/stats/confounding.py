"""Whether a covariate may explain why held-out scores go with the truth: a class or a number.

It may if it goes with the truth itself, and the scores no longer do among people who are alike in
it. People are alike if they share a level or are next to each other in an amount, so the adjustment
is as fine as the cohort allows, whatever the shape of the covariate's effect.

A covariate is an array with a row for each person. Floats are amounts, and a matrix of them is one
covariate with several columns. Any other type holds levels. NaN and None are gaps.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.linalg import orth
from scipy.special import chdtrc, ndtr

from neurodx.stats.intervals import TAIL

ALPHA = 2 * TAIL
NEIGHBOURS = 5  # at most, in a set of people who are alike but not equal
# A covariate that parts the classes, even as a band, still leaves two mixed sets at its borders.
LEAST_OVERLAP = 2 * NEIGHBOURS
APART = 0.1  # of a class's variance, at most, is left in the sets of a covariate that parts it
KNOTS = 0, 0.5  # of the broken line, over ranks, for the trend that an amount has within the sets
# Cross-validated people train each other's models. benchmarks/verdict.py checks this factor.
TRAINING = 1.3


class Finding(NamedTuple):
    p_truth: float  # were the covariate unrelated to the truth
    p_remains: float  # one-sided, were the scores unrelated to it too; NaN without overlap

    @property
    def goes_with_truth(self) -> bool:
        return bool(self.p_truth < ALPHA)

    @property
    def overlaps(self) -> bool:
        return not np.isnan(self.p_remains)

    @property
    def remains(self) -> bool:
        return bool(self.p_remains < TAIL)

    @property
    def confounds(self) -> bool:
        return self.goes_with_truth and not self.remains


class Scored(NamedTuple):
    """Held-out people, a row for each."""

    truth: np.ndarray  # person × class, as flags; or one column of ranks
    scores: np.ndarray  # the same shape, as ranks
    groups: np.ndarray  # a number for each family
    trained: bool

    @classmethod
    def of(
        cls,
        truth: np.ndarray,
        scores: np.ndarray,
        groups: np.ndarray | None = None,
        trained: bool = True,
    ) -> "Scored":
        """From class numbers and person × class scores, or from numbers and their estimates.

        Those with NaN for a score take no part. `trained` is False for a frozen model.
        """
        if scores.ndim == 2:
            truth = np.eye(scores.shape[1])[truth]
        else:
            truth, scores = _ranks(truth[:, None]), scores[:, None]
        groups = np.arange(len(truth)) if groups is None else pd.factorize(groups)[0]
        return cls(truth, _ranks(scores), groups, trained)

    def take(self, chosen: np.ndarray) -> "Scored":
        return Scored(self.truth[chosen], self.scores[chosen], self.groups[chosen], self.trained)


def beside(scored: Scored, *covariates: np.ndarray) -> Finding:
    """Of one covariate, or of several together."""
    answered = ~np.isnan(scored.scores + scored.truth).any(axis=1)
    if not answered.any():
        return Finding(1, np.nan)
    scored, (first, *others) = scored.take(answered), [each[answered] for each in covariates]
    if others or first.ndim == 2:
        terms = _terms([first, *others])
        sets = alike(scored.truth, [first, *others])
        return Finding(_p_terms(scored.truth, terms), _p_remains(scored, sets, terms))
    # Unknown values may differ, so those people are alike only in that they lack one.
    known = pd.notna(first)
    found = [_of_column(scored.take(known), first[known])] if known.any() else []
    if not known.all():
        found.append(_of_column(scored, known))
    return min(found, key=lambda each: (not each.confounds, each.p_truth))


def confounders(
    scored: Scored,
    covariates: Mapping[str, np.ndarray],
    apart: Mapping[str, np.ndarray] | None = None,
) -> tuple[list[str], dict[str, Finding]]:
    """The names of those that may explain the scores, and what was found of each by itself.

    Where none does alone, those that go with the truth are named if they do so together.
    `apart` has, for a covariate, people among whom alone the signal may also show that it remains.
    """

    def tested(*names: str) -> Finding:
        found = beside(scored, *(covariates[name] for name in names))
        for who in (mask for name, mask in (apart or {}).items() if name in names):
            own = beside(scored.take(who), *(covariates[name][who] for name in names))
            found = found._replace(p_remains=float(np.fmin(found.p_remains, own.p_remains)))
        return found

    findings = {name: tested(name) for name in covariates}
    named = [name for name, each in findings.items() if each.confounds]
    related = [name for name, each in findings.items() if each.goes_with_truth]
    if not named and len(related) > 1:
        named = [] if tested(*related).remains else related
    return named, findings


def alike(
    truth: np.ndarray, covariates: Sequence[np.ndarray], most: int = NEIGHBOURS
) -> np.ndarray:
    """The number of each person's set. In several columns, alike is what predicts a like truth."""
    first = covariates[0]
    if len(covariates) > 1 or first.ndim == 2:
        basis = _basis(_terms(covariates))
        points = (basis @ (basis.T @ truth)).round(9)
    elif _is_amount(first):
        points = first[:, None]
    else:
        return _levels(first)
    sets, known = np.full(len(points), -1), np.flatnonzero(~np.isnan(points[:, 0]))
    for number, members in enumerate(_halved(points, known, most) if len(known) else ()):
        sets[members] = number
    return pd.factorize(sets)[0]


def _halved(points: np.ndarray, members: np.ndarray, most: int) -> Iterator[np.ndarray]:
    """Cut where the two sides differ most, and again, until few are left or all are equal."""
    own = points[members]
    spreads = own.std(axis=0)
    values = own[:, np.argmax(spreads >= spreads.max() * (1 - 1e-6))]  # of equals, the first
    distinct, counts = np.unique(values, return_counts=True)
    if len(members) <= most or len(distinct) == 1:
        yield members
        return
    sizes, deviations = counts.cumsum()[:-1], distinct - np.average(distinct, weights=counts)
    sums = (counts * deviations).cumsum()[:-1]
    lower = values <= distinct[(sums**2 / sizes / (len(members) - sizes)).argmax()]
    yield from _halved(points, members[lower], most)
    yield from _halved(points, members[~lower], most)


def _of_column(scored: Scored, values: np.ndarray) -> Finding:
    sets, terms = _levels(values), np.zeros((len(values), 0))
    p_truth = min(_p_levels(scored.truth, sets), _p_peers(scored, sets))
    if _is_amount(values):
        near = alike(scored.truth, [values])
        p_curve = min(_p_terms(scored.truth, _terms([values])), _p_peers(scored, near))
        # A number whose single values tell more than its size is a code, as for a site.
        if not (_recur(values) and p_truth < min(p_curve, ALPHA)):
            p_truth, sets, terms = p_curve, near, np.maximum(_ranks(values[:, None]), KNOTS)
    return Finding(p_truth, _p_remains(scored, sets, terms))


def _levels(values: np.ndarray) -> np.ndarray:
    """A number for each. In free text, all values that only one person has are one level."""
    levels = pd.factorize(values, use_na_sentinel=False)[0]
    if _recur(levels):
        return levels
    return pd.factorize(np.where(np.bincount(levels)[levels] > 1, levels, -1))[0]


def _recur(values: np.ndarray) -> bool:
    return 2 * len(np.unique(values)) <= len(values)


def _p_terms(truth: np.ndarray, terms: np.ndarray) -> float:
    """Pillai's trace, as a chi-squared test."""
    outcome, basis = _basis(truth), _basis(terms)
    return _p_trace(((basis.T @ outcome) ** 2).sum(), outcome, basis.shape[1])


def _p_levels(truth: np.ndarray, sets: np.ndarray) -> float:
    """The same for levels, however many: Pearson's test, or Kruskal and Wallis's."""
    outcome = _basis(truth)
    return _p_trace((_means(outcome, sets) ** 2).sum(), outcome, sets.max())


def _p_trace(trace: float, outcome: np.ndarray, terms: int) -> float:
    people, freedom = len(outcome), outcome.shape[1] * terms
    return float(chdtrc(freedom, (people - 1) * trace)) if freedom else 1.0


def _p_peers(scored: Scored, sets: np.ndarray) -> float:
    """Whether the scores of the others in a person's set tell that person's truth.

    It sees what the model has found in the covariate: any shape, and a slight effect of many sites.
    """
    shared = np.bincount(sets)[sets] > 1
    if not shared.any():
        return 1.0
    scored, sets = scored.take(shared), pd.factorize(sets[shared])[0]
    truth, scores = (each - each.mean(axis=0) for each in (scored.truth, scored.scores))
    sizes = np.bincount(sets)[sets, None]
    peers = [(sizes * _means(each, sets) - each) / (sizes - 1) for each in (truth, scores)]
    parts = (truth * peers[1]).sum(axis=1)
    # Two people are each other's peers, which adds the last term.
    mutual = (truth.T @ scores * (scores.T @ truth)).sum() / len(sets) ** 2
    variance = parts @ parts + mutual * (1 / (sizes - 1)).sum()
    return float(ndtr(-parts.sum() / np.sqrt(variance))) if variance > 1e-12 else 1.0


def _p_remains(scored: Scored, sets: np.ndarray, terms: np.ndarray) -> float:
    """A score test within the sets, less what trend of the covariate is left in them.

    It is one-sided: a model that has learned a site's share of patients scores a patient there
    lower than a control, as the patient's own label was the one that it lacked.
    """
    truth, scores = (each - _means(each, sets) for each in (scored.truth, scored.scores))
    terms = terms - _means(terms, sets)
    weights = (truth**2).sum(axis=1)
    # What remains between other classes says nothing of one that the covariate sets apart.
    apart = truth.var(axis=0) < scored.truth.var(axis=0) * APART
    if _too_few(weights) or (apart & _too_few(truth**2)).any():
        return np.nan
    mixed = np.bincount(sets, weights)[sets] > 1e-12
    trend, sizes = orth(terms[mixed].round(12)), np.bincount(sets)[sets[mixed]]
    truth, scores = (each[mixed] - trend @ (trend.T @ each[mixed]) for each in (truth, scores))
    parts = (truth * scores).sum(axis=1)
    kept = (1 - 1 / sizes - (trend**2).sum(axis=1)).clip(1e-6)
    errors = parts / np.sqrt(kept)
    variance = max(errors @ errors, (np.bincount(scored.groups[mixed], errors) ** 2).sum())
    variance *= TRAINING if scored.trained else 1
    return float(ndtr(-parts.sum() / np.sqrt(variance + 1e-12)))


def _too_few(weights: np.ndarray) -> np.ndarray:
    """By Kish's effective number of people."""
    return weights.sum(axis=0) ** 2 <= LEAST_OVERLAP * (weights**2).sum(axis=0) + 1e-9


def _terms(covariates: Sequence[np.ndarray]) -> np.ndarray:
    """Person × term: an amount's ranks, their squares and its gaps; a flag for each level."""
    terms = []
    for values in covariates:
        if values.ndim == 2:
            terms.append(values)
        elif _is_amount(values):
            ranks = np.nan_to_num(_ranks(values[:, None]) - 0.5)
            terms += [ranks, ranks**2, np.isnan(values)[:, None]]
        else:
            levels = _levels(values)
            terms.append(levels[:, None] == np.flatnonzero(np.bincount(levels) > 1))
    return np.hstack(terms).astype(float)


def _is_amount(values: np.ndarray) -> bool:
    return values.dtype.kind == "f"


def _basis(columns: np.ndarray) -> np.ndarray:
    return orth((columns - columns.mean(axis=0)).round(12), rcond=1e-8)


def _means(columns: np.ndarray, sets: np.ndarray) -> np.ndarray:
    """For each person, their set's."""
    sums = np.zeros((sets.max() + 1, columns.shape[1]))
    np.add.at(sums, sets, columns)
    return sums[sets] / np.bincount(sets)[sets, None]


def _ranks(columns: np.ndarray) -> np.ndarray:
    return pd.DataFrame(columns).rank(pct=True).to_numpy()
