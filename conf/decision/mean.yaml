# The class with the highest mean probability.
_target_: neurodx.decisions.highest.Highest
features: means # what it reads of a subject
