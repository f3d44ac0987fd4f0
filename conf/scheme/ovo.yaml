# One against one: a task for each pair of classes, joined into one answer.
_target_: neurodx.classifier.scheme.Scheme
pairs: true
rest: false
multiclass: joined
order: [control, als, pd, hd] # of the classes in a pair's name, as in the gait paper
