"""A joblib backend for a Dask cluster whose workers share nothing with the caller.

joblib's own runs the jobs in the caller when there is one worker, waits for ever for a job that
Dask has given up, and would send the cohort with every job.
"""

import io
import pickle
import sys
import threading
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from importlib.metadata import version
from logging import CRITICAL, getLogger
from typing import Any

import cloudpickle
from distributed import Client, Future, KilledWorker
from joblib import ParallelBackendBase

from neurodx.data.cohort import Cohort
from neurodx.errors import UserError

_one_at_a_time = threading.Lock()  # Jobs set thread limits and seeds for their whole process.


@contextmanager
def connected(address: str) -> Iterator[ParallelBackendBase]:
    getLogger("distributed").setLevel(CRITICAL)
    warnings.filterwarnings("ignore", "Sending large graph")
    try:
        client = Client(address, timeout=6, set_as_default=False)
    except (OSError, TypeError, ValueError, RuntimeError) as error:
        raise UserError(
            f"workers.cluster={address}: no scheduler answers. Check that it is up and, for "
            "tls://, that Dask's config names your certificates."
        ) from error
    try:
        if not client.nthreads():
            print(f"Waiting for a worker to join {address}.", file=sys.stderr)
        yield Cluster(client)
    except KilledWorker as error:
        raise UserError(
            f"One job has killed several workers of {address}. Give them more memory."
        ) from error
    except CancelledError as error:
        raise UserError(f"The scheduler at {address} is gone. Start it, and run again.") from error
    finally:
        client.close()


class Cluster(ParallelBackendBase):
    supports_retrieve_callback = True

    def __init__(self, client: Client) -> None:
        super().__init__(nesting_level=0)
        self.client = client
        self.sent: dict[Cohort, Future] = {}

    def effective_n_jobs(self, n_jobs: int) -> int:
        return 2  # Anything but 1, which joblib would run here. Dask decides how many run at once.

    def submit(self, func: Callable[[], Any], callback: Callable[[Future], None]) -> Future:
        packer = _Packer(packed := io.BytesIO())
        packer.dump(func)
        for cohort in packer.cohorts:
            if cohort not in self.sent:  # A task, and not scattered: it outlives any worker.
                self.sent[cohort] = self.client.submit(
                    pickle.loads, pickle.dumps(cohort), pure=False
                )
        cohorts = [self.sent[cohort] for cohort in packer.cohorts]
        future = self.client.submit(
            _run, packed.getvalue(), cohorts, version("neurodx"), pure=False
        )
        future.add_done_callback(callback)
        return future

    def retrieve_result_callback(self, future: Future) -> Any:
        try:
            return future.result()
        finally:
            future.release()


class _Packer(cloudpickle.Pickler):
    """Pickles a job with a number in the place of each cohort."""

    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)
        self.cohorts: dict[Cohort, int] = {}

    def persistent_id(self, value: object) -> int | None:
        if isinstance(value, Cohort):
            return self.cohorts.setdefault(value, len(self.cohorts))
        return None


def _run(packed: bytes, cohorts: list[Cohort], needed: str) -> Any:
    class Unpacker(pickle.Unpickler):
        def persistent_load(self, number: int) -> Cohort:
            return cohorts[number]

    if (found := version("neurodx")) != needed:
        raise UserError(f"A worker has neurodx {found}, and this is {needed}. Install the same.")
    with _one_at_a_time:
        return Unpacker(io.BytesIO(packed)).load()()
