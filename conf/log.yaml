defaults:
  - _self_
  - tracking: local

output_dir: null # the folder of a finished run
