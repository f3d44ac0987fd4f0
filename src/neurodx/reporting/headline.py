"""The main answer in plain words: how well, how surely, and against what."""

from collections.abc import Iterator
from dataclasses import dataclass

from neurodx.classifier.scheme import MULTICLASS
from neurodx.evaluation.metrics import BINARY_MEAN, chance
from neurodx.evaluation.splits import TEST
from neurodx.reporting.pages import percent
from neurodx.reporting.reading import Reading, shortened

WARNINGS = {  # by the name of a split
    "LastSubjects": "As in the gait paper, the test rows were binarised by their own means, so the "
    "test subjects had a part in their own scores. These figures do not hold for new people."
}


@dataclass(frozen=True)
class Bar:
    """A balanced accuracy with its interval."""

    name: str
    value: float
    low: float
    high: float
    chance: float


def method_bars(run: Reading) -> list[Bar]:
    """The primary method comes first."""
    task = run.summary["headline_task"]
    scores = {m: run.scores[task, m, TEST, "subject"] for m in run.summary["methods"]}
    return [
        Bar(method, row.mean, row.low, row.high, chance(task, len(run.classes)))
        for method in sorted(scores, key=lambda method: method != run.primary)
        for row in [scores[method]["balanced_accuracy"]]
    ]


def check_bars(run: Reading) -> list[Bar]:
    """The segment count, then each covariate. They tell all classes apart at once."""
    rows = run.rows("shortcuts", metric="balanced_accuracy")
    rows = rows[rows["task"] == run.tasks[0]].itertuples() if "task" in rows else rows.itertuples()
    guess = chance(MULTICLASS, len(run.classes))
    return [Bar(f"{row.shortcut} alone", row.value, row.low, row.high, guess) for row in rows]


def answer(run: Reading) -> str:
    bar, task = method_bars(run)[0], run.summary["headline_task"]
    what = {
        MULTICLASS: f"telling {len(run.classes)} classes apart",
        BINARY_MEAN: f"as the mean of {len(set(run.tasks) - {MULTICLASS, task})} two-class tasks",
    }.get(task, f"on {shortened(task, 60)}")
    return (
        f"On {run.tables['subjects']['subject'].nunique():,} "
        f"{'simulated ' * run.summary['simulated']}subjects that it was not trained on, "
        f"{run.primary} has a balanced accuracy of {percent(bar.value)} {what} "
        f"(95% interval {percent(bar.low)} to {percent(bar.high)})."
    )


def remarks(run: Reading) -> Iterator[str]:
    bar = method_bars(run)[0]
    verdict = "does better" if bar.low > bar.chance else "is not clearly better"
    yield f"Guessing scores {percent(bar.chance)}. The method {verdict}."
    yield from _of_checks(run, bar)
    if test := run.summary.get("permutation_test"):
        yield (
            f"With labels shuffled between subjects {test['permutations']:,} times, the first "
            f"repeat scores {percent(test['shuffled_mean'])} on average, against "
            f"{percent(test['balanced_accuracy'])} with the true ones (p = {test['p_value']:.2g})."
        )
    if "coverage" in (scores := run.summary["headline"]):
        yield (
            f"Prediction sets meant to hold the true class {percent(run.summary['coverage'], 0)} "
            f"of the time did so {percent(scores['coverage'])} of the time, and named "
            f"{scores['set_size']:.1f} of the {len(run.classes)} classes on average."
        )


def warning(run: Reading) -> str:
    return WARNINGS.get(run.summary["split"]["name"], "")


def _of_checks(run: Reading, bar: Bar) -> Iterator[str]:
    count, *covariates = check_bars(run)
    checks = [count, *sorted(covariates, key=lambda each: -each.value)[:1]]
    scores = " and ".join(f"{shortened(c.name, 60)} scores {percent(c.value)}" for c in checks)
    scores += f" (the best of {len(covariates)} covariates)" * (len(covariates) > 1)
    if run.summary["headline_task"] != MULTICLASS:
        yield f"With all classes at once, where guessing scores {percent(count.chance)}, {scores}."
    elif max(bar.chance, *(check.value for check in checks)) < bar.low:
        yield f"As a check, {scores}. The method does better."
    elif any(check.value >= bar.low and check.low > check.chance for check in checks):
        yield (
            f"As a check, {scores}. The method is not clearly better: it may have learned how the "
            "cohort was gathered, and not the disease."
        )
    else:
        yield f"As a check, {scores}. The method is not clearly better."
    if not covariates:
        yield "The cohort has no covariates, such as age, to check in the same way."
