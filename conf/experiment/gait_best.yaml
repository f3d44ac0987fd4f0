# @package _global_
# the recommended method for gait, cross-validated
defaults:
  - /model@baselines.psmerge.model: few_rules
  - /decision@baselines.psmerge.decision: mean
  - override /data: gait
  - override /split: kfold
  - override /scheme: all
  - override /model: trees
  - override /decision: mean
  - _self_

names: {trees_mean: trees}
repeats: 10
model:
  view:
    _target_: neurodx.views.described_windows.DescribedWindows
    length: 60
    step: 15
    description:
      _target_: neurodx.views.gait_description.GaitDescription
baselines:
  psmerge:
    inner_folds: 3 # each one chooses the conditions anew
    model:
      view: ${model.view}
