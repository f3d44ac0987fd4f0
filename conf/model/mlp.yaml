# A sigmoid perceptron on features that are above or below their mean.
_target_: neurodx.models.mlp.Perceptron
hidden: 8 # units in its one layer
alpha: 0.0001 # the penalty on large weights
max_iter: 200 # steps of L-BFGS
