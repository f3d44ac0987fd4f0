# A sigmoid perceptron on features that are above or below their mean.
_target_: neurodx.models.mlp.Perceptron
hidden: 8
alpha: 0.0001
max_iter: 200
