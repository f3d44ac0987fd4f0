# The SCA2 paper's Gini tree.
_target_: neurodx.decisions.tree.Tree
features: paper # or uncertainty, means, votes
trees: 100 # also scored as the mean over this many seeds
max_depth: null
min_samples_leaf: 1
