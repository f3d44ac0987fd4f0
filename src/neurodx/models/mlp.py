"""The gait paper's baseline: a sigmoid perceptron on features that are high or low."""

from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import Pipeline, make_pipeline

from neurodx.models.psmerge import Binariser


def perceptron(hidden: int = 8, alpha: float = 1e-4, max_iter: int = 200) -> Pipeline:
    network = MLPClassifier(
        (hidden,), activation="logistic", solver="lbfgs", alpha=alpha, max_iter=max_iter
    )
    return make_pipeline(Binariser(thresholds="mean"), network)
