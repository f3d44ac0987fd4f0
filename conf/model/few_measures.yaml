# For a score: a start, and points for a few measures.
_target_: neurodx.models.regression.FewMeasuresRegressor
measures: 4 # the most that it may use
view:
  _target_: neurodx.views.description.WindowDescription
