# What the DVC stages pass on as overrides. Every other setting lives in conf/.
cohorts: # each source is conf/source/simulated, conf/source/published, or a local copy
  sca2:
    source: conf/source/simulated
  gait:
    source: conf/source/simulated
  # table:
  #   source: cohort.csv
seed: 0
repeats: 1
max_epochs: 30
