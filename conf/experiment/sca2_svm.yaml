# @package _global_
# the SCA2 paper's second baseline: an SVM and a majority vote
defaults:
  - override /model: svm
  - _self_

names: {svm_vote: svm}
repeats: 10
split:
  validation: 0.4
