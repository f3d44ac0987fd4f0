# PS-Merge over a few conditions on descriptions of windows of one length.
_target_: neurodx.models.few_rules.FewRulesClassifier
conditions: 6 # at most
view:
  _target_: neurodx.views.description.WindowDescription
