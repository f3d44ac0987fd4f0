"""The methods paragraph of a paper, from a run's summary alone."""

from collections.abc import Iterator
from typing import Any

from neurodx.classifier.scheme import MULTICLASS
from neurodx.classifier.scores.metrics import BINARY_MEAN
from neurodx.reporting.estimates import metric_name
from neurodx.reporting.headline import WARNINGS, mix
from neurodx.reporting.pages import percent
from neurodx.reporting.reading import present_classes, setting
from neurodx.text.wording import counted, listed

Summary = dict[str, Any]
Described = dict[str, Any]  # a part's `name` and `settings`
WORDS = {
    "Rows": "each row as it was read",
    "Windows": "windows of the signal",
    "Frames": "measures of overlapping frames of the signal at several time scales",
    "GaitWindows": "windows of strides",
    "Description": "a statistical description of the recordings",
    "WindowDescription": "a statistical description of windows of one length",
    "WindowDetail": "those windows' single rows or, of a series, quantiles of MiniRocket's filters",
    "DescribedWindows": "a statistical description of each window",
    "GaitDescription": "measures of gait timing and its variability",
    "EnsembleClassifier": "an ensemble of kernel ridge classifiers and extremely randomised trees",
    "BalancedTrees": "extremely randomised trees, weighted by class and subject",
    "RuleClassifier": "PS-Merge rules",
    "FewRulesClassifier": "PS-Merge rules with few conditions, smoothed over similar patterns",
    "MCDropoutClassifier": "a convolutional LSTM network with dropout",
    "EnsembleRegressor": "an ensemble of kernel ridge regressions and extremely randomised trees",
    "FewMeasuresRegressor": "a linear model of a few measures, chosen by forward selection",
    "MCDropoutRegressor": "a convolutional LSTM network with dropout and a linear output",
    "NormMeasures": "each recording's measures",
    "SupportVectorMachine": "a support vector machine",
    "Perceptron": "a multilayer perceptron",
    "Tree": "a decision tree",
    "Forest": "a random forest",
}
HIGHEST = {"means": "the highest mean probability", "votes": "a majority vote"}
INCIDENTAL = {
    "random_state",
    "n_jobs",
    "verbose",
    "progress",
    "accelerator",
    "warm_start",
    "copy_X",
}


def paragraph(summary: Summary) -> str:
    parts = _cohort, _methods, validation, _answers, _statistics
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
    simulated = summary["simulated"] and not summary.get("external", {}).get("simulated")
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
    if own.get("check_input") and summary["split"]["name"] != "LastSubjects":
        yield (
            "Values that were implausible beside the training subjects' were treated as missing, "
            "and an answer that rested on them was withheld."
        )
    if sweep := summary.get("sweep"):
        yield search(sweep)
        if sweep["nested"]:
            yield "The values given here are the saved model's; each fold had its own."


def validation(summary: Summary, strata: str = "class") -> Iterator[str]:
    split, repeats = summary["split"], summary["repeats"]
    if external := summary.get("external"):
        size = counted(
            external["cohort"]["subjects"], "simulated " * external["simulated"] + "subject"
        )
        yield f"The model had been trained on {size} of another cohort, and was applied unchanged."
        return
    grouped = summary.get("intervals", {}).get("groups")
    unit = "group" if grouped else "subject"
    design = {
        "KFold": lambda: f"by {split['k']}-fold cross-validation, stratified by {strata}",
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
    elif (cut := summary.get("threshold")) is not None:
        yield f"The threshold was set at a probability of {percent(cut)}."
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
    if "signal" in summary:
        yield (
            "A signal was an AUC whose interval lay above 0.5. A covariate counted as a possible "
            "confounder if it was associated with the class, and the probabilities were not in a "
            "score test stratified by it."
        )
    if "adjusted" in summary["tables"]:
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


def method_in_words(method: dict[str, Any], waveform: bool = False) -> str:
    """What follows the method's name in a sentence. Waveforms are never cut into windows."""
    whole = waveform and method["view"]["name"] == "Windows"
    seen = "each waveform" if whole else part_in_words(method["view"])
    steps = f"applied {part_in_words(method['model'])} to {seen}"
    if method["mc_dropout"] and method["model"]["name"] == "MCDropoutClassifier":
        steps += ", with Monte Carlo dropout at test time"
    calibrated = ", with probabilities calibrated on training subjects"
    decision = _decision(method["decision"])
    return f"{steps}, and decided for a subject by {decision}{calibrated * method['calibrated']}"


def _decision(decision: Described) -> str:
    if decision["name"] == "Highest":
        return HIGHEST.get(decision["settings"]["features"], part_in_words(decision))
    return part_in_words(decision)


def _value(value: Any) -> str:
    """A setting may hold parts of its own, as a pipeline holds its steps."""
    if isinstance(value, list):
        return f"[{listed(map(_value, value), most=12)}]"
    return part_in_words(value) if isinstance(value, dict) else setting(value)


def part_in_words(part: Described) -> str:
    if part["name"] == "SideBySide":
        return " together with ".join(map(part_in_words, part["settings"]["views"]))
    settings = [
        f"{key} = {_value(value)}"
        for key, value in part["settings"].items()
        if value not in (None, "deprecated") and key not in INCIDENTAL
    ]
    within = f" ({listed(settings, most=20)})" * bool(settings)
    return f"{WORDS.get(part['name'], part['name'])}{within}"
