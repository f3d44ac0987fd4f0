"""MLflow in a process of its own, which holds the `MlflowWriter`.

Importing MLflow and creating a store take seconds, which then pass beside the training. The process
also outlives a caller that is killed, for long enough to mark its runs so.
"""

import atexit
import os
import pickle
import subprocess
import sys
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import IO, Any, cast

from neurodx.errors import UserError
from neurodx.execution.process import tune_process
from neurodx.text.redaction import redacted
from neurodx.tracking.address import Address

# Ctrl-C is for the caller, whose end shows as the end of stdin. Both import the same neurodx.
PROGRAM = f"""
import signal, sys
signal.signal(signal.SIGINT, signal.SIG_IGN)
sys.path[:] = sys.argv[1:]
from {__name__} import serve
serve()
"""


class TrackingError(UserError):
    """The store did not do what it was asked."""


class MlflowProcess:
    def __init__(self, address: Address) -> None:
        self.address = address
        self.runs: set[str] = set()  # the keys of those that are open
        self._failures: list[str] = []  # since none was
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-c", PROGRAM, *sys.path],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            start_new_session=os.name == "posix",  # It then also outlives a closed terminal.
        )
        self._queue = ThreadPoolExecutor(1)
        atexit.register(self.dismiss)

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def ask(self, what: str, *arguments: Any) -> Future[Any]:
        """Call a method of the writer, after all that was asked before."""
        if not self.runs:
            self._queue.submit(self._failures.clear)
        if what == "begin":
            self.runs.add(arguments[0])
        elif what == "end":
            self.runs.discard(arguments[0])
        return self._queue.submit(self._exchange, what, arguments)

    def dismiss(self) -> None:
        self._process.kill()
        self._process.wait()

    def _exchange(self, what: str, arguments: tuple[Any, ...]) -> Any:
        if self._failures and what != "end":  # Each try at a dead server would take its time.
            raise TrackingError(self._failures[0])
        requests, answers = cast(list[IO[bytes]], [self._process.stdin, self._process.stdout])
        try:
            pickle.dump((self.address, what, arguments), requests)
            requests.flush()
            failure, answer = pickle.load(answers)
        except (OSError, EOFError):
            failure, answer = "its process has ended", None
        if failure:
            self._failures.append(f"MLflow at {self.address}: {failure}.")
            raise TrackingError(self._failures[-1])
        return answer


def serve() -> None:
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # MLflow prints.
    tune_process()

    from neurodx.tracking.connection import cause
    from neurodx.tracking.writer import MlflowWriter

    writer = None
    with suppress(OSError, EOFError, pickle.UnpicklingError):
        while True:
            address, what, arguments = pickle.load(sys.stdin.buffer)
            try:
                writer = writer or MlflowWriter(address)
                answer = None, getattr(writer, what)(*arguments)
            except Exception as error:
                answer = redacted(cause(error)), None
            pickle.dump(answer, answers)
            answers.flush()
    if writer:
        writer.abandon()
