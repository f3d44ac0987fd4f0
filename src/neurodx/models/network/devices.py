"""Where the network computes, and how many segments it takes at a time."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from typing import Any

import torch

Mapper = Callable[..., Iterator[Any]]
SAMPLES_AT_ONCE = {"cpu": 2**13, "cuda": 2**20}  # about a core's cache; about 1.5 GB


def device_for(on_gpu: bool) -> torch.device:
    return torch.device("cuda", torch.cuda.current_device()) if on_gpu else torch.device("cpu")


@cache
def quickest_float() -> torch.dtype:
    """On this CPU. Without instructions of its own, bfloat16 is slower than float32."""
    native = torch.cpu._is_avx512_bf16_supported() and torch.ops.mkldnn._is_mkldnn_bf16_supported()
    return torch.bfloat16 if native else torch.float32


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
    # Once it has freed a block this large, glibc keeps each step's memory for the next step.
    torch.empty(30 << 20, dtype=torch.uint8)
    flushed = bool(torch.tensor(2.0**-126) / 2 == 0)
    with single_threaded() as threads:
        pool = ThreadPoolExecutor(threads, initializer=_start_worker)
        try:
            _start_worker()
            yield pool.map if threads > 1 else map
        finally:
            torch.set_flush_denormal(flushed)
            pool.shutdown(cancel_futures=True)


def _start_worker() -> None:
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)  # Vanishing gradients would slow a CPU. For this thread only.


@contextmanager
def full_precision(in_cudnn: bool = False) -> Iterator[None]:
    """Float32, even if the caller has allowed TF32 or autocast for work of their own.

    Lightning asks for one precision of all products, and PyTorch raises where they differ.
    """
    backends: Any = torch.backends
    onednn, cudnn = backends.mkldnn, backends.cudnn
    kinds = [backends.cuda.matmul, onednn.matmul, onednn.conv, onednn.rnn]
    if in_cudnn:  # It rounds to TF32 by default, which only training can bear.
        kinds += [cudnn.conv, cudnn.rnn]
    before = [kind.fp32_precision for kind in kinds]
    try:
        for kind in kinds:
            kind.fp32_precision = "ieee"
        with torch.autocast("cpu", enabled=False), torch.autocast("cuda", enabled=False):
            yield
    finally:
        for kind, precision in zip(kinds, before, strict=True):
            kind.fp32_precision = "none"  # It follows the general setting again, if it did.
            if kind.fp32_precision != precision:
                kind.fp32_precision = precision
