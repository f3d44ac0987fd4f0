model:
  learning_rate: {low: 0.0001, high: 0.01, log: true}
  dropout: {low: 0.1, high: 0.7}
  batch_size: [32, 64, 128]
