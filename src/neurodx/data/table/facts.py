"""Columns that stay the same through each person's rows, and so describe the person."""

import numpy as np

GLANCE = 8  # rows of each unit, which are enough to clear nearly every measurement
SLIPS = 0.05  # of the people may have a birthday, a new dose or a typing error


def constant_within(
    columns: dict[str, np.ndarray], units: np.ndarray, others: list[np.ndarray]
) -> set[str]:
    """`units` numbers each row's subject or recording from 0. `others` are known measurements."""
    order = np.argsort(units, kind="stable")
    sizes = np.bincount(units)
    starts = np.cumsum(sizes) - sizes
    glanced = order[starts + np.linspace(0, sizes - 1, GLANCE).astype(int)]  # row × unit

    def varying(values: np.ndarray) -> int:
        return int(np.sum(np.fmin.reduce(values[glanced]) < np.fmax.reduce(values[glanced])))

    several = sizes > 1
    if not any(map(varying, [*columns.values(), *others])):
        return set()  # one row each, however often it is repeated
    return {
        name
        for name, values in columns.items()
        if varying(values) <= SLIPS * several.sum()
        and _is_constant(values[order], starts, usually_several=several.mean() >= 0.5)
    }


def _is_constant(values: np.ndarray, starts: np.ndarray, usually_several: bool) -> bool:
    low, high = np.fmin.reduceat(values, starts), np.fmax.reduceat(values, starts)
    repeated = (np.add.reduceat(~np.isnan(values), starts, dtype=int) > 1).sum()
    counts = np.unique(low[~np.isnan(low)], return_counts=True)[1]
    tie = ((counts / counts.sum()) ** 2).sum()  # the chance that two people have the same value
    if changing := (low < high).sum():
        return bool(changing <= SLIPS * repeated and tie <= 0.6)  # a rare event is no fact
    # Where few people came twice, a coarse score may have stayed the same by chance.
    return bool(usually_several or tie**repeated < 0.001)
