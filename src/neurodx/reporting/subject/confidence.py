"""What the numbers on a page are."""

from neurodx.classifier.estimator import SubjectClassifier
from neurodx.classifier.scheme import MULTICLASS


def meaning(model: SubjectClassifier) -> str:
    """What the number beside each class is."""
    step, segment = model.tasks_[0], model.segment_
    if step.task.name != MULTICLASS:
        return "combined from comparisons of two classes at a time, which can overstate a lead"
    if step.decision.learns:
        return "the decision rule's estimate, from training subjects with similar results"
    if segment == "subject":
        voting = step.decision.features == "votes"
        return "a single vote, all or nothing" if voting else "the model's own estimate"
    if step.decision.features == "votes":
        return f"the share of this person's {segment}s that were judged to be of each class"
    return f"the model's estimate for each {segment}, averaged"
