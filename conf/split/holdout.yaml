# One stratified split by subject, the same for every repeat.
_target_: neurodx.evaluation.splits.HoldOut
test: 0.2 # the share of each class that is tested
validation: 0.0 # a share of all subjects, kept from the model for the decision and calibration
