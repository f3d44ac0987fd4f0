"""Jobs in local processes, which stay for the next jobs, for they take seconds to start."""

import itertools
import os
import signal
import threading
import time
import uuid
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

import psutil
from joblib import cpu_count
from joblib.externals.loky import ProcessPoolExecutor
from joblib.externals.loky.process_executor import TerminatedWorkerError
from tqdm import tqdm

from neurodx.errors import UserError
from neurodx.execution import progress
from neurodx.execution.process import tune_process

Result = TypeVar("Result")
Jobs = dict[int, Callable[..., Result]]

DEATHS = 3  # of workers, with no job finished in between
IN_HAND = 2  # jobs of a worker: the next waits for it, for this process may be busy
IDLE = 300  # seconds after which a worker leaves
THREAD_LIMITS = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
)

_started: dict[tuple[int, int], ProcessPoolExecutor] = {}  # one at most, by workers and threads
_shared: dict[uuid.UUID, tuple[Any, ...]] = {}  # in a worker: what its present jobs share


class _NotShared(Exception):
    """This worker has not yet had a job that carried what the jobs share."""


def is_started() -> bool:
    return bool(_started)


def in_processes(
    waiting: Jobs[Result], shared: tuple[Any, ...], processes: int, *, with_this_one: bool
) -> Iterator[tuple[int, Result]]:
    """Each job's number and result, as it finishes. The jobs of a dead worker are run again."""
    deaths = 0
    while waiting:
        try:
            for number, result in _dealt(dict(waiting), shared, processes, with_this_one):
                del waiting[number]
                deaths = 0
                yield number, result
        except TerminatedWorkerError as error:
            stop()
            if (deaths := deaths + 1) == DEATHS:
                raise UserError(
                    f"Worker processes died {DEATHS} times in a row, most likely for lack of "
                    "memory. Set workers.processes lower."
                ) from error


def _dealt(
    jobs: Jobs[Result], shared: tuple[Any, ...], processes: int, with_this_one: bool
) -> Iterator[tuple[int, Result]]:
    workers = processes - with_this_one
    pool = _pool(workers, threads=max(cpu_count() // processes, 1))
    running: dict[Future[Result], tuple[int, Callable[..., Result]]] = {}
    key, sent = uuid.uuid4(), itertools.count()

    def send(number: int, job: Callable[..., Result], *, again: bool = False) -> None:
        """To copy a cohort can take as long as a job, so only the first jobs carry it."""
        carried = shared if next(sent) < workers or again else None
        running[pool.submit(_relayed, job, key, carried, losses)] = number, job

    with progress.receiving() as losses:
        try:
            while jobs or running:
                while len(jobs) > with_this_one and len(running) < IN_HAND * workers:
                    send(number := next(iter(jobs)), jobs.pop(number))
                is_free = with_this_one and bool(jobs)
                done, _ = wait(running, 0 if is_free else None, FIRST_COMPLETED)
                for future in done:
                    number, job = running.pop(future)
                    if isinstance(future.exception(), _NotShared):
                        send(number, job, again=True)
                    else:
                        yield number, future.result()
                if is_free and not done:
                    yield (number := next(iter(jobs))), jobs.pop(number)(*shared)
        finally:
            if running:
                stop()


def _pool(workers: int, threads: int) -> ProcessPoolExecutor:
    if (workers, threads) not in _started:
        stop()
        limits = {name: os.environ.get(name, str(threads)) for name in THREAD_LIMITS}
        _started[workers, threads] = ProcessPoolExecutor(
            workers, timeout=IDLE, initializer=_start_worker, initargs=(os.getpid(),), env=limits
        )
    return _started[workers, threads]


def stop() -> None:
    while _started:
        _started.popitem()[1].shutdown(kill_workers=True)


def _relayed(
    job: Callable[..., Result], key: uuid.UUID, shared: tuple[Any, ...] | None, losses: Path | None
) -> Result:
    if shared is not None:
        _shared.clear()
        _shared[key] = shared
    if key not in _shared:
        raise _NotShared
    with progress.sending(losses):
        return job(*_shared[key])


def _start_worker(caller: int) -> None:
    """Ctrl-C is for the caller, who stops the workers. If the caller is killed, they follow."""

    def watch() -> None:
        with suppress(psutil.NoSuchProcess):
            process = psutil.Process(caller)
            while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.5)
        os._exit(1)

    tune_process()
    tqdm.set_lock(threading.RLock())  # Its own is a semaphore, which a stopped worker would leak.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
