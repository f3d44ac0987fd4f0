# Both kinds of two-class task, joined into one answer.
_target_: neurodx.classifier.scheme.Scheme
pairs: true
rest: true
multiclass: joined
order: [control, als, pd, hd] # of the classes in a pair's name, as in the gait paper
