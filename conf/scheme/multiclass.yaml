# One task with all classes.
_target_: neurodx.diagnosis.scheme.Scheme
pairs: false
rest: false
multiclass: direct
