"""A method's view, model and decision in words, with their settings."""

from typing import Any

from neurodx.reporting.reading import setting
from neurodx.text.wording import listed

Described = dict[str, Any]  # a part's `name` and `settings`
WORDS = {  # {row} is what the cohort's rows are called
    "Rows": "each {row} as it was read",
    "Windows": "windows of the signal",
    "Frames": "measures of overlapping frames of the signal at several time scales",
    "Description": "a statistical description of the recordings",
    "WindowDescription": "a statistical description of windows of one length",
    "WindowDetail": "those windows' single rows or, of a series, quantiles of MiniRocket's filters",
    "DescribedWindows": "each window",
    "GaitWindows": "windows of strides",
    "GaitDescription": "measures of gait timing and its variability",
    "EnsembleClassifier": "an ensemble of kernel ridge classifiers and extremely randomised trees",
    "BalancedTrees": "extremely randomised trees, weighted by class and subject",
    "RuleClassifier": "PS-Merge rules",
    "FewRulesClassifier": "PS-Merge rules, smoothed over similar patterns",
    "MCDropoutClassifier": "a convolutional LSTM network with dropout",
    "EnsembleRegressor": "an ensemble of kernel ridge regressions and extremely randomised trees",
    "FewMeasuresRegressor": "a linear model whose measures were chosen by forward selection",
    "MCDropoutRegressor": "a convolutional LSTM network with dropout and a linear output",
    "NormMeasures": "each recording's measures",
    "SupportVectorMachine": "a support vector machine with a radial kernel",
    "Perceptron": "a multilayer perceptron",
    "Tree": "a decision tree",
    "Forest": "a random forest",
    "Span": "stretches",
}
# For a setting of any of those parts, or of the one named: a phrase, or one for each value.
SETTINGS: dict[str, str | dict[Any, str]] = {
    "length": "{} {row}s long",
    "step": "one every {} {row}s",
    "reach": "from the first {} {row}s",
    "whole": {True: "one a recording", False: ""},
    "span": "in {}",
    "frames": "{} frames a stretch",
    "share": "each spanning {} of it",
    "scales": "{} time scales",
    "Frames.length": "{} frames a window",
    "Frames.step": "a window every {} frames",
    "Rows.features": "only {}",
    "two_feet": {True: "", False: "with asymmetry measured even where a foot was copied"},
    "passes": "{} members",
    "MCDropoutClassifier.passes": "{} passes",
    "MCDropoutRegressor.passes": "{} passes",
    "trees_per_pass": "{} trees a member",
    "trees": "{} trees",
    "n_estimators": "{} trees",
    "min_samples_leaf": "at least {} cases a leaf",
    "max_depth": "a depth of at most {}",
    "conditions": "at most {} conditions",
    "measures": "at most {} measures",
    "thresholds": {
        "learned": "thresholds chosen by Gini impurity",
        "mean": "thresholds at the mean",
        "median": "levels of equal size",
    },
    "bins": "{} levels a feature",
    "encoding": {"thermometer": "a bit a threshold", "onehot": "a bit a level"},
    "select": "{} conditions chosen by chi-square",
    "ties": {
        "nearest": "ties settled by the nearest patterns",
        "last": "ties given to the last class",
        "abstain": "ties left undecided",
    },
    "class_weight": {"balanced": "classes weighted alike"},
    "max_epochs": "up to {} epochs",
    "batch_size": "batches of {}",
    "learning_rate": "Adam at a learning rate of {}",
    "dropout": "a dropout rate of {}",
    "filters": "{} filters",
    "units": "{} LSTM units",
    "patience": "stopped after {} epochs without gain",
    "scaling": {"standard": "standardised inputs", "rank": "inputs scaled by rank"},
    "noise": "training noise of {} SD",
    "C": "a cost of {}",
    "gamma": "gamma set to {}",
    "hidden": "{} hidden units",
    "alpha": "a weight penalty of {}",
    "max_iter": "up to {} iterations",
    "features": {
        "votes": "on the share of votes for each class",
        "means": "on the mean probabilities",
        "paper": "on the size and probabilities of each group that was judged alike",
        "uncertainty": "on votes, mean probabilities and uncertainty",
    },
}
INCIDENTAL = {"n_jobs", "verbose", "progress", "accelerator", "warm_start", "copy_X"}


def in_words(part: Described, row: str) -> str:
    """A part of the user's own keeps its name, and its settings theirs."""
    name, settings = part["name"], dict(part["settings"])
    if name == "SideBySide":
        return " together with ".join(in_words(view, row) for view in settings["views"])
    words = WORDS[name].format(row=row) if name in WORDS else name
    if name == "DescribedWindows":
        words = f"{in_words(settings.pop('description'), row)} in {words}"
    phrases = [
        _phrase(name, key, value, row)
        for key, value in settings.items()
        if value not in (None, "deprecated") and key not in INCIDENTAL
    ]
    return f"{words} ({listed(filter(None, phrases), most=20)})" if any(phrases) else words


def _phrase(part: str, key: str, value: Any, row: str) -> str:
    wording = SETTINGS.get(f"{part}.{key}", SETTINGS.get(key)) if part in WORDS else None
    if isinstance(wording, str):
        return wording.format(_value(value, row), row=row)
    if wording and isinstance(value, str | bool) and value in wording:
        return wording[value]
    return f"{key} = {_value(value, row)}"


def _value(value: Any, row: str) -> str:
    """A setting may hold parts of its own, as a pipeline holds its steps."""
    if isinstance(value, list):
        return f"[{listed((_value(each, row) for each in value), most=12)}]"
    return in_words(value, row) if isinstance(value, dict) else setting(value)
