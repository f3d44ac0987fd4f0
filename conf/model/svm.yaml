# A support vector machine with a radial kernel.
_target_: neurodx.models.svm.SupportVectorMachine
C: 1.0 # the cost of a training error
gamma: scale # how narrow the kernel is; scale takes it from the data
class_weight: null # balanced makes all classes count alike; null does not
