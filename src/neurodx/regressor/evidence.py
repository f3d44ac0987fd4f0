"""All that is computed from held-out estimates: scores, the field's two illusions, the verdict.

Where controls are rated too, the diagnosis alone gives a high correlation. And a model can follow
the differences between people, and see nobody change.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from neurodx.data.cohort import Cohort
from neurodx.data.modalities import recordings_of
from neurodx.estimators.target import Rows, Summary, Tables
from neurodx.evaluation.tables.covariates import candidates, covariates_of, levels_of, sites_of
from neurodx.evaluation.tables.participants import flow
from neurodx.evaluation.tables.summary import score_tables, scores_by_task
from neurodx.evaluation.verdict import about_intervals, finding_rows, verdict
from neurodx.regressor.fitting import scores_of
from neurodx.regressor.metrics import METRICS, TRAINED, Estimated
from neurodx.regressor.scale import is_rating
from neurodx.splitter import TEST, Fold
from neurodx.stats import confounding
from neurodx.stats.intervals import Estimate, Interval
from neurodx.stats.summaries import weighted_median
from neurodx.text.classes import control_among

TASK = "score"
DIAGNOSIS, PEOPLE = "diagnosis", "lasting differences between people"
OF_A_PART = ("mae", "mae_guess", "saving", "spearman", "bias")
FEWEST = 4  # people, for an interval


@dataclass(frozen=True, eq=False)
class Evidence:
    cohort: Cohort
    folds: Sequence[Fold]
    methods: Mapping[str, Estimated]
    about: Mapping[str, Any]

    def results(self) -> tuple[Summary, Tables]:
        unanswered = self._own.by_person(self._own.withheld.astype(float)) > 1 - 1e-9
        tables = self._scores() | {
            "flow": flow(self.cohort, unanswered),
            "within_class": pd.DataFrame(self._within_classes()),
            "change": pd.DataFrame(self._change()),
            "confounders": pd.DataFrame(finding_rows(self._findings[1])),
            "subgroups": pd.DataFrame(self._subgroups()),
            "groups": pd.DataFrame(self._sites()),
            "new_site": pd.DataFrame(self._new_site()),
        }
        scores = scores_by_task(tables["scores"])
        summary = {
            "headline_task": TASK,
            "headline": scores[TASK][self.about["primary_method"]],
            **self._verdict(),
            "follows_change": self._follows_change,
            "dated": recordings_of(self.cohort).when is not None,
            "intervals": about_intervals(self._own.sample),
            "scores": scores,
        }
        return summary, {name: table for name, table in tables.items() if len(table)}

    @property
    def _own(self) -> Estimated:
        return self.methods[self.about["primary_method"]]

    @cached_property
    def _scored(self) -> np.ndarray:
        """Where each scored person is in the cohort."""
        return pd.Index(self.cohort.subjects).get_indexer(self._own.sample.subjects)

    def _scores(self) -> Tables:
        names = [n for n in METRICS if n != "kappa" or is_rating(scores_of(self.cohort))]
        methods = {}
        for method, each in self.methods.items():
            found = {name: (each.repeats(name), each.interval(name)) for name in names}
            if coverage := each.coverage():
                found["coverage"] = coverage.repeats, each.sample.of_share(coverage)
                found["interval_width"] = _plain(each.mean(each.high - each.low))
            found["undecided"] = _plain(each.mean(each.withheld.astype(float)))
            methods[method] = found
        return score_tables(TASK, methods)

    def _of_part(self, some: Estimated, metrics: Sequence[str] = OF_A_PART) -> Iterator[Rows]:
        if (people := int(some.person_weights.sum())) >= FEWEST:
            for metric in metrics:
                if not np.isnan((found := some.interval(metric)).value):
                    yield {"subjects": people, "metric": metric, **found._asdict()}

    # The first illusion

    def _within_classes(self) -> Iterator[Rows]:
        """Each class apart, against the guess of one who knows the diagnosis."""
        labels = self.cohort.labels[self._scored][self._own.people]
        for label in self.cohort.classes if len(set(labels) - {""}) > 1 else ():
            some = replace(self._own, guesses=self._guesses_for(label)).only(labels == label)
            yield from ({"label": label} | row for row in self._of_part(some))

    def _guesses_for(self, label: str) -> np.ndarray:
        """Repeat × recording: this class's median among each fold's training subjects.

        An external cohort has none, and lends its own.
        """
        assert self.cohort.recordings is not None
        owners, scores = self.cohort.recordings.owners, scores_of(self.cohort)
        weights, guesses = 1 / np.bincount(owners)[owners], self._own.guesses.copy()
        members = self.cohort.labels == label
        for fold in self.folds:
            known = (members & fold.learners if fold.learners.any() else members)[owners]
            tested = (fold.parts == TEST)[self._scored][self._own.people]
            if known.any() and tested.any():
                guesses[fold.repeat, tested] = weighted_median(scores[known], weights[known])
        return guesses

    # The second

    @cached_property
    def _changes(self) -> Estimated | None:
        """Each later recording less the person's first. The guess carries the first forward."""
        own, recordings = self._own, self.cohort.recordings
        assert recordings is not None
        places = np.concatenate([np.flatnonzero(recordings.owners == p) for p in self._scored])
        years = np.nan_to_num(recordings.years[places], nan=np.inf)
        order = np.lexsort([years, own.people])
        firsts = order[np.searchsorted(own.people, own.people)]
        changes = replace(
            own,
            targets=own.targets - own.targets[firsts],
            estimates=own.estimates - own.estimates[:, firsts],
            guesses=np.zeros_like(own.guesses),
        ).only(firsts != np.arange(len(firsts)))
        return changes if len(set(changes.people[changes.targets != 0])) >= FEWEST else None

    def _change(self) -> Iterator[Rows]:
        if self._changes is not None:
            yield from self._of_part(self._changes, OF_A_PART[:-1])
            people = int(self._changes.person_weights.sum())
            for name, slope in zip(("slope_within", "slope_between"), self._slopes, strict=True):
                interval = self._own.sample.of_number(slope)
                yield {"subjects": people, "metric": name, **interval._asdict()}

    @cached_property
    def _slopes(self) -> tuple[Estimate, Estimate]:
        """Of the estimate on the score: within people, and between their means (Mundlak)."""
        own = self._own
        x, y = own.targets, own.estimates.mean(axis=0)
        mean_x, mean_y = own.by_person(x), own.by_person(y)
        within_x, within_y = x - mean_x[own.people], y - mean_y[own.people]
        between_x, between_y = mean_x - mean_x.mean(), mean_y - mean_y.mean()
        return (
            _slope(own.by_person(within_x * within_y), own.by_person(within_x**2)),
            _slope(between_x * between_y, between_x**2),
        )

    @cached_property
    def _follows_change(self) -> bool | None:
        """None where these people cannot tell: too few changed, or by too little."""
        if self._changes is None:
            return None
        within, between = self._slopes
        if self._own.sample.of_number(within).low > 0:
            return True
        gap = replace(
            within, repeats=between.repeats - within.repeats, errors=between.errors - within.errors
        )
        return False if self._own.sample.of_number(gap).low > 0 else None

    # The verdict

    @cached_property
    def _signal(self) -> bool:
        return bool(
            self._own.person_weights.sum() >= FEWEST and self._own.interval("spearman").low > 0
        )

    @cached_property
    def _findings(self) -> tuple[list[str], dict[str, confounding.Finding]]:
        own, sample = self._own, self._own.sample
        means = own.by_person(own.targets), own.by_person(own.estimates.mean(axis=0))
        scored = confounding.Scored.of(*means, sample.clusters, sample.trained)
        covariates = {name: each[self._scored] for name, each in candidates(self.cohort).items()}
        apart = {}
        if len(set(labels := self.cohort.labels[self._scored])) > 1:
            covariates[DIAGNOSIS] = labels
            if control := control_among(self.cohort.classes):
                # Controls' scores are mostly the rater's noise, and would drown the patients'.
                apart[DIAGNOSIS] = (labels != control) & (labels != "")
        return confounding.confounders(scored, covariates, apart)

    def _verdict(self) -> Summary:
        value, low, high = self._own.interval("spearman")
        evidence = f"Spearman {value:z.2f}, 95% interval {low:z.2f} to {high:z.2f}"
        found = verdict(self._signal, evidence, *self._findings, truth="the score")
        sentence = found.pop("sentence")
        if self._signal and self._follows_change is False:
            found["confounders"].append(PEOPLE)
            sentence += f" It rests on {PEOPLE}, and is not shown to follow a person's change."
        return {"verdict": sentence, **found}

    def _subgroups(self) -> Iterator[Rows]:
        for name, column in covariates_of(self.cohort).iloc[self._scored].items():
            for level, who in levels_of(column).items() if column.nunique() > 1 else ():
                rows = self._of_part(self._own.only(who[self._own.people]))
                yield from ({"covariate": name, "level": level} | row for row in rows)

    def _sites(self) -> Iterator[Rows]:
        if (sites := sites_of(self.cohort)) is not None:
            # A site's people are never parted, so for them the model is a frozen one.
            own = replace(self._own, sample=self._own.sample.independent())
            of_each = sites.to_numpy()[self._scored][own.people]
            for site in sorted(set(of_each)):
                yield from (
                    {"group": site} | row for row in self._of_part(own.only(of_each == site))
                )

    def _new_site(self) -> Iterator[Rows]:
        if elsewhere := self._own.sample.elsewhere():
            rows = self._of_part(replace(self._own, sample=elsewhere), ("mae", "saving"))
            yield from ({"task": TASK} | row for row in rows)


def _plain(repeats: np.ndarray) -> tuple[np.ndarray, Interval]:
    return repeats, Interval(repeats.mean())


def _slope(products: np.ndarray, squares: np.ndarray) -> Estimate:
    """From each person's sums, with the errors that leaving each out would give."""
    total = squares.sum() + 1e-300
    slope = products.sum() / total
    errors = (products - slope * squares) / np.maximum(total - squares, 1e-9 * total)
    return Estimate(np.array([slope]), errors, (squares + 1e-300) / total, TRAINED)
