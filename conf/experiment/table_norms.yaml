# @package _global_
# norms from your cohort's controls, and how unusual everyone is beside them
defaults:
  - override /data: table
  - override /split: kfold
  - override /model: norms
  - override /decision: mean
  - _self_

estimator: norms
repeats: 3
split:
  k: 10 # The more controls a fold keeps, the smaller the p-values that they allow.
