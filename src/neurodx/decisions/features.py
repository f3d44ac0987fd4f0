"""Subject features: what a decision rule reads from the predictions for a subject's segments."""

from collections.abc import Callable, Sequence

import numpy as np

from neurodx.models.predictions import SegmentPredictions

Features = dict[str, np.ndarray]  # a readable name, and a value per subject

VERY_SURE, VERY_UNSURE = 0.9, 0.2  # a probability; a lead of the best class over the next


def votes(segments: SegmentPredictions, classes: Sequence[str], segment: str) -> Features:
    """The share of votes for each class. Mean probability settles a tied vote, and nothing else."""
    shares = segments.mean(_ballots(segments)) + 1e-9 * segments.mean(segments.probabilities)
    return _by_class(f"share of {segment}s judged {{}}", classes, shares)


def means(segments: SegmentPredictions, classes: Sequence[str], segment: str) -> Features:
    return _by_class("mean probability of {}", classes, segments.mean(segments.probabilities))


def paper(segments: SegmentPredictions, classes: Sequence[str], segment: str) -> Features:
    """Algorithm 3: per group of like-judged segments its size, and each class's mean and SD.

    An empty group has mean and SD 0, which no real group has for its own class.
    """
    ballots = _ballots(segments)
    sizes = segments.total(ballots)
    features = _by_class(f"number of {segment}s judged {{}}", classes, sizes)
    for group, name in enumerate(classes):
        inside, size = ballots[:, [group]], np.maximum(sizes[:, [group]], 1)
        mean = segments.total(segments.probabilities * inside) / size
        deviations = segments.probabilities - np.repeat(mean, segments.counts, axis=0)
        sd = np.sqrt(segments.total(deviations**2 * inside) / size)
        among = f"probability of {{}} among {segment}s judged {name}"
        features |= _by_class(f"mean {among}", classes, mean)
        features |= _by_class(f"SD of the {among}", classes, sd)
    return features


def uncertainty(segments: SegmentPredictions, classes: Sequence[str], segment: str) -> Features:
    """Shares in place of counts, which leak the diagnosis, and how sure the model was."""
    second, best = np.sort(segments.probabilities, axis=1)[:, -2:].T
    ballots = _ballots(segments)
    sure = segments.mean(ballots * (best >= VERY_SURE)[:, None])
    return {
        **means(segments, classes, segment),
        **_by_class(f"share of {segment}s judged {{}}", classes, segments.mean(ballots)),
        **_by_class(f"share of {segment}s very surely judged {{}}", classes, sure),
        f"share of very unsure {segment}s": segments.mean(best - second < VERY_UNSURE),
        "mean entropy of the passes": np.nan_to_num(segments.mean(segments.data_uncertainty)),
        "mean disagreement of the passes": np.nan_to_num(segments.mean(segments.model_uncertainty)),
    }


FEATURE_SETS: dict[str, Callable[[SegmentPredictions, Sequence[str], str], Features]] = {
    describe.__name__: describe for describe in (votes, means, paper, uncertainty)
}


def _ballots(segments: SegmentPredictions) -> np.ndarray:
    return segments.votes[:, None] == np.arange(segments.probabilities.shape[1])


def _by_class(pattern: str, classes: Sequence[str], columns: np.ndarray) -> Features:
    before, after = pattern.split("{}", 1)
    return {before + name + after: columns[:, number] for number, name in enumerate(classes)}
