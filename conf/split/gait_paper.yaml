# The last third of each class is the test set, binarised by its own means. For reproduction only.
_target_: neurodx.evaluation.splits.LastSubjects
