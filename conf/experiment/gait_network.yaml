# @package _global_
# the network made fit for gait, cross-validated under each decision rule
defaults:
  - /decision@baselines.network_forest.decision: forest
  - /decision@baselines.network_psmerge.decision: psmerge
  - /decision@baselines.network_tree.decision: tree
  - override /data: gait
  - override /split: kfold
  - override /decision: mean
  - _self_

names: {cnn_lstm_mean: network_mean}
repeats: 10
trainer:
  max_epochs: 6
model:
  passes: 100
  batch_size: 64
  filters: 48
  units: 48
  class_weight: balanced
  view:
    _target_: neurodx.views.gait_windows.GaitWindows
    length: 30
    step: 6
baselines:
  network_forest:
    model: ${model}
  network_psmerge:
    model: ${model}
  network_tree:
    model: ${model}
    decision:
      features: uncertainty
      trees: 1
