# @package _global_
# the SCA2 paper's method on your own cohort
defaults:
  - /decision@baselines.cnn_lstm.decision: vote
  - override /data: table
  - override /decision: tree
  - _self_

names: {cnn_lstm_tree: mcde_dt}
split:
  validation: 0.4
baselines:
  cnn_lstm:
    model: ${model}
    mc_dropout: false
