# A random forest over shares and uncertainty.
_target_: sklearn.ensemble.RandomForestClassifier
features: uncertainty
n_estimators: 100
min_samples_leaf: 2
class_weight: balanced
