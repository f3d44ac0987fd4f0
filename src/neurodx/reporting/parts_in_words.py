"""A method's view, model and decision in words. A user's own class goes by its name."""

from typing import Any

from neurodx.reporting.reading import setting
from neurodx.text.wording import listed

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


def method_in_words(method: dict[str, Any], waveform: bool = False) -> str:
    """What follows the method's name in a sentence. Waveforms are never cut into windows."""
    whole = waveform and method["view"]["name"] == "Windows"
    seen = "each waveform" if whole else _part(method["view"])
    steps = f"applied {_part(method['model'])} to {seen}"
    if method["mc_dropout"] and method["model"]["name"] == "MCDropoutClassifier":
        steps += ", with Monte Carlo dropout at test time"
    calibrated = ", with probabilities calibrated on training subjects"
    decision = _decision(method["decision"])
    return f"{steps}, and decided for a subject by {decision}{calibrated * method['calibrated']}"


def _decision(decision: Described) -> str:
    if decision["name"] == "Highest":
        return HIGHEST.get(decision["settings"]["features"], _part(decision))
    return _part(decision)


def _value(value: Any) -> str:
    """A setting may hold parts of its own, as a pipeline holds its steps."""
    if isinstance(value, list):
        return f"[{listed(map(_value, value), most=12)}]"
    return _part(value) if isinstance(value, dict) else setting(value)


def _part(part: Described) -> str:
    if part["name"] == "SideBySide":
        return " together with ".join(map(_part, part["settings"]["views"]))
    settings = [
        f"{key} = {_value(value)}"
        for key, value in part["settings"].items()
        if value not in (None, "deprecated") and key not in INCIDENTAL
    ]
    within = f" ({listed(settings, most=20)})" * bool(settings)
    return f"{WORDS.get(part['name'], part['name'])}{within}"
