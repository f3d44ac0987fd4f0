"""The main answer in plain words: how well, how surely, and against what."""

from collections.abc import Iterator
from dataclasses import dataclass

import pandas as pd

from neurodx.classifier.scheme import MULTICLASS
from neurodx.classifier.scores.metrics import BINARY_MEAN, chance
from neurodx.reporting import checks, cuts
from neurodx.reporting.estimates import Score, metric_name
from neurodx.reporting.pages import percent
from neurodx.reporting.reading import Reading, present_classes
from neurodx.text.wording import listed, shortened

MOST_CHECKS = 4  # on the first screen
RATES = ("sensitivity", "specificity")
OUTSIDE = ("balanced_accuracy", *RATES)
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
    """A balanced accuracy with its interval."""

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
    who = "of another cohort" if run.external else "that it was not trained on"
    if run.at_a_new_site:
        who += f", at these {run.summary['intervals']['groups']} sites"
    if len(present) == 1:
        who, score = f"{who}, all {shortened(present[0])}", f"is right for {percent(bar.value)}"
    simulated = run.summary["simulated"] and not run.external.get("simulated")
    return (
        f"On {run.tables['subjects']['subject'].nunique():,} "
        f"{'simulated ' * simulated}subjects {who}, {run.primary} {score} "
        f"(95% interval {percent(bar.low)} to {percent(bar.high)})."
    )


def verdict(run: Reading) -> str:
    """One sentence. The results of 0.1.0 have none."""
    if "verdict" in run.summary:
        return run.summary["verdict"]
    return f"Guessing scores {percent(_chance(run))}."


def remarks(run: Reading) -> Iterator[str]:
    task = run.headline_task
    scores = run.estimates(task, run.primary)
    own = run.own_scores
    if known := _each(own, OUTSIDE):
        yield f"On held-out subjects of its own cohort, it had {known}."
    if (home := run.external.get("held_out") or {}).get("confounders"):
        yield f"The verdict there: {home['verdict']}"
    if len(shift := run.rows("shift")) and (shifted := shift["shifted"].sum()):
        yield f"Here, {shifted:,} of its {len(shift):,} measures have shifted from that cohort."
    if (rates := _each(scores, RATES)) and (positive := run.positive(task)):
        yield f"With {shortened(positive)} as the positive class: {rates}."
    yield from cuts.useless(run)
    if share := scores.get("undecided", Score(0)).value:
        yield f"It left {percent(share)} of the subjects undecided. They count as wrong."
    if adjustment := run.summary.get("adjustments", {}).get(task):  # as 0.2.0 worded it
        yield adjustment
    if len(sites := run.rows("groups", task=task)) and sites["group"].nunique() > 1:
        yield _of_sites(sites)
    if elsewhere := run.at_a_new_site:
        expected = _each(elsewhere, OUTSIDE)
        yield f"The other intervals hold at these sites. Expected at a new site: {expected}."
    if test := run.summary.get("permutation_test"):
        yield (
            f"With labels shuffled between subjects {test['permutations']:,} times, the first "
            f"repeat scores {percent(test['shuffled_mean'])} on average, against "
            f"{percent(test['balanced_accuracy'])} with the true ones (p = {test['p_value']:.2g})."
        )
    if "coverage" in scores:
        yield _of_sets(run, scores)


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


def _each(scores: dict[str, Score], metrics: tuple[str, ...]) -> str:
    return ", ".join(
        f"{metric_name(n).lower()} {scores[n].share()}" for n in metrics if n in scores
    )


def _of_sites(rows: pd.DataFrame) -> str:
    values = dict(list(rows.groupby("metric")["value"]))
    shown = [name for name in RATES if name in values] or ["accuracy"]
    spans = (
        f"{n} from {percent(values[n].min(), 0)} to {percent(values[n].max(), 0)}" for n in shown
    )
    return f"Its {rows['group'].nunique():,} tested sites range in {' and in '.join(spans)}."


def _of_sets(run: Reading, scores: dict[str, Score]) -> str:
    each = {c: scores[f"coverage_{c}"].value for c in run.classes if f"coverage_{c}" in scores}
    lowest = sorted(each, key=each.__getitem__)
    shares = listed((f"{percent(each[name], 0)} of {shortened(name)}" for name in lowest), most=5)
    return (
        f"Prediction sets meant to hold the true class {percent(run.summary['coverage'], 0)} of "
        f"the time did so for {percent(scores['coverage'].value, 0)}{f' ({shares})' * bool(each)}, "
        f"and named {scores['set_size'].value:.1f} of the {len(run.classes)} classes on average."
    )


def _chance(run: Reading) -> float:
    task = run.headline_task
    return run.verdict(task).get("chance") or chance(task, len(run.classes))
