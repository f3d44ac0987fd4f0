# PS-Merge over a few conditions on one description of each subject.
_target_: neurodx.models.few_rules.FewRulesClassifier
conditions: 6 # at most
view:
  _target_: neurodx.views.description.Description
