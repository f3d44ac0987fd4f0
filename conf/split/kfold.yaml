# Stratified folds by subject, dealt anew in each repeat.
_target_: neurodx.evaluation.splits.KFold
k: 5
validation: 0.0
