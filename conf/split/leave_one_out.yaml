# Each subject in turn is the test set.
_target_: neurodx.evaluation.splits.LeaveOneOut
validation: 0.0
