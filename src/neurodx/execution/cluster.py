"""Jobs on a Dask cluster whose workers share nothing with the caller."""

import pickle
import sys
import threading
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from importlib.metadata import version
from logging import CRITICAL, getLogger
from typing import Any

import cloudpickle
from distributed import Client, KilledWorker, as_completed

from neurodx.errors import UserError

_one_at_a_time = threading.Lock()  # Jobs set thread limits and seeds for their whole process.


def on_cluster(
    jobs: dict[int, Callable[..., Any]], shared: tuple[Any, ...], address: str
) -> Iterator[tuple[int, Any]]:
    client = _connected(address)
    try:
        if not client.nthreads():
            print(f"Waiting for a worker to join {address}.", file=sys.stderr)
        # Sent once, and as a task: scattered data would not outlive its worker.
        sent = client.submit(pickle.loads, cloudpickle.dumps(shared), pure=False)
        numbers = {
            client.submit(
                _run, cloudpickle.dumps(job), sent, version("neurodx"), pure=False
            ): number
            for number, job in jobs.items()
        }
        for future in as_completed(numbers, loop=client.loop):
            yield numbers.pop(future), future.result()
            future.release()
    except KilledWorker as error:
        raise UserError(
            f"One job has killed several workers of {address}. Give them more memory."
        ) from error
    except CancelledError as error:
        raise UserError(f"The scheduler at {address} is gone. Start it, and run again.") from error
    finally:
        client.close()


def _connected(address: str) -> Client:
    getLogger("distributed").setLevel(CRITICAL)
    warnings.filterwarnings("ignore", "Sending large graph")
    try:
        return Client(address, timeout=6, set_as_default=False)
    except (OSError, TypeError, ValueError, RuntimeError) as error:
        raise UserError(
            f"workers.cluster={address}: no scheduler answers. Check that it is up and, for "
            "tls://, that Dask's config names your certificates."
        ) from error


def _run(job: bytes, shared: tuple[Any, ...], needed: str) -> Any:
    if (found := version("neurodx")) != needed:
        raise UserError(f"A worker has neurodx {found}, and this is {needed}. Install the same.")
    with _one_at_a_time:
        return pickle.loads(job)(*shared)
