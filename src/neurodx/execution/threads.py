"""Threads within a process."""

import sys
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from functools import cache, lru_cache
from typing import Any, TypeVar

from joblib import cpu_count
from threadpoolctl import ThreadpoolController

Item = TypeVar("Item")
Result = TypeVar("Result")

MOST_THREADS = 4  # More would only wait for the interpreter's lock.


def one_blas_thread() -> AbstractContextManager[Any]:
    """More gain nothing on small matrices, and on a busy machine take several times as long."""
    return _libraries(len(sys.modules)).limit(limits=1, user_api="blas")


def in_threads(work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """For work in which NumPy frees the interpreter's lock, as it does to sort."""
    if len(items) == 1:
        return [work(items[0])]
    with one_blas_thread(), ThreadPoolExecutor(_threads()) as pool:
        return list(pool.map(work, items))


@cache
def _threads() -> int:
    return min(cpu_count(), MOST_THREADS)


@lru_cache(1)
def _libraries(modules: int) -> ThreadpoolController:
    """Finding them takes as long as a small fit, and only an import can add one."""
    return ThreadpoolController()
