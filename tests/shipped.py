from neurodx.commands.config import load
from neurodx.commands.places import choices

CLASSIFIERS = [
    name
    for name in choices("experiment")
    if load("train", [f"+experiment={name}"])["estimator"] == "classifier"
]
