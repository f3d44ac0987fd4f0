defaults:
  - data: table
  - _self_

input: null # the output_dir of a fetch, read in place of data.source
output_dir: null # null only checks the cohort and describes it
