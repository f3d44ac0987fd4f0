"""scikit-learn regressors for recordings with a score, of which a person may have several."""

from neurodx.models.regression.ensemble import EnsembleRegressor
from neurodx.models.regression.few_measures import FewMeasuresRegressor

__all__ = ["EnsembleRegressor", "FewMeasuresRegressor"]
