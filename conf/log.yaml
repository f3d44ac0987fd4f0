defaults:
  - _self_
  - tracking: local

output_dir: null # of a finished run
