# @package _global_
# the SCA2 paper: Monte Carlo dropout and a tree, beside its two baselines
defaults:
  - /decision@baselines.cnn_lstm.decision: vote
  - /model@baselines.svm.model: svm
  - /decision@baselines.svm.decision: vote
  - override /decision: tree
  - _self_

names: {cnn_lstm_tree: mcde_dt}
repeats: 10
split:
  validation: 0.4
baselines:
  cnn_lstm:
    model: ${model}
    mc_dropout: false
