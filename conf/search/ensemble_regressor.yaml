model:
  trees: {low: 50, high: 400, step: 50}
