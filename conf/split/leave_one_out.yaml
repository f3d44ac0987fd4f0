# Each subject in turn, or each group where there are any, is the test set.
_target_: neurodx.evaluation.splits.LeaveOneOut
validation: 0.0 # a share of all subjects, kept from the model for the decision and calibration
