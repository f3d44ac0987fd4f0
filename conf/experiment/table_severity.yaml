# @package _global_
# a clinical score for each recording of your own cohort, cross-validated
defaults:
  - /model@baselines.few_measures.model: few_measures
  - override /data: table
  - override /split: kfold
  - override /model: ensemble_regressor
  - override /decision: mean
  - _self_

estimator: regressor
names: {ensemble_regressor: ensemble, cnn_lstm_regressor: network}
repeats: 10
data:
  target: score
