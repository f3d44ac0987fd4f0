# A section of params.yaml in a command, such as ${cohort}, is written out as --source PATH.
stages:
  prepare:
    cmd: neurodx prepare data=${data} output_dir=outputs/dvc/prepared ${cohort}
    deps:
      - ${cohort.source}
      - conf/data
    outs:
      - outputs/dvc/prepared

  train:
    foreach: ${train.experiments}
    do:
      cmd: >-
        neurodx train +experiment=${item} data=${data}
        data.source=outputs/dvc/prepared/${data}.cohort
        split=${split} repeats=${repeats} seed=${seed} output_dir=outputs/dvc/runs/${item}
      deps:
        - outputs/dvc/prepared
        - conf
      outs:
        - outputs/dvc/runs/${item}

  compare:
    cmd: neurodx compare outputs/dvc/runs output_dir=outputs/dvc/comparison ${train}
    deps:
      - outputs/dvc/runs
    outs:
      - outputs/dvc/comparison

  evaluate:
    matrix:
      experiment: ${train.experiments}
      outside: ${outside}
    cmd: >-
      neurodx evaluate model=outputs/dvc/runs/${item.experiment}/model
      output_dir=outputs/dvc/evaluations/${key} ${item.outside}
    deps:
      - outputs/dvc/runs/${item.experiment}
      - ${item.outside.source}
    outs:
      - outputs/dvc/evaluations/${key}

params: # for dvc exp show and dvc params diff
  - conf/data
  - conf/model
  - conf/decision
  - conf/split
  - conf/trainer

metrics:
  - outputs/dvc/comparison/metrics.json
