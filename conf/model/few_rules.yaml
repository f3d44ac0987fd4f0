# PS-Merge over a few conditions on descriptions of windows of one length.
_target_: neurodx.models.few_rules.FewRulesClassifier
conditions: 6 # the most conditions that the rules may use
view:
  _target_: neurodx.views.description.WindowDescription
