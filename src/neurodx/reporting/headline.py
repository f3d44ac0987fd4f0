"""The main answer in plain words: how well, how surely, and against what."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from math import isclose

import pandas as pd

from neurodx.classifier.scheme import MULTICLASS
from neurodx.classifier.scores.metrics import BINARY_MEAN, chance
from neurodx.evaluation.verdict import named
from neurodx.reporting import checks, cuts
from neurodx.reporting.estimates import Score
from neurodx.reporting.pages import percent
from neurodx.reporting.reading import Reading, present_classes, subjects_of
from neurodx.text.wording import counted, listed, shortened

MOST_CHECKS = 4  # on the first screen
MAIN, RATES = "balanced_accuracy", ("sensitivity", "specificity")
UNCHECKED = (
    "This model is from neurodx 0.1.0, and cannot recognise the people that it was trained on. "
    "Make sure that none of them is in this cohort."
)
WARNINGS = {  # by the name of a split
    "LastSubjects": "As in the gait paper, the test rows were binarised by their own means, so the "
    "test subjects had a part in their own scores. These figures do not hold for new people."
}


@dataclass(frozen=True)
class Bar:
    """A score with its interval."""

    name: str
    value: float
    low: float
    high: float
    chance: float


def method_bars(run: Reading) -> list[Bar]:
    scores = {method: run.estimates(run.headline_task, method) for method in run.methods}
    if uncut := scores[run.primary].get("uncut_balanced_accuracy"):
        scores[f"{run.primary}, without its cut"] = {"balanced_accuracy": uncut}
    if "balanced_accuracy" in run.own_scores and present_classes(run.summary) == run.classes:
        scores[f"{run.primary}, in its own cohort"] = run.own_scores
    return [Bar(name, *each["balanced_accuracy"], _chance(run)) for name, each in scores.items()]


def check_bars(run: Reading) -> list[Bar]:
    found = checks.of_task(run, run.headline_task)[:MOST_CHECKS]
    return [Bar(check["shortcut"], *Score.of(check), _chance(run)) for check in found]


def answer(run: Reading) -> str:
    bar, task = method_bars(run)[0], run.headline_task
    present = present_classes(run.summary)
    what = {
        MULTICLASS: f"telling {len(present)} classes apart",
        BINARY_MEAN: f"as the mean of {len(set(run.tasks) - {MULTICLASS, task})} two-class tasks",
    }.get(task, f"on {shortened(task, 60)}")
    score = f"has a balanced accuracy of {percent(bar.value)} {what}"
    who = run.whom()
    if len(present) == 1:
        who, score = f"{who}, all {shortened(present[0])}", f"is right for {percent(bar.value)}"
    people = subjects_of(run.summary, run.tables["subjects"]["subject"].nunique())
    return (
        f"On {people} {who}, {run.primary} {score} "
        f"(95% interval {percent(bar.low)} to {percent(bar.high)})."
    )


def verdict(run: Reading) -> str:
    """One sentence. The results of 0.1.0 have none."""
    if "verdict" in run.summary:
        return run.summary["verdict"]
    return f"Guessing scores {percent(_chance(run))}."


def compared(run: Reading) -> list[str]:
    """By these a model holds up in another cohort, or does not."""
    present = present_classes(run.summary)
    if len(present) < len(run.classes):
        return [f"recall_{name}" for name in present]
    return [MAIN, *RATES, "auc"]


def remarks(run: Reading) -> Iterator[str]:
    task = run.headline_task
    scores = run.estimates(task, run.primary)
    yield from _worst_class(run, scores)
    yield from cuts.in_use(run)
    if run.summary.get("prevalence"):
        yield from assumption(run)
    yield from cuts.useless(run)
    if share := scores.get("undecided", Score(0)).value:
        yield f"It left {percent(share)} of the subjects undecided. They count as wrong."
    if adjustment := run.summary.get("adjustments", {}).get(task):  # as 0.2.0 worded it
        yield adjustment
    yield from _confounded_tasks(run)
    if (home := run.external.get("held_out") or {}).get("confounders"):
        yield f"In its own cohort, {named(home['confounders'], 'or')} may explain the signal."
    if len(sites := run.sites) and sites["group"].nunique() > 1:
        yield _of_sites(sites)
    if elsewhere := run.at_a_new_site.get(MAIN):
        yield f"Expected at a new site: a balanced accuracy of {elsewhere.share()}."
    if test := run.summary.get("permutation_test"):
        yield (
            f"With labels shuffled between subjects {test['permutations']:,} times, the first "
            f"repeat scores {percent(test['shuffled_mean'])} on average, against "
            f"{percent(test['balanced_accuracy'])} with the true ones (p = {test['p_value']:.2g})."
        )
    if run.published:
        yield "The paper's figures stand beside these in the report, under “How often is it right?”"


def _worst_class(run: Reading, scores: dict[str, Score]) -> Iterator[str]:
    recalls = {c: scores[f"recall_{c}"] for c in run.classes if f"recall_{c}" in scores}
    if len(recalls) > 1:
        lowest = min(recalls.values())
        worst = [shortened(c) for c, own in recalls.items() if isclose(own.value, lowest.value)]
        if len(worst) == len(recalls):
            yield f"Every class has a recall of {percent(lowest.value)}."
        elif len(worst) > 1:
            yield f"The lowest recall is {percent(lowest.value)}, for {listed(worst)} alike."
        else:
            yield f"The lowest recall is {lowest.share()}, for {worst[0]}."
    positive = run.positive(run.headline_task)
    if positive and (rates := [f"{n} {scores[n].share()}" for n in RATES if n in scores]):
        yield f"With {shortened(positive)} as the positive class: {', '.join(rates)}."


def _confounded_tasks(run: Reading) -> Iterator[str]:
    """The verdict on all classes together can hide that one pair differs in age."""
    pairs = [task for task in run.tasks if task not in (MULTICLASS, BINARY_MEAN)]
    found = [names for task in pairs if (names := run.verdict(task).get("confounders"))]
    if found and run.headline_task == MULTICLASS:
        names = [name for name, _ in Counter(chain(*found)).most_common()]
        yield (
            f"In {len(found)} of its {counted(len(pairs), 'two-class task')}, something else may "
            f"explain the signal: {listed(names, most=3)}."
        )


def assumption(run: Reading) -> Iterator[str]:
    """How common the probabilities take each class to be."""
    if prevalence := run.summary.get("prevalence"):
        positive = run.summary["positive"]
        yield f"Probabilities are for people of whom {percent(prevalence)} are {positive}."
    elif shares := run.summary.get("assumed"):
        yield f"Probabilities assume that {mix(shares)}. For another population, set prevalence."


def mix(shares: dict[str, float]) -> str:
    if max(shares.values()) - min(shares.values()) < 1e-6:
        return "the classes are equally common"
    each = (f"{percent(share, 0)} {shortened(name)}" for name, share in shares.items())
    return f"people are {listed(each)}"


def warning(run: Reading) -> str:
    if not run.external.get("known_people_checked", True):
        return UNCHECKED
    return WARNINGS.get(run.summary["split"]["name"], "")


def _of_sites(rows: pd.DataFrame) -> str:
    values = dict(list(rows.groupby("metric")["value"]))
    shown = [name for name in RATES if name in values] or ["accuracy"]
    spans = (
        f"{n} from {percent(values[n].min(), 0)} to {percent(values[n].max(), 0)}" for n in shown
    )
    return f"Its {rows['group'].nunique():,} tested sites range in {' and in '.join(spans)}."


def _chance(run: Reading) -> float:
    task = run.headline_task
    return run.verdict(task).get("chance") or chance(task, len(run.classes))
