# Extra trees over segments, in which each class and each of its subjects counts alike.
_target_: neurodx.models.trees.BalancedTrees
passes: 10 # members, whose disagreement is the model's uncertainty
trees_per_pass: 20 # trees in each member
min_samples_leaf: 5 # the fewest segments in a leaf
