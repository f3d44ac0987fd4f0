# @package _global_
# the recommended method for gait, cross-validated
defaults:
  - /model@baselines.psmerge.model: few_rules
  - /decision@baselines.psmerge.decision: mean
  - override /data: gait
  - override /split: kfold
  - override /scheme: all
  - override /model: ensemble
  - override /decision: mean
  - _self_

names: {ensemble_mean: ensemble}
repeats: 10
model:
  view:
    _target_: neurodx.views.gait_description.GaitDescription
baselines:
  psmerge:
    model:
      view: ${model.view}
