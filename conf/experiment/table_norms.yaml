# @package _global_
# norms from your cohort's controls, and how unusual everyone is beside them
defaults:
  - override /data: table
  - override /split: ten_fold
  - override /model: norms
  - override /decision: mean
  - _self_

estimator: norms
repeats: 3
