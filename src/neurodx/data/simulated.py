"""Who is in a simulated cohort, which is generated from a seed."""

from collections.abc import Mapping

import numpy as np

from neurodx.errors import UserError, require_count

MOST_SUBJECTS = 10_000


def enrol(subjects: int, proportions: Mapping[str, int]) -> dict[str, str]:
    """Labels by name, with the classes as near to their proportions as whole people allow."""
    fewest = 2 * len(proportions)
    if not isinstance(subjects, int) or not fewest <= subjects <= MOST_SUBJECTS:
        raise UserError(
            f"data.subjects={subjects}: give a whole number from {fewest} to {MOST_SUBJECTS}."
        )
    bounds = np.cumsum([0, *proportions.values()])
    sizes = np.diff(np.round(subjects * bounds / bounds[-1])).astype(int)
    return {
        f"simulated-{label}-{number + 1}": label
        for label, size in zip(proportions, sizes, strict=True)
        for number in range(size)
    }


def generator(seed: int) -> np.random.Generator:
    require_count("data.seed", seed, least=0)
    return np.random.default_rng(seed)
