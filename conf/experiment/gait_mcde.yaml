# @package _global_
# the SCA2 paper's method on windows of strides
defaults:
  - /decision@baselines.cnn_lstm.decision: vote
  - override /data: gait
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
