# Ten folds. The more controls a fold of norms keeps, the smaller the p-values that they allow.
defaults:
  - kfold
  - _self_

k: 10
