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
published:
  source: the gait paper's Tables 4, 7, 10 and 13, which give accuracy on strides
  data: gait
  percent:
    - method: psmerge_5
      level: segment
      tasks:
        {control_vs_als: 65.92, control_vs_hd: 61.22, control_vs_pd: 49.42,
         als_vs_hd: 57.37, als_vs_pd: 76.22, pd_vs_hd: 52.25,
         control_vs_rest: 75.46, als_vs_rest: 83.94, hd_vs_rest: 75.03, pd_vs_rest: 76.02}
    - method: psmerge_13
      level: segment
      tasks:
        {control_vs_als: 65.82, control_vs_hd: 70.15, control_vs_pd: 51.29,
         als_vs_hd: 56.79, als_vs_pd: 67.67, pd_vs_hd: 68.71,
         control_vs_rest: 65.80, als_vs_rest: 84.53, hd_vs_rest: 70.54, pd_vs_rest: 78.67}
    - method: mlp_5
      level: segment
      tasks:
        {control_vs_als: 65.87, control_vs_hd: 99.86, control_vs_pd: 49.26,
         als_vs_hd: 57.36, als_vs_pd: 76.47, pd_vs_hd: 32.64,
         control_vs_rest: 75.46, als_vs_rest: 83.77, hd_vs_rest: 77.26, pd_vs_rest: 76.26}
    - method: mlp_13
      level: segment
      tasks:
        {control_vs_als: 65.82, control_vs_hd: 76.37, control_vs_pd: 51.66,
         als_vs_hd: 48.57, als_vs_pd: 78.74, pd_vs_hd: 46.22,
         control_vs_rest: 62.87, als_vs_rest: 78.60, hd_vs_rest: 82.21, pd_vs_rest: 71.79}
