# Extra trees over segments, in which each class and each of its subjects counts alike.
_target_: neurodx.models.trees.BalancedTrees
passes: 10
trees_per_pass: 20
min_samples_leaf: 5
