"""Where jobs run: in this process, in local ones or on a Dask cluster."""

import time
from collections.abc import Callable, Generator, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from joblib import cpu_count

from neurodx.errors import UserError, require_count
from neurodx.execution import pool
from neurodx.execution.pool import Jobs, Result

STARTUP = 2  # seconds that new processes take to import what a job needs


@dataclass(frozen=True)
class Workers:
    processes: int | None = None  # None is one a core
    cluster: str | None = None  # the address of a Dask scheduler

    def __post_init__(self) -> None:
        if self.processes is not None:
            require_count("workers.processes", self.processes)
        if self.cluster is not None and not self.cluster.startswith(("tcp://", "tls://")):
            raise UserError(f"workers.cluster={self.cluster}: give tcp://HOST:PORT or tls://…")

    def run(
        self,
        jobs: Sequence[Callable[..., Result]],
        *shared: Any,
        here: bool = False,
        light: bool = False,
        further: int = 0,
    ) -> Generator[tuple[int, Result], None, None]:
        """Each job's position and result, as it finishes. Closing this stops the jobs.

        Each job is called with what all have `shared`. Jobs that need this process, as those
        for its GPU do, stay `here`. Jobs that may be `light` start here too. Other processes join
        in once that proves worth it, counting the `further` jobs that they will also serve.
        """
        waiting = dict(enumerate(jobs))
        if self.cluster:
            yield from _on_cluster(waiting, shared, self.cluster)
            return
        processes = 1 if here else self.processes or cpu_count()
        light = light and self.processes is None
        # This process works on while they start, so they are worth it if any work is then left.
        left = 0.0 if light and not pool.is_started() else float("inf")
        while waiting and (min(processes, len(waiting)) == 1 or left < STARTUP):
            number, start = next(iter(waiting)), time.perf_counter()
            result = waiting.pop(number)(*shared)
            left = (time.perf_counter() - start) * (len(waiting) + further)
            yield number, result
        processes = min(processes, len(jobs) + further if light else len(waiting))
        yield from pool.in_processes(waiting, shared, processes, with_this_one=light)


def _on_cluster(
    jobs: Jobs[Result], shared: tuple[Any, ...], address: str
) -> Iterator[tuple[int, Result]]:
    try:
        from neurodx.execution.cluster import on_cluster
    except ImportError as error:
        raise UserError("workers.cluster needs Dask. Install the extra `cluster`.") from error
    yield from on_cluster(jobs, shared, address)
