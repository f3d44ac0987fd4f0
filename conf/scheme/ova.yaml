# One against all: a task for each class against the rest, joined into one answer.
_target_: neurodx.classifier.scheme.Scheme
pairs: false
rest: true
multiclass: joined
