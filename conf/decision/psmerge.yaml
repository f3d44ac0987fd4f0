# The hybrid: PS-Merge over the subject features of another model.
_target_: neurodx.models.psmerge.RuleClassifier
features: uncertainty
thresholds: learned
select: 6
ties: nearest
class_weight: balanced
