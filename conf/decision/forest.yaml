# A random forest over shares and uncertainty.
_target_: neurodx.decisions.forest.Forest
features: uncertainty # what it reads of a subject; or paper, means, votes
n_estimators: 100 # trees
min_samples_leaf: 2 # the fewest subjects in a leaf
