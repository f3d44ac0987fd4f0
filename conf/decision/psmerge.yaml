# The hybrid: PS-Merge over the subject features of another model.
_target_: neurodx.models.psmerge.RuleClassifier
features: uncertainty # what it reads of a subject; or paper, means, votes
thresholds: learned # by Gini; or mean, median
select: 6 # the conditions kept, by chi-square
ties: nearest # or last, or abstain
class_weight: balanced # balanced makes all classes count alike; null does not
