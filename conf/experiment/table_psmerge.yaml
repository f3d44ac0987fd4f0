# @package _global_
# PS-Merge on your own cohort
defaults:
  - override /data: table
  - override /model: psmerge
  - _self_

names: {psmerge_vote: psmerge}
