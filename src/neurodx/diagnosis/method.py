"""A method: a view of each subject, a model that judges its segments, and a decision."""

from dataclasses import dataclass
from typing import Any

from sklearn.base import clone

from neurodx.decisions.decision import Decision
from neurodx.diagnosis.scheme import Task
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
    def class_weights(self) -> dict[str, float]:
        """Those that the model was given by the names of classes."""
        given = self.estimator.get_params().get("class_weight")
        return {str(name): given[name] for name in given} if isinstance(given, dict) else {}

    def estimator_for(self, task: Task) -> Any:
        """A model knows a task's classes by number."""
        if not self.class_weights:
            return self.estimator
        weights = {n: self.class_weights.get(name, 1) for n, name in enumerate(task.classes)}
        return clone(self.estimator).set_params(class_weight=weights)

    @property
    def is_random(self) -> bool:
        rules = [method.decision.rule for method in self.methods]
        return any(seed_keys(each) for each in [self.estimator, *rules])

    @property
    def is_network(self) -> bool:
        return hasattr(self.estimator, "uses_gpu")
