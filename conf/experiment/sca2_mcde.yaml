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
published:
  source: the SCA2 paper's Table 2 (mean ± SD, minimum to maximum), which had its own split
  data: sca2
  percent: # accuracy on test subjects, unless a row says otherwise
    - {method: mcde_dt, level: pass, part: validation, tasks: {multiclass: [68.07, 0.74, 66.68, 69.29]}}
    - {method: mcde_dt, level: segment, part: validation, tasks: {multiclass: [68.77, 0.51, 67.78, 69.48]}}
    - {method: cnn_lstm, level: segment, part: validation, tasks: {multiclass: [70.38, 0.28, 69.7, 70.7]}}
    - {method: svm, level: segment, part: validation, tasks: {multiclass: [60.06, 0, 60.06, 60.06]}}
    - {method: mcde_dt, level: pass, tasks: {multiclass: [70.28, 1.15, 68.57, 72.19]}}
    - {method: mcde_dt, level: segment, tasks: {multiclass: [70.84, 1.29, 68.81, 72.75]}}
    - {method: cnn_lstm, level: segment, tasks: {multiclass: [74.12, 0.17, 73.9, 74.4]}}
    - {method: svm, level: segment, tasks: {multiclass: [63.18, 0, 63.18, 63.18]}}
    - {method: mcde_dt, level: tree, tasks: {multiclass: [81.18, 7.16, 72.12, 94.12]}}
    - {method: cnn_lstm, level: subject, tasks: {multiclass: [76.47, 0, 76.47, 76.47]}}
    - {method: svm, level: subject, tasks: {multiclass: [64.71, 0, 64.71, 64.71]}}
    - {method: mcde_dt, level: tree, metric: precision, tasks: {multiclass: [81.9, 9.05, 68.63, 94.77]}}
    - {method: mcde_dt, level: tree, metric: recall, tasks: {multiclass: [81.18, 9.04, 70.59, 94.12]}}
    - {method: mcde_dt, level: tree, metric: f1, tasks: {multiclass: [80.93, 9.16, 69.36, 93.87]}}
