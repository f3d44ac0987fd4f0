"""Plain words for the terms that a page uses. A page explains only those that it has."""

from collections.abc import Iterable

from neurodx.classifier.estimator import SubjectClassifier

TERMS = {
    "window": "A window is a short stretch of the recording, which the model judges by itself.",
    "DFA": "The DFA exponent says how long a change of pace lingers: 0.5 not at all, 1 for long.",
    "double support": "Double support is the time with both feet on the ground.",
    "swing": "Swing is the time that a foot is in the air.",
    "stance": "Stance is the time that a foot is on the ground.",
    "interquartile range": "The interquartile range is the span of the middle half of the values.",
    "autocorrelation": "Autocorrelation says how much each value resembles the one before it.",
    "skewness": "Skewness says whether the rare values are high (above 0) or low.",
    "kurtosis": "Kurtosis says how far out the rare values lie; a bell curve has 3.",
    "burstiness": "Burstiness says whether large changes come in runs.",
    "spectral flatness": "Spectral flatness is high for noise, and low for a steady rhythm.",
    "SD": "SD is the standard deviation.",
    "passes": "A pass is one of many slightly different versions of the model.",
    "entropy": "Entropy is doubt: 0 for none, and 1 for a toss-up between two classes.",
}


def explained(sentences: Iterable[str]) -> list[str]:
    text = " ".join(sentences)
    return [meaning for term, meaning in TERMS.items() if term in text]


def assumption(classifier: SubjectClassifier) -> str:
    """What the probabilities take for granted, as a sentence."""
    shares, names = classifier.assumed_, classifier.full_names()
    if shares is None or not classifier.calibrate:
        return "These figures are the method's own support, uncalibrated, and no chance of disease."
    if classifier.prevalence:
        positive = names[classifier.positive_class(classifier.classes_) or ""]
        share = f"{100 * classifier.prevalence:g}%"
        return f"Probabilities are for a population in which {share} have {positive}."
    if len({round(share, 6) for share in shares.values()}) == 1:
        return "Probabilities assume that the classes are equally common."
    listing = ", ".join(f"{share:.0%} {names[name]}" for name, share in shares.items())
    return f"Probabilities assume that the classes are as common as in training: {listing}."
