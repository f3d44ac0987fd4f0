"""The methods paragraph of a paper, from a run's summary alone."""

from collections.abc import Iterator
from typing import Any

from neurodx.classifier.scheme import MULTICLASS
from neurodx.evaluation.metrics import BINARY_MEAN
from neurodx.reporting.estimates import metric_name
from neurodx.reporting.headline import WARNINGS, mix
from neurodx.reporting.pages import percent
from neurodx.reporting.parts_in_words import method_in_words
from neurodx.reporting.reading import present_classes
from neurodx.text.wording import counted, listed

Summary = dict[str, Any]


def paragraph(summary: Summary) -> str:
    parts = _cohort, _methods, _validation, _answers, _statistics
    return " ".join(sentence for part in parts for sentence in part(summary))


def search(sweep: dict[str, Any]) -> str:
    metric = metric_name(sweep["metric"]).replace("Balanced", "balanced")
    where = "within the training subjects"
    if sweep["nested"]:
        where += " of each fold, and once more on all subjects for the saved model"
    return (
        f"The settings {listed(sweep['space'], most=20)} were chosen for the best {metric} in a "
        f"search of {counted(sweep['trials'], 'trial')} {where}."
    )


def _cohort(summary: Summary) -> Iterator[str]:
    data = summary["data"]
    simulated = summary["simulated"] and not summary.get("outside", {}).get("simulated")
    subjects = counted(data["subjects"], "simulated " * simulated + "subject")
    each = counted(len(data["features"]), "sample" if data["waveform"] else "feature")
    yield (
        f"We analysed {subjects} ({listed(present_classes(summary), most=20)}), with "
        f"{counted(data['segments'], data['segment'])} of {each} each, in neurodx "
        f"{summary['neurodx']}."
    )


def _methods(summary: Summary) -> Iterator[str]:
    primary, described = summary["primary_method"], summary.get("methods_described", {})
    waveform = summary["data"]["waveform"]
    for name in sorted(summary["methods"], key=lambda name: name != primary):
        role = "The primary method" if name == primary else "A comparison method"
        how = method_in_words(described[name], waveform) if name in described else None
        yield f"{role}, {name}, {how}." if how else f"{role} was {name}."
    own = described.get(primary, {})
    if pairs := set(summary["scores"]) - {MULTICLASS, BINARY_MEAN}:
        joined = own.get("scheme", {}).get("multiclass") == "joined"
        yield (
            f"A model was fitted for each of {counted(len(pairs), 'two-class task')}"
            f"{', and their probabilities were joined into one answer' * joined}."
        )
    if own.get("check_input"):
        yield "A recording that was unlike those of all training subjects got no answer."
    if sweep := summary.get("sweep"):
        yield search(sweep)
        if sweep["nested"]:
            yield "The values given here are the saved model's; each fold had its own."


def _validation(summary: Summary) -> Iterator[str]:
    split, repeats = summary["split"], summary["repeats"]
    if outside := summary.get("outside"):
        size = counted(
            outside["cohort"]["subjects"], "simulated " * outside["simulated"] + "subject"
        )
        yield f"The model had been trained on {size} of another cohort, and was applied unchanged."
        return
    grouped = summary.get("intervals", {}).get("groups")
    unit = "group" if grouped else "subject"
    design = {
        "KFold": lambda: f"by {split['k']}-fold cross-validation, stratified by class",
        "LeaveOneOut": lambda: f"by leaving out one {unit} at a time",
        "HoldOut": lambda: (
            f"on about {percent(split['test'], 0)} of the subjects, held out at random"
        ),
        "LastSubjects": lambda: f"on the last {percent(split['test'], 0)} of each class",
    }.get(split["name"], lambda: f"with the split {split['name']}")()
    again = f", {repeats} times with different seeds" * (repeats > 1)
    yield f"Performance was estimated {design}{again} (seed {summary['seed']})."
    yield WARNINGS.get(split["name"]) or (
        f"All data of a {unit} lay on one side of each split, and every fitted step used training "
        "subjects only."
    )
    if share := split.get("validation"):
        yield (
            f"About {percent(share, 0)} of all subjects were kept from the segment model, to fit "
            "the steps after it."
        )


def _answers(summary: Summary) -> Iterator[str]:
    if positive := summary.get("positives", {}).get(summary["headline_task"]):
        yield f"The positive class was {positive}."
    if wanted := summary.get("sensitivity"):
        yield (
            f"The threshold was chosen on training subjects, for a sensitivity of "
            f"{percent(wanted, 0)}."
        )
    if prevalence := summary.get("prevalence"):
        yield f"Probabilities and predictive values are for a prevalence of {percent(prevalence)}."
    elif shares := summary.get("assumed"):
        yield f"Probabilities assume that {mix(shares)}."
    if "coverage" in summary["headline"]:
        yield f"Conformal prediction sets aimed at a coverage of {percent(summary['coverage'], 0)}."


def _statistics(summary: Summary) -> Iterator[str]:
    mean = ", averaged over the repeats" * (summary["repeats"] > 1)
    yield (
        f"The main measure was the balanced accuracy on test subjects{mean}; an undecided answer "
        "counted as wrong."
    )
    if intervals := summary.get("intervals"):
        yield intervals["sentence"]
    if "shortcuts" in summary["tables"]:
        yield "The method was compared with simple models of plain facts about a subject."
    if "calibration_slope" in summary["headline"]:
        yield "Calibration was judged by its slope and intercept, and use by a decision curve."
    if summary.get("adjustments"):
        yield "To adjust for covariates, test subjects were weighted so that the classes agreed."
    if "importance" in summary["tables"]:
        yield (
            "The importance of a cluster of correlated measures was the fall in the probability of "
            "a held-out subject's true class, when they were swapped for those of another class."
        )
    if "learning" in summary["tables"]:
        yield "For a learning curve, the method was retrained on parts of its training subjects."
    if test := summary.get("permutation_test"):
        yield f"A permutation test shuffled the subjects' labels {test['permutations']:,} times."
