# One task with all classes.
_target_: neurodx.classifier.scheme.Scheme
pairs: false # a task for each pair of classes
rest: false # a task for each class against the rest
multiclass: direct # the answer has a model of its own; or is joined from those tasks; or null
