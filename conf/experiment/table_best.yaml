# @package _global_
# the recommended method for your own cohort, cross-validated
defaults:
  - /model@baselines.psmerge.model: few_rules
  - /decision@baselines.psmerge.decision: mean
  - override /data: table
  - override /split: kfold
  - override /model: ensemble
  - override /decision: mean
  - _self_

names: {ensemble_mean: ensemble}
repeats: 10
baselines:
  psmerge:
    inner_folds: 3 # each one chooses the conditions anew
