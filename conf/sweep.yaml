defaults:
  - train
  - optional search: ${model}
  - _self_

search: {} # the space in conf/search/MODEL.yaml; `+search.decision.max_depth=[2,3]` adds to it
metric: null # what a trial is scored by: balanced_accuracy or auc; for a score saving, r2 or spearman
trials: 30 # the study's total of completed and pruned trials
storage: null # an Optuna URL; null is output_dir/sweep/optuna.db
study: null # its name in the storage; null is the experiment's
trials_at_once: 4 # raise it for more workers; unlike their number, it changes what is tried
most_failures: 20 # failed or killed trials that are replaced before the sweep gives up
prune: true # stop a trial that is below the median after two or more folds
