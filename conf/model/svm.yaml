# A support vector machine with a radial kernel.
_target_: neurodx.models.svm.SupportVectorMachine
C: 1.0
gamma: scale
class_weight: null
