model:
  thresholds: [median, learned]
  bins: {low: 2, high: 4}
  select: {low: 1, high: 12}
  class_weight: [null, balanced]
