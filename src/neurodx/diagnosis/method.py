"""A method: a view of each subject, a model that judges its segments, and a decision."""

from dataclasses import dataclass
from typing import Any

from neurodx.decisions.decision import Decision
from neurodx.models.judge import seed_keys
from neurodx.views.segments import View


@dataclass(frozen=True)
class Method:
    name: str
    decision: Decision
    dropout: bool = True  # False asks a network once, with dropout off


@dataclass(frozen=True)
class Family:
    """The methods that share one model, which is trained once for them all."""

    view: View
    estimator: Any
    methods: tuple[Method, ...]

    @property
    def is_random(self) -> bool:
        rules = [method.decision.rule for method in self.methods]
        return any(seed_keys(each) for each in [self.estimator, *rules])

    @property
    def is_network(self) -> bool:
        return hasattr(self.estimator, "uses_gpu")
