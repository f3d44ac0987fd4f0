"""The threads of NumPy's and SciPy's matrix libraries."""

import sys
from contextlib import AbstractContextManager
from functools import lru_cache
from typing import Any

from threadpoolctl import ThreadpoolController


def one_blas_thread() -> AbstractContextManager[Any]:
    """More gain nothing on small matrices, and on a busy machine take several times as long."""
    return _libraries(len(sys.modules)).limit(limits=1, user_api="blas")


@lru_cache(1)
def _libraries(modules: int) -> ThreadpoolController:
    """Finding them takes as long as a small fit, and only an import can add one."""
    return ThreadpoolController()
