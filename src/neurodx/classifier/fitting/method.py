"""A classifier's view, model, decision and scheme as objects, however they were given."""

from dataclasses import dataclass
from functools import partial
from typing import Any, Self

from neurodx.classifier.fitting.segment_models import named_weights
from neurodx.classifier.scheme import REST, Scheme
from neurodx.data.cohort import Cohort
from neurodx.decisions.decision import Decision
from neurodx.errors import UserError, wrong_kind
from neurodx.estimators.training import Method, view_and_model
from neurodx.models.network import MCDropoutClassifier
from neurodx.models.segments import seed_keys
from neurodx.persistence.savable import refuse_unsavable
from neurodx.presets import build, preset
from neurodx.text.wording import suggest
from neurodx.views.segments import View


@dataclass(frozen=True)
class ClassMethod(Method):
    decision: Decision
    scheme: Scheme

    @classmethod
    def of(cls, view: View | None, model: Any, decision: Any, scheme: Scheme | str) -> Self:
        if isinstance(decision, type):
            raise wrong_kind("decision", decision, "a name, or an instance of a classifier")
        if isinstance(decision, str):
            decision = Decision.of(preset("decision", decision))
        return cls(
            *view_and_model(view, model, partial(MCDropoutClassifier, class_weight="balanced")),
            decision if isinstance(decision, Decision) else Decision(decision),
            build(preset("scheme", scheme), "scheme") if isinstance(scheme, str) else scheme,
        )

    @property
    def is_random(self) -> bool:
        return super().is_random or bool(seed_keys(self.decision.rule))

    @property
    def shared(self) -> tuple[Any, ...]:
        return *super().shared, self.scheme

    def check(self, cohort: Cohort) -> None:
        self.scheme.tasks(cohort.present_classes)
        if unknown := set(named_weights(self.model)) - {*cohort.present_classes, REST}:
            name = min(unknown)
            hint = suggest(name, cohort.present_classes)
            raise UserError(f"model.class_weight: there is no class '{name}'. {hint}")
        refuse_unsavable(self.decision.rule)
        super().check(cohort)
