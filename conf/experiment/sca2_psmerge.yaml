# @package _global_
# PS-Merge on the samples of each saccade
defaults:
  - override /model: psmerge
  - _self_

names: {psmerge_vote: psmerge}
