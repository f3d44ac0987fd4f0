# The SCA2 paper's Gini tree.
_target_: neurodx.decisions.tree.Tree
features: paper # what it reads of a subject; or uncertainty, means, votes
trees: 100 # also scored as the mean over this many seeds
max_depth: null # null grows it until its leaves are pure
min_samples_leaf: 1 # the fewest subjects in a leaf
