defaults:
  - _self_
  - tracking: local

port: 5000
