# @package _global_
# the Monte Carlo dropout network for any series or waveforms, cross-validated
defaults:
  - override /data: table
  - override /split: kfold
  - override /decision: mean
  - _self_

names: {cnn_lstm_mean: network}
repeats: 3
trainer:
  max_epochs: 12
model:
  passes: 100
  learning_rate: 0.002
  filters: 48
  units: 48
  scaling: rank
  noise: 1.0
  class_weight: balanced
  view:
    _target_: neurodx.views.frames.Frames
    frames: 32 # in a stretch; all stretches have one length, taken from the training data
    share: 0.125 # of the stretch that a frame spans
    length: 10 # frames in a window
    step: 3
    scales: null # how many of 1, 2, 4 … steps; null takes them from the training data
