model:
  C: {low: 0.01, high: 100.0, log: true}
  gamma: {low: 0.0001, high: 1.0, log: true}
  class_weight: [null, balanced]
