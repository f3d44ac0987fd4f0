# For a score: kernel ridges and extra trees, which shrink to the plain guess. It tunes itself.
_target_: neurodx.models.regression.EnsembleRegressor
trees: 200 # beside the ridges
view:
  _target_: neurodx.views.side_by_side.SideBySide
  views:
    - _target_: neurodx.views.description.WindowDescription
    - _target_: neurodx.views.description.WindowDetail
