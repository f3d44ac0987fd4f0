"""What a stride series holds, in the order of its files."""

import numpy as np

CLASSES = ("control", "als", "hd", "pd")
CLOCK = "elapsed time"
FEATURES = (
    "left stride",
    "right stride",
    "left swing",
    "right swing",
    "left swing share",
    "right swing share",
    "left stance",
    "right stance",
    "left stance share",
    "right stance share",
    "double support",
    "double support share",
)
COLUMNS = (CLOCK, *FEATURES)


def unit_of(column: str) -> str:
    return "%" if column.endswith("share") else "s"


def from_phases(stride: np.ndarray, swing: np.ndarray) -> np.ndarray:
    """All twelve features, from the stride and swing times (stride × foot) that fix them."""
    stance = stride - swing
    support = stride[:, :1] - swing.sum(axis=1, keepdims=True)
    shares = [100 * swing / stride, 100 * stance / stride, 100 * support / stride[:, :1]]
    return np.hstack([stride, swing, shares[0], stance, shares[1], support, shares[2]])
