# One task with all classes.
_target_: neurodx.classifier.scheme.Scheme
pairs: false
rest: false
multiclass: direct
