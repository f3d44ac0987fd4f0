"""A classifier's view, model, decision and scheme as objects, however they were given."""

from dataclasses import dataclass
from typing import Any, Self

from neurodx.classifier.scheme import REST, Scheme
from neurodx.classifier.segment_models import named_weights
from neurodx.data.cohort import Cohort
from neurodx.decisions.decision import Decision
from neurodx.errors import UserError
from neurodx.models.protocols import Network
from neurodx.presets import build, preset
from neurodx.text.wording import suggest
from neurodx.views.segments import Adaptive, ChecksCohorts, Rows, View, Windows


@dataclass(frozen=True)
class Method:
    view: View
    model: Any
    decision: Decision
    scheme: Scheme

    @classmethod
    def of(cls, view: View | None, model: Any, decision: Any, scheme: Scheme | str) -> Self:
        """A name stands for the shipped file of that name, and a named model brings its view."""
        if isinstance(model, str):
            settings = preset("model", model)
            view = view or build(settings.get("view"), "model.view")
            model = build(settings, "model", without=("view",))
        if not callable(view or Rows()):
            raise UserError(f"model.view is {view}, which is no view. Name one with _target_.")
        if isinstance(decision, str):
            decision = Decision.of(preset("decision", decision))
        return cls(
            view or (Windows() if isinstance(model, Network) else Rows()),
            model,
            decision if isinstance(decision, Decision) else Decision(decision),
            build(preset("scheme", scheme), "scheme") if isinstance(scheme, str) else scheme,
        )

    def view_for(self, training: Cohort) -> View:
        return self.view.fitted(training) if isinstance(self.view, Adaptive) else self.view

    def check(self, cohort: Cohort) -> None:
        """Refuse what cannot work on this cohort, before any training."""
        self.scheme.tasks(cohort.classes)
        for name in set(named_weights(self.model)) - {*cohort.classes, REST}:
            hint = suggest(name, cohort.classes)
            raise UserError(f"model.class_weight: there is no class '{name}'. {hint}")
        if isinstance(self.view, ChecksCohorts):
            self.view.check(cohort)
