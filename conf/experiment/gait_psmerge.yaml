# @package _global_
# PS-Merge on strides, tested on unseen subjects
defaults:
  - override /data: gait
  - override /scheme: ovo_ova
  - override /model: psmerge
  - _self_

names: {psmerge_vote: psmerge}
