vars:
  - neurodx: python src # the source and configs of this copy, also under dvc exp run --temp

stages:
  fetch:
    foreach: ${cohorts}
    do:
      # DVC writes the item out as --source PATH, quoted for the shell.
      cmd: ${neurodx} fetch data=${key} ${item} output_dir=data/raw/${key}
      deps:
        - ${item.source}
        - conf/data/${key}.yaml
        - src/neurodx/data/downloads.py
        - src/neurodx/commands/fetch.py
      outs:
        - data/raw/${key}

  prepare:
    foreach: ${cohorts}
    do:
      cmd: ${neurodx} prepare data=${key} input=data/raw/${key} output_dir=data/prepared
      deps:
        - data/raw/${key}
        - conf/data/${key}.yaml
        - src/neurodx/data
        - src/neurodx/commands/prepare.py
      outs:
        - data/prepared/${key}.cohort

  measure:
    foreach: ${cohorts}
    do:
      cmd: >-
        ${neurodx} measure data=${key} data.source=data/prepared/${key}.cohort
        output_dir=outputs/dvc/measures/${key}
      deps:
        - data/prepared/${key}.cohort
        - conf/data/${key}.yaml
        - conf/measure.yaml
        - src/neurodx
      outs:
        - outputs/dvc/measures/${key}

  mcde:
    foreach: ${cohorts}
    do:
      cmd: >-
        ${neurodx} train +experiment=${key}_mcde data.source=data/prepared/${key}.cohort
        seed=${seed} repeats=${repeats} trainer.max_epochs=${max_epochs}
        output_dir=outputs/dvc/runs/${key}_mcde
      deps:
        - data/prepared/${key}.cohort
        - conf/experiment/${key}_mcde.yaml
        - conf/data/${key}.yaml
        - conf/model/cnn_lstm.yaml
        - conf/model/svm.yaml
        - conf/decision/tree.yaml
        - conf/decision/vote.yaml
        - conf/scheme
        - conf/split
        - conf/trainer
        - conf/train.yaml
        - src/neurodx
      outs:
        - outputs/dvc/runs/${key}_mcde

  psmerge:
    foreach: ${cohorts}
    do:
      cmd: >-
        ${neurodx} train +experiment=${key}_psmerge data.source=data/prepared/${key}.cohort
        seed=${seed} repeats=${repeats} output_dir=outputs/dvc/runs/${key}_psmerge
      deps:
        - data/prepared/${key}.cohort
        - conf/experiment/${key}_psmerge.yaml
        - conf/data/${key}.yaml
        - conf/model/psmerge.yaml
        - conf/decision/vote.yaml
        - conf/scheme
        - conf/split
        - conf/train.yaml
        - src/neurodx
      outs:
        - outputs/dvc/runs/${key}_psmerge

  compare:
    cmd: ${neurodx} compare outputs/dvc/runs/* paired=false output_dir=outputs/dvc/comparison
    deps:
      - outputs/dvc/runs
      - conf/compare.yaml
      - src/neurodx
    outs:
      - outputs/dvc/comparison

metrics:
  - outputs/dvc/comparison/metrics.json

plots:
  - training loss:
      x: epoch
      y:
        outputs/dvc/runs/sca2_mcde/history.csv: train/loss
        outputs/dvc/runs/gait_mcde/history.csv: train/loss
  - outputs/dvc/runs/sca2_mcde/figures/confusion.png
  - outputs/dvc/runs/sca2_psmerge/figures/confusion.png
  - outputs/dvc/runs/gait_mcde/figures/confusion.png
  - outputs/dvc/runs/gait_psmerge/figures/confusion.png
