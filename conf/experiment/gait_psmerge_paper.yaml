# @package _global_
# the gait paper reproduced, with its binarisation of the test set
defaults:
  - /model@baselines.psmerge_13.model: psmerge
  - /model@baselines.mlp_5.model: mlp
  - /model@baselines.mlp_13.model: mlp
  - override /data: gait
  - override /split: gait_paper
  - override /scheme: ovo_ova
  - override /model: psmerge
  - _self_

names: {psmerge_vote: psmerge_5}
data:
  source: published
  clean: false
  elapsed_time: true
scheme:
  multiclass: null
model:
  <<: &as_in_the_paper
    thresholds: mean
    select: null
    ties: last
    class_weight: null
  view:
    _target_: neurodx.views.segments.Rows
    features: [double support, right stance, left stride, right stride, left stance]
baselines:
  psmerge_13:
    model: *as_in_the_paper
    decision: ${decision}
  mlp_5:
    model:
      view: ${model.view}
    decision: ${decision}
  mlp_13:
    decision: ${decision}
