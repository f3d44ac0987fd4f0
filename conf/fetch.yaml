defaults:
  - data: gait
  - _self_

data:
  source: published # or simulated, or a path to copy
output_dir: null # where to put a copy; null leaves the download in the cache
