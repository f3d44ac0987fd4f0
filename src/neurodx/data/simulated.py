"""Who is in a simulated cohort, which is generated from a seed."""

from collections.abc import Mapping

import numpy as np

from neurodx.errors import UserError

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
    if not isinstance(seed, int) or seed < 0:
        raise UserError(f"data.seed={seed}: give a whole number, 0 or more.")
    return np.random.default_rng(seed)
