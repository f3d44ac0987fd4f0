"""From a config to the objects of the pipeline."""

from collections.abc import Callable
from inspect import signature
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from neurodx import api
from neurodx.arguments import checked
from neurodx.commands.config import Config, load
from neurodx.commands.overrides import root_of
from neurodx.data.cohort import Cohort
from neurodx.data.reader import Reader
from neurodx.errors import UserError
from neurodx.persistence.registry import TYPES
from neurodx.presets import build
from neurodx.text.wording import suggest

if TYPE_CHECKING:  # scikit-learn takes a second, and a mistyped path should not wait for it.
    from neurodx.estimators.base import SubjectEstimator
    from neurodx.evaluation.folds.plan import Plan

ESTIMATORS = ("classifier", "regressor", "norms")
# The keys of conf/train.yaml that every method of a run takes, if it has them and sets none.
SHARED = ("coverage", "calibrate", "check_input", "inner_folds", "class_names", "adjust")
ASKED = ("positive", "sensitivity", "threshold", "prevalence", "scale", "control")  # else refused


@checked
def experiment(name: str, *overrides: str) -> "SubjectEstimator":
    """The primary method of a shipped experiment, unfitted.

    Parameters
    ----------
    name : str
        As `+experiment=` takes it: "table_best", "gait_best", "sca2_mcde", …
    *overrides : str
        Settings as on the command line, such as "model.passes=50". `set_params` does the same.

    Examples
    --------
    >>> import neurodx
    >>> classifier = neurodx.experiment("sca2_mcde").set_params(model__max_epochs=5)
    >>> classifier.name
    'mcde_dt'
    """
    config = load("train", [f"+experiment={name}", *map(str, overrides)])
    return next(iter(methods_of(config).values()))


def model_of(config: Config) -> Any:
    """The saved model that `predict` or `evaluate` names, under the cut that they ask for."""
    model = api.load(
        config["model"], tracking_uri=config["tracking"]["uri"], trust=config["trust"] or ()
    )
    return model.under(
        **{key: config[key] for key in ("sensitivity", "threshold", "prevalence", "positive")}
    )


def model_for_new_people(config: Config) -> Any:
    """With the names and the reader's settings that `predict` or `serve` asks for."""
    model = model_of(config)
    if config["class_names"] and model.target.name == "class":
        model.set_params(class_names={**(model.class_names or {}), **config["class_names"]})
    if config["data"]:
        model.inputs_ = model.inputs_.with_settings(**config["data"])
    return model


def reader_of(config: Config) -> Reader:
    return build(config["data"], "data", without=("source",))


def cohort_of(config: Config, check: Callable[[Cohort], None] | None = None) -> Cohort:
    """A plan checks its own."""
    cohort = reader_of(config).load(str(_needed(config["data"], "source", "data")))
    if check:
        check(cohort)
    return cohort


def plan_of(config: Config, cohort: Cohort) -> "Plan":
    from neurodx.evaluation.folds.plan import Plan

    settings = {
        name: config[name]
        for name in ("seed", "repeats", "permutations", "learning_curve", "searched_on")
    }
    return Plan(methods_of(config), cohort, build(config["split"], "split"), **settings)


def methods_of(config: Config) -> dict[str, "SubjectEstimator"]:
    """The primary method and its baselines, by name."""
    from neurodx.decisions.decision import Decision
    from neurodx.views.segments import Rows

    if (kind := config["estimator"]) not in ESTIMATORS:
        raise UserError(f"estimator={kind} is unknown. {suggest(str(kind), ESTIMATORS)}")
    estimator, methods = resolve_name(TYPES[kind]), {}
    takes = signature(estimator).parameters
    asked = [key for key in ASKED if config[key] is not None]
    # These groups always have a value, so only the command line shows that one was asked for.
    typed = [key for key in map(root_of, config["overrides"]) if key in ("decision", "scheme")]
    for key in *asked, *typed:
        if key not in takes:
            raise UserError(f"{key} does not apply to estimator={kind}. Leave it out.")
    if (kind == "norms") != (config["choices"]["model"] == "norms"):
        raise UserError("estimator=norms and model=norms go together. Use +experiment=table_norms.")
    for name, method in _named(config).items():
        model = _needed(method, "model", f"method {name}")
        settings = {
            "model": build(model, "model", without=("view",)),
            "view": build(model.get("view"), "model.view") or Rows(),
            "mc_dropout": method.get("mc_dropout", True),
            "validation": config["split"].get("validation", 0.0),
            "random_state": config["seed"],
            "name": name,
            "modalities": method.get("modalities") or None,
            **{key: method.get(key, config[key]) for key in (*SHARED, *ASKED)},
        }
        if "decision" in takes:
            settings["decision"] = Decision.of(_needed(method, "decision", f"method {name}"))
            settings["scheme"] = build(config["scheme"], "scheme")
        methods[name] = estimator(**{key: each for key, each in settings.items() if key in takes})
    return methods


def _needed(node: Config, key: str, place: str) -> Any:
    if key not in node:
        raise UserError(f"The config of {place} has no '{key}'. Add it, as in the shipped ones.")
    return node[key]


def _named(config: Config) -> dict[str, Config]:
    """An experiment's name for a model and decision lapses when either is swapped."""
    parts = "{model}_{decision}" if config["estimator"] == "classifier" else "{model}"
    pairing = parts.format_map(config["choices"])
    name = str(config["method"] or config["names"].get(pairing, pairing))
    has_dropout = "dropout" in config["model"]
    return {name: config} | {
        key: baseline
        for key, baseline in (config["baselines"] or {}).items()
        if baseline and key != name and (has_dropout or baseline.get("mc_dropout", True))
    }
