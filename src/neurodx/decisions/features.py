"""Subject features: what a decision rule reads from the judgements of a subject's segments."""

from collections.abc import Callable, Sequence

import numpy as np

from neurodx.models.judge import Judgement

Features = dict[str, np.ndarray]  # a readable name, and a value per subject

VERY_SURE, VERY_UNSURE = 0.9, 0.2  # a probability; a lead of the best class over the next


def votes(judged: Judgement, classes: Sequence[str], segment: str) -> Features:
    """The share of votes for each class. Mean probability settles a tied vote, and nothing else."""
    shares = judged.mean(_ballots(judged)) + 1e-9 * judged.mean(judged.probabilities)
    return _by_class(f"share of {segment}s judged {{}}", classes, shares)


def means(judged: Judgement, classes: Sequence[str], segment: str) -> Features:
    return _by_class("mean probability of {}", classes, judged.mean(judged.probabilities))


def paper(judged: Judgement, classes: Sequence[str], segment: str) -> Features:
    """Algorithm 3: per group of like-judged segments its size, and each class's mean and SD.

    An empty group has mean and SD 0, which no real group has for its own class.
    """
    ballots = _ballots(judged)
    sizes = judged.total(ballots)
    features = _by_class(f"number of {segment}s judged {{}}", classes, sizes)
    for group, name in enumerate(classes):
        inside, size = ballots[:, [group]], np.maximum(sizes[:, [group]], 1)
        mean = judged.total(judged.probabilities * inside) / size
        deviations = judged.probabilities - np.repeat(mean, judged.counts, axis=0)
        sd = np.sqrt(judged.total(deviations**2 * inside) / size)
        among = f"probability of {{}} among {segment}s judged {name}"
        features |= _by_class(f"mean {among}", classes, mean)
        features |= _by_class(f"SD of the {among}", classes, sd)
    return features


def uncertainty(judged: Judgement, classes: Sequence[str], segment: str) -> Features:
    """Shares in place of counts, which leak the diagnosis, and how sure the model was."""
    second, best = np.sort(judged.probabilities, axis=1)[:, -2:].T
    ballots = _ballots(judged)
    sure = judged.mean(ballots * (best >= VERY_SURE)[:, None])
    return {
        **means(judged, classes, segment),
        **_by_class(f"share of {segment}s judged {{}}", classes, judged.mean(ballots)),
        **_by_class(f"share of {segment}s very surely judged {{}}", classes, sure),
        f"share of very unsure {segment}s": judged.mean(best - second < VERY_UNSURE),
        "mean entropy of the passes": np.nan_to_num(judged.mean(judged.data_uncertainty)),
        "mean disagreement of the passes": np.nan_to_num(judged.mean(judged.model_uncertainty)),
    }


FEATURE_SETS: dict[str, Callable[[Judgement, Sequence[str], str], Features]] = {
    describe.__name__: describe for describe in (votes, means, paper, uncertainty)
}


def _ballots(judged: Judgement) -> np.ndarray:
    return judged.votes[:, None] == np.arange(judged.probabilities.shape[1])


def _by_class(pattern: str, classes: Sequence[str], columns: np.ndarray) -> Features:
    before, after = pattern.split("{}", 1)
    return {before + name + after: columns[:, number] for number, name in enumerate(classes)}
