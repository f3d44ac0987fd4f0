"""Whether a user's pipeline or network can be saved, told before it is trained."""

from typing import Any
from warnings import catch_warnings

import numpy as np
from sklearn.pipeline import Pipeline

from neurodx.errors import UserError
from neurodx.models.protocols import Network
from neurodx.models.segments import seeded
from neurodx.persistence import scikit
from neurodx.persistence.codec import encode


def refuse_unsavable(model: Any) -> None:
    if isinstance(model, Network):
        encode(model, {})
    if not isinstance(model, Pipeline):
        return
    for name, step in model.steps:
        refuse_unsavable(step)
        try:
            encode(_tried(step), {})
        except (UserError, RecursionError) as error:
            why = error if isinstance(error, UserError) else "Its parts refer to one another."
            raise UserError(f"The pipeline's step '{name}' cannot be saved. {why}") from error


def _tried(step: Any) -> Any:
    """scikit-learn's own steps are fitted on made-up rows, which shows what they come to hold."""
    if not scikit.is_own(type(step)):
        return step
    parts = [each for each in step.get_params().values() if hasattr(each, "fit")]
    if not all(scikit.is_own(type(each)) for each in parts):
        return step
    X, y = np.random.default_rng(0).uniform(1, 2, (30, 12)), np.arange(30) % 2
    try:
        with catch_warnings(action="ignore"):
            return seeded(step, 0).fit(X, y)
    except Exception:  # Its settings suit other rows.
        return step
