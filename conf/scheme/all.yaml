# One task with all classes, which gives the answer, and every two-class task beside it.
_target_: neurodx.classifier.scheme.Scheme
pairs: true
rest: true
multiclass: direct
order: [control, als, pd, hd] # of the classes in a pair's name, as in the gait paper
