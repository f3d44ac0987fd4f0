model:
  min_samples_leaf: {low: 1, high: 40, log: true}
