# Kernel ridges and extra trees on one description of each subject. It tunes itself.
_target_: neurodx.models.ensemble.EnsembleClassifier
passes: 10
trees_per_pass: 30
view:
  _target_: neurodx.views.description.Description
