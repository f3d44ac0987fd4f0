"""The target of a regressor: each recording's score."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from neurodx.data.checks import check_people
from neurodx.data.cohort import Cohort
from neurodx.data.modalities import kinds_of, recordings_of, within
from neurodx.errors import UserError
from neurodx.estimators import importance
from neurodx.estimators.cache import apart
from neurodx.estimators.target import Rows, Summary, Tables, Target, Test, Tested, sample_of
from neurodx.evaluation.tables.rows import held_out_fields, of_history, of_table, subjects_table
from neurodx.evaluation.tables.rows import pooled as over_folds
from neurodx.explanation import Words
from neurodx.models.protocols import Network, RuleBased
from neurodx.models.regression.pooling import pooled, squared_correlations
from neurodx.regressor.chain import ScoreChain
from neurodx.regressor.evidence import TASK, Evidence
from neurodx.regressor.fitting import person_weights, scores_of
from neurodx.regressor.metrics import METRICS, Estimated, HeldOutScores
from neurodx.regressor.scale import bands, grades, is_rating
from neurodx.splitter import TEST, Fold, permuted
from neurodx.stats.intervals import Estimate, Interval, Sample
from neurodx.text.wording import counted, figure, listed

FEWEST_PEOPLE = 10
COLUMNS = {  # of `subjects.csv`, with their fields in `HeldOutScores`
    "subject": "subjects",
    "recording": "recordings",
    "target": "targets",
    "prediction": "estimates",
    "low": "low",
    "high": "high",
    "guess": "guesses",
    "model_uncertainty": "uncertainty",
    "segments": "segments",
}


class Scores(Target[HeldOutScores]):
    name = "score"
    metrics = ("saving", "r2", "spearman")
    by_visit = True

    def checked(self, cohort: Cohort) -> Cohort:
        whole, cohort = cohort, self.external(None, cohort)
        _refuse_unscored_parts(whole, cohort)
        for part in cohort.parts.values():
            _refuse_scores_of_modalities(part)
        scores = scores_of(cohort)
        if len(cohort) < FEWEST_PEOPLE:
            raise UserError(
                f"Only {counted(len(cohort), 'subject')} have a score in '{cohort.target}', and "
                f"training needs {FEWEST_PEOPLE}. Add subjects, or check data.target."
            )
        if np.ptp(scores) == 0:
            raise UserError(
                f"Every score in '{cohort.target}' is {figure(scores[0])}, so there is nothing to "
                "learn. Check that data.target names the score."
            )
        _refuse_scores_in_disguise(cohort)
        return cohort

    def external(self, chain: ScoreChain | None, cohort: Cohort) -> Cohort:
        """Without the recordings that have no score."""
        scores = None if cohort.recordings is None else cohort.recordings.scores
        if scores is None or np.isnan(scores).all():
            raise UserError("The cohort has no scores. Name their column, as in data.target=updrs.")
        check_people(cohort)
        if (scored := np.isfinite(scores)).all():
            return cohort
        kept = cohort.take_recordings(scored)
        unscored = dict.fromkeys(set(cohort.subjects) - set(kept.subjects), "no score")
        note = f"Left out, as they have no score: {counted((~scored).sum(), 'recording')}."
        return replace(kept, left_out={**cohort.left_out, **unscored}, notes=(*cohort.notes, note))

    def cases(self, cohort: Cohort) -> Cohort:
        return apart(cohort)

    def strata(self, cohort: Cohort) -> pd.Categorical:
        """By a person's mean score. Their cases share it."""
        assert cohort.recordings is not None
        people, _ = pd.factorize(cohort.subjects)
        firsts = np.unique(people, return_index=True)[1]
        means = pooled(scores_of(cohort), people[cohort.recordings.owners])
        return bands(means, None if cohort.groups is None else cohort.groups[firsts])[people]

    def permuted(self, cohort: Cohort, random: np.random.Generator) -> Cohort:
        """Each person gets another's course of scores, stretched over their own recordings."""
        assert cohort.recordings is not None
        owners, scores = cohort.recordings.owners, scores_of(cohort)
        visits = np.bincount(owners)
        starts, donors = visits.cumsum() - visits, np.arange(len(cohort))
        donors = permuted(donors, cohort.groups, random)[owners]
        places = (np.arange(len(owners)) - starts[owners]) * visits[donors] // visits[owners]
        dealt = cohort.recordings._replace(scores=scores[starts[donors] + places])
        return replace(cohort, recordings=dealt)

    def tested(self, test: Test) -> Tested[HeldOutScores]:
        keys = {"task": TASK, "method": test.method}
        tables = [(name, keys | rows) for name, rows in _workings(test)] if test.workings else []
        if test.predicted is None:
            return Tested([], tables)
        cases, answers = test.cohort, test.predicted.answers
        assert cases.recordings is not None
        held_out = HeldOutScores(
            task=TASK,
            method=test.method,
            subjects=cases.subjects,
            groups=cases.groups,
            recordings=cases.recordings.names,
            targets=scores_of(cases),
            estimates=answers.values,
            low=answers.low,
            high=answers.high,
            guesses=np.full(len(cases), test.chain.guess),
            uncertainty=answers.uncertainty,
            segments=test.transformed.counts,
        )
        if answers.passes is None:
            return Tested([held_out], tables)
        weights = person_weights(cases)
        errors = np.abs(test.chain.within_scale(answers.passes) - scores_of(cases)) @ weights
        rows = {"part": TEST, "pass": np.arange(len(errors)), "error": errors}
        tables.append(("passes", keys | rows | {"subjects": weights.sum().round()}))
        return Tested(
            [held_out], tables, {f"{TASK}/{TEST}": answers.passes} if test.primary else {}
        )

    def importance(self, test: Test, train: Cohort, clusters: np.ndarray) -> Rows:
        """How far the error grows with a random person's values."""
        assert test.predicted
        chain, answered = test.chain, ~test.predicted.refused
        random, truth = np.random.default_rng(test.fold.seed), scores_of(test.cohort)[answered]
        cases = importance.thinned(test.transformed.take(answered))
        donors = random.choice(len(train), len(cases), p=(w := person_weights(train)) / w.sum())
        before, after = importance.swapped(
            lambda cohort: chain.predict(cohort).values,
            cases,
            importance.lent(cases, train, donors, random),
            clusters,
        )
        growth = np.abs(after[..., 0] - truth) - np.abs(before[:, 0] - truth)
        # Each person stands as a stratum, so that people weigh alike.
        return {"task": TASK} | importance.rows_of(growth, cases.subjects, train, clusters)

    def table(self, answers: Sequence[HeldOutScores]) -> pd.DataFrame:
        table = subjects_table(answers, COLUMNS)
        if is_rating(table["target"].to_numpy()):
            table.insert(table.columns.get_loc("guess"), "grade", grades(table["prediction"]))
        return table

    def parsed(self, subjects: pd.DataFrame) -> list[HeldOutScores]:
        return [HeldOutScores(**each) for each in held_out_fields(subjects, COLUMNS)]

    def score(self, answers: Sequence[HeldOutScores], metric: str) -> float:
        return float(
            np.nan_to_num(Estimated.of(answers, sample_of(answers)).repeats(metric).mean())
        )

    def headline(self, answers: Sequence[HeldOutScores], sample: Sample) -> Interval:
        return Estimated.of(answers, sample).interval("saving")

    def gain(
        self, answers: Sequence[HeldOutScores], others: Sequence[HeldOutScores], sample: Sample
    ) -> Interval:
        found = self.differences(
            Estimated.of(answers, sample), Estimated.of(others, sample), sample
        )
        return Interval(*(found[f"saving_difference{end}"] for end in ("", "_low", "_high")))

    def can_score(self, answers: Sequence[HeldOutScores]) -> bool:
        return np.ptp(np.concatenate([each.targets for each in answers])) > 0

    def evidence(
        self,
        cohort: Cohort,
        folds: Sequence[Fold],
        answers: Sequence[HeldOutScores],
        tables: Tables,
        about: Mapping[str, Any],
    ) -> tuple[Summary, Tables]:
        summary, found = Evidence(
            cohort, folds, self._estimated(answers, sample_of(answers)), about
        ).results()
        if "passes" in tables:
            passes = over_folds(tables["passes"], ["error", "subjects"])
            found["passes"] = passes.assign(mae=passes.pop("error") / passes["subjects"])
        return summary, found

    def _estimated(self, answers: Sequence[HeldOutScores], sample: Sample) -> dict[str, Estimated]:
        return {name: Estimated.of(own, sample) for name, own in self.by_method(answers).items()}

    def compared(
        self, summary: Summary, answers: Sequence[HeldOutScores], sample: Sample
    ) -> Iterator[tuple[Hashable, Rows, Estimated]]:
        methods = self._estimated(answers, sample)
        for method in sorted(methods, key=lambda name: name != summary["primary_method"]):
            each = methods[method]
            row = {"method": method, "task": TASK, "subjects": len(set(each.people))}
            row["repeats"] = len(each.estimates)
            for metric in ("mae", "mae_guess", "saving", "spearman"):
                row |= each.interval(metric).named(metric)
            yield TASK, row, each

    def differences(self, scores: Estimated, reference: Estimated, sample: Sample) -> Rows:
        """Of the mean absolute error, and of that as a share of the error of guessing."""
        if scores.targets.shape != reference.targets.shape or not np.allclose(
            scores.targets, reference.targets
        ):
            raise UserError("These runs estimate different scores. Give paired=false to list them.")
        each = np.abs(scores.estimates - scores.targets).mean(axis=0)
        other = np.abs(reference.estimates - scores.targets).mean(axis=0)
        gaps = scores.by_person(each - other)
        weights = scores.person_weights / scores.person_weights.sum()
        widening = scores.estimate(METRICS["saving"]).training
        mean = gaps @ weights
        found = sample.of_number(
            Estimate(np.array([mean]), (gaps - mean) * weights, weights, widening)
        )
        guess = scores.repeats("mae_guess").mean()
        saved = Interval(-found.value / guess, -found.high / guess, -found.low / guess)
        return found.named("mae_difference") | saved.named("saving_difference")


def _workings(test: Test) -> Iterator[tuple[str, Rows]]:
    model: Any = test.chain.model.estimator
    if test.first and isinstance(test.chain.model.estimator, Network):
        yield "history", of_history(model.history_)
    if test.fold.number == 0 and isinstance(model, RuleBased):
        words = Words(test.transformed.features, test.transformed.units, ())
        yield "rules", of_table(model.rules(words)) | {"of": "model"}


def _refuse_unscored_parts(whole: Cohort, scored: Cohort) -> None:
    """Sources that name or date their visits otherwise have none in common."""
    for name, part in whole.parts.items():
        if len(within(part, whole)) and not len(within(part, scored)):
            theirs, ours = (dict.fromkeys(recordings_of(each).names) for each in (part, scored))
            raise UserError(
                f"No visit of '{name}' ({listed(theirs, 2)}) is one with a score "
                f"({listed(ours, 2)}). Name the visits alike in each part's data.recording, give "
                "this part a target too, or leave it out."
            )


def _refuse_scores_of_modalities(part: Cohort) -> None:
    """Two hands would be one visit just where they were rated alike, which tells of the truth."""
    own = recordings_of(part)
    if own.modalities is None or own.scores is None:
        return
    table = pd.DataFrame({"subject": part.subjects[own.owners], **own.stated})
    day = [name for name in ("subject", "when") if name in table]
    of_day, of_kind = (
        table.groupby(keys, dropna=False)["scores"].transform("nunique")
        for keys in (day, [*day, "modalities"])
    )
    changes = (of_kind[of_day > 1] > 1).groupby(table["subject"]).any()
    if (~changes).sum() > max(changes.sum(), 2):
        raise UserError(
            f"{listed(kinds_of(part))} each have their own score, as for subject "
            f"'{changes.idxmin()}', so they are no parts of one visit. Name their column in "
            "data.recording, and not in data.modality."
        )


def _refuse_scores_in_disguise(cohort: Cohort) -> None:
    cases = cohort.apart()
    means = pooled(np.nan_to_num(cases.values), cases.owners)
    spreads = means.std(axis=0)
    scaled = (means - means.mean(axis=0)) / np.where(spreads > 0, spreads, np.inf)
    scores = scores_of(cohort) / scores_of(cohort).std()
    same = squared_correlations(scaled, scores, np.ones(len(cases))) > 1 - 1e-9
    if names := [name for name, is_same in zip(cohort.features, same, strict=True) if is_same]:
        raise UserError(
            f"Column {listed(map(repr, names))} is the score '{cohort.target}' itself, or that on "
            f"another scale. Drop it with data.ignore=[{','.join(names[:6])}]."
        )
