model:
  measures: {low: 1, high: 8}
