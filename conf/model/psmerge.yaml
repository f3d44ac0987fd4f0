# PS-Merge over high and low features.
_target_: neurodx.models.psmerge.RuleClassifier
thresholds: learned # by Gini; or mean (the paper's), or median (bins of equal size)
bins: 2 # the levels of a feature, from 2 to 100
encoding: thermometer # a bit for each threshold; or onehot, a bit for each bin
select: 6 # the conditions kept, by chi-square; null keeps all
ties: nearest # the nearest patterns settle a tie; or last (the paper's), or abstain
class_weight: balanced # balanced makes all classes count alike; null does not
