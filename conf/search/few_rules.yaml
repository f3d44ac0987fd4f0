model:
  conditions: {low: 1, high: 6}
