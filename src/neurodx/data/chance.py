"""How unlikely it is that values are equal by chance, and hashes that tell when they are."""

import numpy as np

_SAMPLE = 200_000  # cells, which are enough to tell how often values recur
_STIR = np.uint64(0x9E3779B97F4A7C15)


class Rarity:
    """The bits of evidence in a match: about 10 for a measurement, and 2 for a score of 0 to 4."""

    def __init__(self, values: np.ndarray, columns: list[int] | slice = slice(None)) -> None:
        most_rows = max(_SAMPLE // values.shape[1], 1000)
        sample = values[:: len(values) // most_rows + 1][:, columns]
        _, distinct = np.unique(row_hashes(sample), return_index=True)  # copies must not count
        self.columns = [_Column(column) for column in sample[distinct].T]

    def of_runs(self, runs: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """For each run of values, which lies in the column at that position."""
        bits = [self.columns[column].bits(run) for run, column in zip(runs, columns, strict=True)]
        return _once_each(runs, np.array(bits))

    def of_rows(self, rows: np.ndarray) -> np.ndarray:
        bits = [column.bits(values) for column, values in zip(self.columns, rows.T, strict=True)]
        return _once_each(rows, np.column_stack(bits))


class _Column:
    def __init__(self, sample: np.ndarray) -> None:
        values, counts = np.unique(sample[~np.isnan(sample)], return_counts=True)
        total = max(counts.sum(), 2)
        # A little more than was seen, for a small sample cannot show that ties never occur.
        self.tie = min((counts @ (counts - 1) + 0.25) / (total * (total - 1)), 1)
        self.values = np.append(values, np.inf)
        self.shares = np.append((counts - 1) / total, 0)

    def bits(self, values: np.ndarray) -> np.ndarray:
        at = np.searchsorted(self.values[:-1], values)
        seen = self.values[at] == values
        chance = np.maximum(self.tie, self.shares[at] * seen)
        return np.where(np.isnan(values), 0, -np.log2(chance))


def _once_each(values: np.ndarray, bits: np.ndarray) -> np.ndarray:
    """Sum the bits of each row. A value that recurs in it counts once: thirty zeros are one."""
    order = np.argsort(values, axis=1, kind="stable")
    ordered = np.take_along_axis(values, order, axis=1)
    is_new = np.ones(values.shape, dtype=bool)
    is_new[:, 1:] = ordered[:, 1:] != ordered[:, :-1]
    return (np.take_along_axis(bits, order, axis=1) * is_new).sum(axis=1)


def cell_hashes(values: np.ndarray) -> np.ndarray:
    """In single precision, for formats differ in the last digits. Stored marks rest on these."""
    with np.errstate(over="ignore"):
        rounded = values.astype(np.float32) + np.float32(0)  # which also turns -0 into 0
    rounded[np.isnan(rounded)] = np.inf
    return stirred(rounded.view(np.uint32).astype(np.uint64))


def row_hashes(values: np.ndarray) -> np.ndarray:
    hashes = np.zeros(len(values), dtype=np.uint64)
    weights = stirred(np.arange(values.shape[1], dtype=np.uint64)) | np.uint64(1)
    step = _SAMPLE // values.shape[1] + 1
    for start in range(0, len(values), step):
        hashes[start : start + step] = cell_hashes(values[start : start + step]) @ weights
    return hashes


def run_hashes(hashes: np.ndarray, length: int) -> np.ndarray:
    """Along the first axis, one hash for each run of so many."""
    count = max(len(hashes) - length + 1, 0)
    runs = hashes[:count].copy()
    for shift in range(1, length):
        runs *= _STIR
        runs += hashes[shift : shift + count]
    return stirred(runs)


def stirred(numbers: np.ndarray) -> np.ndarray:
    """Each bit of the result depends on all bits of the number."""
    numbers = numbers + _STIR
    for _ in range(2):
        numbers = (numbers ^ (numbers >> np.uint64(32))) * _STIR
    return numbers ^ (numbers >> np.uint64(32))
