"""The target of a classifier: each subject's class."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import replace
from statistics import fmean
from typing import Any

import numpy as np
import pandas as pd

from neurodx.classifier.answers.chain import ClassChain
from neurodx.classifier.evidence import Evidence
from neurodx.classifier.scheme import MULTICLASS
from neurodx.classifier.scores import fold_rows
from neurodx.classifier.scores.answers import answers_of
from neurodx.classifier.scores.held_out import HeldOutClasses, as_table, from_table
from neurodx.classifier.scores.metrics import BINARY_MEAN, with_binary_mean
from neurodx.data.checks import check, check_subjects, labelled
from neurodx.data.cohort import Cohort
from neurodx.errors import UserError
from neurodx.estimators import importance
from neurodx.estimators.target import Rows, Summary, Tables, Target, Test, Tested, sample_of
from neurodx.splitter import Fold, permuted
from neurodx.stats.intervals import Estimate, Interval, Sample
from neurodx.text.wording import listed

COMPARED = ("balanced_accuracy", "accuracy")


class Classes(Target[HeldOutClasses]):
    name = "class"
    metrics = ("balanced_accuracy", "auc")

    def checked(self, cohort: Cohort) -> Cohort:
        check(cohort)
        return labelled(cohort)

    def strata(self, cohort: Cohort) -> pd.Categorical:
        return pd.Categorical(cohort.labels, pd.Index(cohort.classes, dtype=object))

    def permuted(self, cohort: Cohort, random: np.random.Generator) -> Cohort:
        return replace(cohort, labels=permuted(cohort.labels, cohort.groups, random))

    def external(self, chain: ClassChain, cohort: Cohort) -> Cohort:
        """It may lack a class, and spell one in another letter case."""
        cohort = labelled(cohort)
        spelling = {name.casefold(): name for name in chain.classes}
        for subject, label in zip(cohort.subjects, cohort.labels, strict=True):
            if label and label.casefold() not in spelling:
                raise UserError(
                    f"Subject '{subject}' has the label '{label}', and the model knows "
                    f"{listed(chain.classes)}. Rename it, or leave it out, with data.classes."
                )
        labels = np.array([spelling.get(each.casefold(), "") for each in cohort.labels], object)
        classes = tuple(name for name in chain.classes if name in labels)
        check_subjects(cohort := replace(cohort, labels=labels, classes=classes))
        return cohort

    def tested(self, test: Test) -> Tested[HeldOutClasses]:
        return fold_rows.tested(test)

    def importance(self, test: Test, train: Cohort, clusters: np.ndarray) -> Rows:
        """How far the probability of a subject's own class falls, with another class's values."""
        assert test.predicted
        chain, random = test.chain.answering(), np.random.default_rng(test.fold.seed)
        people = test.transformed.take(~test.predicted.refused)
        if not chain.tasks[0].decision.learns:  # A rule that has learned may count the segments.
            people = importance.thinned(people)
        donors = np.array([random.choice(np.flatnonzero(train.labels != c)) for c in people.labels])
        before, after = importance.swapped(
            lambda cohort: chain.predict(cohort).tasks[MULTICLASS].probabilities,
            people,
            importance.lent(people, train, donors, random),
            clusters,
        )
        subjects, own = np.arange(len(people)), pd.Index(chain.classes).get_indexer(people.labels)
        falls = (before - after)[:, subjects, own]
        return {"task": MULTICLASS} | importance.rows_of(falls, people.labels, train, clusters)

    def table(self, answers: Sequence[HeldOutClasses]) -> pd.DataFrame:
        return as_table(answers)

    def parsed(self, subjects: pd.DataFrame) -> list[HeldOutClasses]:
        return from_table(subjects)

    def score(self, answers: Sequence[HeldOutClasses], metric: str) -> float:
        """Among all classes or, where that is no task, as a mean over the tasks.

        No answer counts as a wrong one, or as a toss-up.
        """
        main = [each for each in answers if each.task == MULTICLASS] or answers
        scores = []
        for each in answers_of(main, sample_of(main)).values():
            if metric == "auc":
                even = np.nan_to_num(each.probabilities, nan=1 / len(each.classes))
                areas = map(replace(each, probabilities=even).auc, each.members)
                scores.append(fmean([area.value for area in areas if area] or [0.5]))
            elif each.members:
                scores.append(fmean(each.right[:, who].mean() for who in each.members.values()))
        return fmean(scores)

    def headline(self, answers: Sequence[HeldOutClasses], sample: Sample) -> Interval:
        return sample.of_share(_balanced_accuracy(answers, sample))

    def gain(
        self, answers: Sequence[HeldOutClasses], others: Sequence[HeldOutClasses], sample: Sample
    ) -> Interval:
        return sample.of_difference(*(_balanced_accuracy(e, sample) for e in (answers, others)))

    def can_score(self, answers: Sequence[HeldOutClasses]) -> bool:
        return np.ptp(np.concatenate([each.targets for each in answers])) > 0

    def evidence(
        self,
        cohort: Cohort,
        folds: Sequence[Fold],
        answers: Sequence[HeldOutClasses],
        tables: Tables,
        about: Mapping[str, Any],
    ) -> tuple[Summary, Tables]:
        evidence = Evidence(cohort, folds, answers_of(answers, sample_of(answers)), about)
        return evidence.results(tables)

    def compared(
        self, summary: Summary, answers: Sequence[HeldOutClasses], sample: Sample
    ) -> Iterator[tuple[Hashable, Rows, dict[str, Estimate]]]:
        tasks = answers_of(answers, sample)
        scores = with_binary_mean(
            {
                key: {"balanced_accuracy": each.balanced_accuracy(), "accuracy": each.accuracy()}
                for key, each in tasks.items()
            }
        )
        # A pair is one task in either order, and a mean is comparable only over the same tasks.
        pairs = {t: frozenset(each.classes) for (t, _), each in tasks.items() if t != MULTICLASS}
        keys: dict[str, Hashable] = {MULTICLASS: MULTICLASS, **pairs}
        keys[BINARY_MEAN] = frozenset(pairs.values())
        for task, method in sorted(scores, key=lambda key: key[1] != summary["primary_method"]):
            own, alone = scores[task, method], tasks.get((task, method))
            row = {
                "method": method,
                "task": task,
                "subjects": (own["accuracy"].weights > 0).sum(),
                "repeats": len(own["accuracy"].repeats),
                "chance": alone.chance if alone else 0.5,
                "majority": summary["scores"][task][method]["majority"],
            }
            for metric in COMPARED:
                row |= sample.of_share(own[metric]).named(metric)
            yield keys[task], row, own

    def differences(
        self, scores: dict[str, Estimate], reference: dict[str, Estimate], sample: Sample
    ) -> Rows:
        row: Rows = {}
        for metric in COMPARED:
            found = sample.of_difference(scores[metric], reference[metric])
            row |= found.named(f"{metric}_difference")
        return row


def _balanced_accuracy(answers: Sequence[HeldOutClasses], sample: Sample) -> Estimate:
    (main,) = answers_of([each for each in answers if each.task == MULTICLASS], sample).values()
    return main.balanced_accuracy()
