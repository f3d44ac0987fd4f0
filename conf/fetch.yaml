defaults:
  - data: gait
  - _self_

data:
  source: published
output_dir: null # where to put a copy; null leaves the download in the cache
