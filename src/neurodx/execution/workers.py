"""Where jobs run: in this process, in local ones or on a Dask cluster."""

import os
import signal
import threading
import time
import warnings
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import psutil
from joblib import Parallel, cpu_count, delayed
from joblib.externals.loky.process_executor import TerminatedWorkerError
from tqdm import tqdm

from neurodx.errors import UserError, require_count
from neurodx.execution import relay

Result = TypeVar("Result")
Jobs = dict[int, Callable[..., Result]]

STARTUP = 3  # seconds that new processes take to import what a job needs
DEATHS = 3  # of workers, with no job finished in between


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
        for its GPU do, stay `here`. Jobs that may be `light` start here too, and go to other
        processes once they prove to be worth it, with the `further` jobs that the same ones serve.
        """
        waiting = dict(enumerate(jobs))
        if self.cluster:
            yield from _on_cluster(waiting, shared, self.cluster)
            return
        processes = 1 if here else self.processes or cpu_count()
        saving = 0.0 if light and self.processes is None else float("inf")
        while waiting and (min(processes, len(waiting)) == 1 or saving < STARTUP):
            number, start = next(iter(waiting)), time.perf_counter()
            result = waiting.pop(number)(*shared)
            saving = (time.perf_counter() - start) * (len(waiting) + further) * (1 - 1 / processes)
            yield number, result
        yield from _in_processes(waiting, shared, min(processes, len(waiting)))


def _in_processes(
    waiting: Jobs[Result], shared: tuple[Any, ...], processes: int
) -> Iterator[tuple[int, Result]]:
    deaths = 0
    while waiting:
        # Without max_nbytes, joblib would write large arrays of patient data to a shared folder.
        settings = {"max_nbytes": None, "initializer": _start_worker, "initargs": (os.getpid(),)}
        try:
            for number, result in _through_joblib(waiting, shared, n_jobs=processes, **settings):
                del waiting[number]
                deaths = 0
                yield number, result
        except TerminatedWorkerError as error:
            if (deaths := deaths + 1) == DEATHS:
                raise UserError(
                    f"Worker processes died {DEATHS} times in a row, most likely for lack of "
                    "memory. Set workers.processes lower."
                ) from error


def _on_cluster(
    jobs: Jobs[Result], shared: tuple[Any, ...], address: str
) -> Iterator[tuple[int, Result]]:
    try:
        from neurodx.execution.cluster import on_cluster
    except ImportError as error:
        raise UserError("workers.cluster needs Dask. Install the extra `cluster`.") from error
    yield from on_cluster(jobs, shared, address)


def _through_joblib(
    jobs: Jobs[Result], shared: tuple[Any, ...], **settings: Any
) -> Iterator[tuple[int, Result]]:
    warnings.filterwarnings("ignore", r"\d+ tasks .*(cancelled|not used)", UserWarning)
    parallel = Parallel(return_as="generator_unordered", batch_size=1, **settings)
    with relay.receiving() as losses:
        calls = [delayed(_numbered)(number, job, shared, losses) for number, job in jobs.items()]
        with closing(parallel(calls)) as results:
            yield from results


def _numbered(
    number: int, job: Callable[..., Result], shared: tuple[Any, ...], losses: Path | None
) -> tuple[int, Result]:
    with relay.sending(losses):
        return number, job(*shared)


def _start_worker(caller: int) -> None:
    """Ctrl-C is for the caller, who stops the workers. If the caller is killed, they follow."""

    def watch() -> None:
        with suppress(psutil.NoSuchProcess):
            process = psutil.Process(caller)
            while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.5)
        os._exit(1)

    tqdm.set_lock(threading.RLock())  # Its own is a semaphore, which a stopped worker would leak.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
