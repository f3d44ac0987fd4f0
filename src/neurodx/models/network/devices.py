"""Where the network computes, and how many segments it takes at a time."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any

import torch

Mapper = Callable[..., Iterator[Any]]
SAMPLES_AT_ONCE = {"cpu": 2**13, "cuda": 2**20}  # about a core's cache; about 1.5 GB


def device_for(on_gpu: bool) -> torch.device:
    return torch.device("cuda", torch.cuda.current_device()) if on_gpu else torch.device("cpu")


def chunk_size(device: torch.device, length: int) -> int:
    """Segments that one call without gradients should take."""
    return max(8, SAMPLES_AT_ONCE[device.type] // max(length, 32))


@contextmanager
def single_threaded() -> Iterator[int]:
    """Keep PyTorch to one thread, and tell how many it had.

    No sum is then split between threads, so results do not depend on their number.
    """
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield threads
    finally:
        torch.set_num_threads(threads)


@contextmanager
def cores() -> Iterator[Mapper]:
    """A `map` over as many single-threaded workers as PyTorch may use."""
    with single_threaded() as threads:
        pool = ThreadPoolExecutor(threads, initializer=_start_worker)
        try:
            yield pool.map
        finally:
            pool.shutdown(cancel_futures=True)


def _start_worker() -> None:
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)  # Vanishing gradients would slow a CPU. For this thread only.


@contextmanager
def full_precision() -> Iterator[None]:
    """Float32 products on a GPU, even if the caller has allowed TF32 for work of their own."""
    products = torch.backends.cuda.matmul
    before, products.fp32_precision = products.fp32_precision, "ieee"
    try:
        yield
    finally:
        products.fp32_precision = before
