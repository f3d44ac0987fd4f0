"""From a config to the objects of the pipeline."""

from typing import TYPE_CHECKING, Any

from hydra.utils import get_object

from neurodx.commands.config import Config
from neurodx.data.checks import check
from neurodx.data.cohort import Cohort
from neurodx.data.reader import Reader
from neurodx.errors import UserError

if TYPE_CHECKING:  # scikit-learn takes a second, and a mistyped path should not wait for it.
    from neurodx.diagnosis.method import Family
    from neurodx.evaluation.study import Study


def build(node: Any, key: str, without: tuple[str, ...] = ()) -> Any:
    """Call each `_target_`. Hydra's `instantiate` would read `${…}` in users' text once more."""
    if isinstance(node, list):
        return [build(each, key) for each in node]
    if not isinstance(node, dict):
        return node
    settings = {
        name: build(value, f"{key}.{name}")
        for name, value in node.items()
        if name not in ("_target_", *without)
    }
    if "_target_" not in node:
        return settings
    try:
        return get_object(node["_target_"])(**settings)
    except (ImportError, TypeError) as error:
        cause = str(error.__cause__ or error).splitlines()[0]
        raise UserError(f"{key}: {node['_target_']} cannot be built: {cause}") from error


def reader_of(config: Config) -> Reader:
    return build(config["data"], "data", without=("source",))


def data_of(config: Config) -> tuple[Reader, Cohort]:
    reader = reader_of(config)
    cohort = reader.load(str(_needed(config["data"], "source", "data")))
    check(cohort)
    return reader, cohort


def study_of(config: Config, reader: Reader, cohort: Cohort) -> "Study":
    from neurodx.evaluation.study import Study

    names = ("seed", "repeats", "inner_folds", "coverage", "permutations", "searched_on")
    scheme, split = build(config["scheme"], "scheme"), build(config["split"], "split")
    settings = {name: config[name] for name in names}
    return Study(reader, cohort, families_of(config), scheme, split, **settings)


def families_of(config: Config) -> tuple["Family", ...]:
    """The primary method and its baselines, gathered by the model that they share."""
    from neurodx.decisions.decision import Decision
    from neurodx.diagnosis.method import Family, Method
    from neurodx.views.segments import Rows

    models: list[Config] = []
    methods: list[list[Method]] = []
    for name, method in _methods(config).items():
        model, decision = (_needed(method, key, f"method {name}") for key in ("model", "decision"))
        rule = build(decision, "decision", without=("features", "trees"))
        decided = Decision(
            rule, _needed(decision, "features", "decision"), decision.get("trees", 1)
        )
        if model not in models:
            models.append(model)
            methods.append([])
        methods[models.index(model)].append(Method(name, decided, method.get("mc_dropout", True)))
    return tuple(
        Family(
            build(model.get("view"), "model.view") or Rows(),
            build(model, "model", without=("view",)),
            tuple(sharing),
        )
        for model, sharing in zip(models, methods, strict=True)
    )


def _needed(node: Config, key: str, place: str) -> Any:
    if key not in node:
        raise UserError(f"The config of {place} has no '{key}'. Add it, as in the shipped ones.")
    return node[key]


def _methods(config: Config) -> dict[str, Config]:
    """An experiment's name for a model and decision lapses when either is swapped."""
    pairing = "{model}_{decision}".format_map(config["choices"])
    name = str(config["method"] or config["names"].get(pairing, pairing))
    has_dropout = "dropout" in config["model"]
    return {name: config} | {
        key: baseline
        for key, baseline in (config["baselines"] or {}).items()
        if baseline and key != name and (has_dropout or baseline.get("mc_dropout", True))
    }
