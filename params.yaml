# What the DVC stages pass on as overrides. Every other setting lives in conf/.
cohorts: # each source is simulated, published, or the path of a local copy
  sca2:
    source: simulated
  gait:
    source: simulated
  # table:
  #   source: cohort.csv
seed: 0
repeats: 1
max_epochs: 30
