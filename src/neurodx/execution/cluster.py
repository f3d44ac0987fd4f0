"""Jobs on a Dask cluster whose workers share nothing with the caller."""

import pickle
import sys
import threading
import uuid
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import nullcontext
from importlib.metadata import version
from logging import CRITICAL, getLogger
from typing import Any

import cloudpickle
from distributed import Client, KilledWorker, as_completed, get_worker

from neurodx.errors import UserError
from neurodx.execution import progress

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
        common = sent, version("neurodx"), _loss_topic(client)
        numbers = {
            client.submit(_run, cloudpickle.dumps(job), *common, pure=False): number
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


def _loss_topic(client: Client) -> str | None:
    """Where workers report their loss, if anyone listens. The first to do so is followed."""
    if not (listen := progress.listener()):
        return None
    topic = f"neurodx-loss-{uuid.uuid4().hex}"
    followed: dict[str, str] = {}

    def receive(event: tuple[float, list[Any]]) -> None:
        worker, loss = event[1]
        if followed.setdefault("worker", worker) == worker:
            listen(loss)

    client.subscribe_topic(topic, receive)
    return topic


def _run(job: bytes, shared: tuple[Any, ...], needed: str, topic: str | None) -> Any:
    if (found := version("neurodx")) != needed:
        raise UserError(f"A worker has neurodx {found}, and this is {needed}. Install the same.")
    worker = get_worker()
    reporting = progress.listening(lambda loss: worker.log_event(topic or "", [worker.id, loss]))
    with _one_at_a_time, reporting if topic else nullcontext():
        return pickle.loads(job)(*shared)
