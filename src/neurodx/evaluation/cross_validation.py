"""How well a classifier works on people whom it has not seen."""

from collections.abc import Sequence
from dataclasses import replace

from sklearn.base import clone

from neurodx.classifier.estimator import SubjectClassifier
from neurodx.data.cohort import Cohort
from neurodx.errors import UserError
from neurodx.evaluation.fold import Methods
from neurodx.evaluation.plan import Plan
from neurodx.evaluation.results import Results
from neurodx.evaluation.run import run
from neurodx.evaluation.splits import KFold, Split
from neurodx.execution.workers import Workers
from neurodx.presets import build, preset


def cross_validate(
    classifier: SubjectClassifier | Methods,
    cohort: Cohort,
    k: int = 5,
    repeats: int = 10,
    seed: int = 0,
    *,
    split: str | Split | None = None,
    permutations: int = 0,
    learning_curve: bool | Sequence[float] = False,
    processes: int | None = None,
) -> Results:
    """Fit and test a classifier on folds of whole subjects, and whole groups where there are any.

    Parameters
    ----------
    classifier : SubjectClassifier, or a dict of them by name
        It is not changed. Of several, the first is the primary method, and those with the same
        view and model are trained once for all.
    cohort : Cohort
        As `neurodx.read` gives it.
    k : int
        The number of stratified folds.
    repeats : int
        How often the folds are dealt anew. Repeat r is seeded with `seed + r`.
    seed : int
    split : str, optional
        "holdout" or "leave_one_out" in place of k folds.
    permutations : int
        Further runs on shuffled labels, for a p-value.
    learning_curve : bool or list of float
        Also train on these shares of the training subjects; True is 0.25, 0.5 and 0.75.
    processes : int, optional
        How many folds are trained at once. The default is one for each core.

    Returns
    -------
    Results
        With `subjects`, `scores`, `write(folder)`, and a fitted `classifier` to save.

    Examples
    --------
    >>> import neurodx
    >>> cohort = neurodx.read("simulated", kind="gait")
    >>> rules = neurodx.SubjectClassifier(model="psmerge", decision="vote")
    >>> len(neurodx.cross_validate(rules, cohort, k=2, repeats=1).subjects)
    40
    """
    if isinstance(classifier, SubjectClassifier):
        classifier = {classifier.method_name(): classifier}
    if not isinstance(classifier, dict) or not classifier:
        raise UserError("Give a SubjectClassifier, as in SubjectClassifier(model=your_estimator).")
    chosen = build(preset("split", split), "split") if isinstance(split, str) else split
    chosen = chosen or KFold(k=k)
    validation = chosen.validation or next(iter(classifier.values())).validation
    methods = {
        str(name): clone(each).set_params(validation=validation)
        for name, each in classifier.items()
    }
    plan = Plan(
        methods,
        cohort,
        replace(chosen, validation=validation),
        repeats,
        seed,
        permutations,
        learning_curve,
    )
    return run(plan, Workers(processes))
