model:
  hidden: {low: 2, high: 32, log: true}
  alpha: {low: 0.00001, high: 10.0, log: true}
