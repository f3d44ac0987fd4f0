# Kernel ridges and extra trees on descriptions of windows of one length. It tunes itself.
_target_: neurodx.models.ensemble.EnsembleClassifier
passes: 10 # members, whose disagreement is the model's uncertainty
trees_per_pass: 30 # trees in each member
view:
  _target_: neurodx.views.side_by_side.SideBySide
  views:
    - _target_: neurodx.views.description.WindowDescription
    - _target_: neurodx.views.description.WindowDetail
