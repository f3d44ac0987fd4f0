defaults:
  - _self_
  - tracking: local

port: 5000 # on 127.0.0.1
