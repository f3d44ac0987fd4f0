# Stratified folds by subject, dealt anew in each repeat.
_target_: neurodx.evaluation.splits.KFold
k: 5 # folds
validation: 0.0 # a share of all subjects, kept from the model for the decision and calibration
