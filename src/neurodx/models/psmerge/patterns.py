"""Rows of bits, packed into 64-bit words so that they sort and compare quickly."""

from collections.abc import Iterator

import numpy as np

BLOCK = 1 << 17  # cells worked on at a time, so that they stay in the processor's cache


def blocks(rows: int, width: int, cells: int = BLOCK) -> Iterator[slice]:
    step = max(1, cells // max(1, width))
    return (slice(start, start + step) for start in range(0, rows, step))


def pack(bits: np.ndarray) -> np.ndarray:
    """Record × bit to record × word."""
    rows, width = bits.shape
    packed = np.zeros((rows, -(-width // 64) * 8), dtype=np.uint8)
    for block in blocks(rows, width):
        packed[block, : -(-width // 8)] = np.packbits(bits[block] != 0, axis=1, bitorder="little")
    return packed.view("<u8")


def unpack(patterns: np.ndarray, width: int) -> np.ndarray:
    return np.unpackbits(patterns.view(np.uint8), axis=1, count=width, bitorder="little")


def distinct(patterns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The different patterns, sorted, and the place of each row among them."""
    keys, places = np.unique(_keys(patterns), return_inverse=True)
    return keys.view(patterns.dtype).reshape(-1, patterns.shape[1]), places


def find(queries: np.ndarray, patterns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The queries that occur among the sorted patterns, and where."""
    places = np.searchsorted(_keys(patterns), _keys(queries)).clip(max=len(patterns) - 1)
    found = np.flatnonzero((patterns[places] == queries).all(axis=1))
    return found, places[found]


def distances(queries: np.ndarray, patterns: np.ndarray) -> np.ndarray:
    """Hamming distances, query × pattern. Fastest with the patterns in column order.

    No distance reaches the largest value of the type, so a caller may use it as a mark.
    """
    dtype = np.min_scalar_type(64 * patterns.shape[1] + 1)
    apart = np.zeros((len(queries), len(patterns)), dtype=dtype)
    for block in blocks(*apart.shape):
        for ours, theirs in zip(queries[block].T, patterns.T, strict=True):
            apart[block] += np.bitwise_count(ours[:, None] ^ theirs)
    return apart


def _keys(patterns: np.ndarray) -> np.ndarray:
    words = patterns.shape[1]
    return patterns.ravel() if words == 1 else patterns.view(f"V{8 * words}").ravel()
