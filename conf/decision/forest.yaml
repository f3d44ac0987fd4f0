# A random forest over shares and uncertainty.
_target_: neurodx.decisions.forest.Forest
features: uncertainty
n_estimators: 100
min_samples_leaf: 2
