# The class that most segments were given.
_target_: neurodx.decisions.highest.Highest
features: votes # what it reads of a subject
