"""The exact interval of a share, which a model's record and its outside scores both state."""

from typing import Any

import numpy as np
from scipy.special import betaincinv

LEVEL = 0.95
TAIL = (1 - LEVEL) / 2


def clopper_pearson(share: Any, people: Any) -> tuple[Any, Any]:
    hits, misses = share * people, (1 - share) * people
    low, high = betaincinv(hits, misses + 1, TAIL), betaincinv(hits + 1, misses, 1 - TAIL)
    return np.where(hits > 1e-9, low, 0), np.where(misses > 1e-9, high, 1)
