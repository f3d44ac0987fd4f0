"""The methods paragraph of a paper, from a run's summary alone."""

from collections.abc import Iterator
from typing import Any

from neurodx.classifier.scheme import MULTICLASS
from neurodx.classifier.scores.metrics import BINARY_MEAN
from neurodx.reporting.estimates import in_a_sentence
from neurodx.reporting.headline import WARNINGS, mix
from neurodx.reporting.pages import percent
from neurodx.reporting.parts import in_words
from neurodx.reporting.reading import present_classes, subjects_of
from neurodx.text.wording import counted, listed

Summary = dict[str, Any]
JOINED = {"means": "the mean of their probabilities", "votes": "their share of votes"}
BY_MODALITY = {
    "class": "The log probabilities of those that a subject had were centred and averaged.",
    "score": "The estimates of those that a visit had were centred and averaged.",
    "deviation": "The deviations of those that a subject had were averaged.",
}
DESCRIPTIONS = ("Description", "WindowDescription", "SideBySide")


def paragraph(summary: Summary) -> str:
    parts = _cohort, _methods, validation, _answers, _statistics
    return " ".join(sentence for part in parts for sentence in part(summary))


def search(sweep: dict[str, Any]) -> str:
    metric = in_a_sentence(sweep["metric"])
    where = "within the training subjects"
    if sweep["nested"]:
        where += " of each fold, and once more on all subjects for the saved model"
    return (
        f"The settings {listed(sweep['space'], most=20)} were chosen for the best {metric} in a "
        f"search of {counted(sweep['trials'], 'trial')} {where}."
    )


def _cohort(summary: Summary) -> Iterator[str]:
    data = summary["data"]
    subjects = subjects_of(summary, data["subjects"])
    each = counted(len(data["features"]), "sample" if data["waveform"] else "feature")
    each = "" if "modalities" in summary else f" of {each} each"
    yield (
        f"We analysed {subjects} ({listed(present_classes(summary), most=20)}), with "
        f"{counted(data['segments'], data['segment'])}{each}, in neurodx "
        f"{summary['neurodx']}."
    )
    yield from data.get("steps", ())


def _methods(summary: Summary) -> Iterator[str]:
    primary, described = summary["primary_method"], summary.get("methods_described", {})
    for name in sorted(summary["methods"], key=lambda name: name != primary):
        role = "The primary method" if name == primary else "A comparison method"
        if method := described.get(name):
            steps = applied(method, summary["data"]) + _joined(method["decision"], summary["data"])
            yield f"{role}, {name}, {steps}."
        else:
            yield f"{role} was {name}."
    own = described.get(primary, {})
    if pairs := set(summary["scores"]) - {MULTICLASS, BINARY_MEAN}:
        fitted = f"A model was fitted for each of {counted(len(pairs), 'two-class task')}"
        if own.get("scheme", {}).get("multiclass") == "joined":
            fitted += ", and their probabilities were joined into one answer"
        elif MULTICLASS in summary["scores"]:
            fitted += ", beside the one of all classes that gave the answer"
        yield f"{fitted}."
    yield from inputs(summary)
    if sweep := summary.get("sweep"):
        yield search(sweep)
        if sweep["nested"]:
            yield "The values given here are the saved model's; each fold had its own."


def inputs(summary: Summary) -> Iterator[str]:
    yield "Missing values were filled with the training subjects' median."
    own = summary.get("methods_described", {}).get(summary["primary_method"], {})
    if own.get("check_input") and summary["split"]["name"] != "LastSubjects":
        yield (
            "Values that were implausible beside theirs were treated as missing, and an answer "
            "that rested on them was withheld."
        )


def _modalities(summary: Summary) -> Iterator[str]:
    if names := summary.get("modalities"):
        yield f"This was done for each modality ({listed(names, 30)})."
        yield BY_MODALITY[summary["target"]]
        yield "That was calibrated on held-out training subjects, for each choice of modalities."
        if summary["pooled"]:
            yield "Those who had every modality of a source also got one model of them all."
        if own := summary["methods_described"][summary["primary_method"]].get("modalities"):
            yield f"Other settings were used for {listed(own, 30)}."


def validation(summary: Summary, strata: str = "class") -> Iterator[str]:
    yield from _modalities(summary)
    split, repeats = summary["split"], summary["repeats"]
    if external := summary.get("external"):
        noun = "simulated subject" if external["simulated"] else "subject"
        size = counted(external["cohort"]["subjects"], noun)
        yield f"The model had been trained on {size} of another cohort, and was applied unchanged."
        return
    grouped = summary.get("intervals", {}).get("groups")
    unit = "group" if grouped else "subject"
    design = _design(split, unit, strata)
    again = f", {repeats} times with different seeds" if repeats > 1 else ""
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


def _design(split: dict[str, Any], unit: str, strata: str) -> str:
    match split["name"]:
        case "KFold":
            return f"by {split['k']}-fold cross-validation, stratified by {strata}"
        case "LeaveOneOut":
            return f"by leaving out one {unit} at a time"
        case "HoldOut":
            return f"on about {percent(split['test'], 0)} of the subjects, held out at random"
        case "LastSubjects":
            return f"on the last {percent(split['test'], 0)} of each class"
    return f"with the split {split['name']}"


def _answers(summary: Summary) -> Iterator[str]:
    if summary.get("methods_described", {}).get(summary["primary_method"], {}).get("calibrated"):
        yield "Probabilities were calibrated by temperature scaling, within the training subjects."
    positive = summary.get("positives", {}).get(summary["headline_task"])
    if positive:
        yield f"The positive class was {positive}."
    if (cut := summary.get("threshold")) is None:
        stated = ", before any allowance for prevalence" if summary.get("prevalence") else ""
        yield f"The answer was the class with the highest probability{stated}."
    else:
        at = f"a threshold of {percent(cut)}"
        if wanted := summary.get("sensitivity"):
            at = (
                f"a threshold that was chosen on training subjects for a sensitivity of "
                f"{percent(wanted, 0)} ({percent(cut)} in the saved model)"
            )
        rest = "the likeliest other" if len(summary["data"]["classes"]) > 2 else "the other"
        yield (
            f"The answer was {summary['positive']} where its probability reached {at}, and else "
            f"{rest} class."
        )
    if prevalence := summary.get("prevalence"):
        yield f"Probabilities and predictive values are for a prevalence of {percent(prevalence)}."
    elif shares := summary.get("assumed"):
        yield f"Probabilities assume that {mix(shares)}."
    if "coverage" in summary["headline"]:
        yield f"Conformal prediction sets aimed at a coverage of {percent(summary['coverage'], 0)}."


def _statistics(summary: Summary) -> Iterator[str]:
    mean = ", averaged over the repeats" if summary["repeats"] > 1 else ""
    yield (
        f"The main measure was the balanced accuracy on test subjects{mean}; an undecided answer "
        "counted as wrong."
    )
    if intervals := summary.get("intervals"):
        yield intervals["sentence"]
    if "shortcuts" in summary["tables"]:
        yield "The method was compared with simple models that saw one covariate or one measure."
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


def applied(method: dict[str, Any], data: dict[str, Any]) -> str:
    """What follows the method's name in a sentence. Waveforms are never cut into windows."""
    view, row = method["view"], data["segment"]
    if data["waveform"] and view["name"] == "Windows":
        seen = "each waveform"
    elif data.get("single_rows") and not data["waveform"] and view["name"] in DESCRIPTIONS:
        seen = "the measures of each row"
    else:
        seen = in_words(view, row)
    steps = f"applied {in_words(method['model'], row)} to {seen}"
    if method.get("mc_dropout") and method["model"]["name"].startswith("MCDropout"):
        steps += ", with Monte Carlo dropout at test time"
    return steps


def _joined(decision: dict[str, Any], data: dict[str, Any]) -> str:
    if decision["name"] != "Highest":
        return f", and judged each subject from those judgements by {in_words(decision, '')}"
    if data["segments"] == data["subjects"] and data.get("single_rows", True):
        return ""
    return f", and joined the judgements of a subject by {JOINED[decision['settings']['features']]}"
