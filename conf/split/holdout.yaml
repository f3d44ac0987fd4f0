# One stratified split by subject, the same for every repeat.
_target_: neurodx.evaluation.splits.HoldOut
test: 0.2
validation: 0.0 # a share of all subjects, kept from the model for the decision rule
