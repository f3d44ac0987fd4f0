model:
  passes: {low: 2, high: 20, log: true}
  trees_per_pass: {low: 10, high: 60, step: 10}
