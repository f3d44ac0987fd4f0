defaults:
  - data: table
  - tracking: local
  - _self_

control: null # the class that the others are set against; null takes the one named like controls
adjust_for: null # the covariates that adjusted differences allow for; null takes the group, and all but how a recording was made
retest_days: 31 # recordings further apart are no retest; differences use so many from the first
trial_years: 1 # the length of the trial to size
slowing: 0.5 # the share of the slope that its drug takes off
power: 0.8 # its chance to find that, by a two-sided test at 5%
plot: [] # the measures to plot; empty takes the leading ones
output_dir: null # null makes a new folder under outputs/
