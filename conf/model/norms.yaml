# For norms: z-scores among controls, and one deviation from all of them.
_target_: neurodx.normative.estimator.RegressionNorms
view:
  _target_: neurodx.normative.view.NormMeasures
