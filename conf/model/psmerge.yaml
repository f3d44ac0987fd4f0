# PS-Merge over high and low features.
_target_: neurodx.models.psmerge.RuleClassifier
thresholds: learned # or mean, median
bins: 2
encoding: thermometer # or onehot
select: 6 # the features kept, by chi-square; null keeps all
ties: nearest
class_weight: balanced
