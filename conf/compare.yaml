defaults:
  - _self_
  - tracking: local

runs: [] # output folders or MLflow runs (runs:/ID); differences are from the first
paired: true # false lists runs on any data and splits, without differences
output_dir: null # null makes a new folder under outputs/
