"""What commands hold: a tracker, and the runs that it opens. Without a store both do nothing."""

import atexit
import re
import shutil
import tempfile
import time
import uuid
from collections.abc import Iterator, Mapping
from concurrent.futures import Future, wait
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from neurodx.errors import UserError
from neurodx.execution.output import SUMMARY
from neurodx.tracking.address import Address
from neurodx.tracking.process import MlflowProcess, TrackingError
from neurodx.tracking.update import RunUpdate

LAST_WORDS = 5  # seconds for marking a run that has stopped
_processes: dict[Address, MlflowProcess] = {}  # The runs of a grid or a sweep share one.


class Tracker:
    """From the `tracking` settings. Make it early: the store is then opened in the background."""

    def __init__(
        self,
        uri: str | None,
        experiment: str = "neurodx",
        tags: Mapping[str, Any] | None = None,
        run_name: str | None = None,  # for the commands, which name their runs
    ) -> None:
        if not experiment:
            raise UserError("tracking.experiment is empty. Give a name.")
        self.address = None if uri is None else Address.of(uri)
        self.experiment, self.tags = experiment, dict(tags or {})
        if self.address:
            process = self.process
            if self.address.file:
                process.ask("connect")

    @property
    def process(self) -> MlflowProcess:
        assert self.address
        if self.address not in _processes or not _processes[self.address].alive:
            for idle in [address for address, process in _processes.items() if not process.runs]:
                _processes.pop(idle).dismiss()
            _processes[self.address] = MlflowProcess(self.address)
        return _processes[self.address]

    def ask(self, what: str, *arguments: Any) -> Future[Any]:
        if self.address:
            return self.process.ask(what, *arguments)
        nothing: Future[None] = Future()
        nothing.set_result(None)
        return nothing

    @contextmanager
    def run(
        self,
        name: str,
        params: Mapping[str, Any] | None = None,
        tags: Mapping[str, Any] | None = None,
        key: str | None = None,
        parent: "Run | None" = None,
        started: float | None = None,
    ) -> Iterator["Run"]:
        """A run that ends as FINISHED, FAILED or KILLED. The same `key` opens the same run again.

        A store that cannot be used is refused at once. If it fails later, the work goes on, and
        a TrackingError is raised at its end.
        """
        run = Run(self, key or uuid.uuid4().hex, name)
        update = RunUpdate(params or {}, self.tags | dict(tags or {}))
        with run.ending():
            above, started = parent and parent.key, started or time.time()
            run.tell("begin", run.key, self.experiment, name, above, started, update)
            if self.address and not parent and not _can_be_created(self.address):
                run.wait("Check tracking.uri and that the store is up, or set tracking.uri=null.")
            yield run


@dataclass
class Run:
    tracker: Tracker
    key: str
    name: str
    told: list[Future[Any]] = field(default_factory=list)

    @property
    def id(self) -> str | None:
        return self.told[0].result()[1] if self.tracker.address else None

    @property
    def place(self) -> str | None:
        """Where a person finds it."""
        address = self.tracker.address
        if address and address.served:
            return "{}/#/experiments/{}/runs/{}".format(address.uri, *self.told[0].result())
        return f"runs:/{self.id} in {address}" if address else None

    def log(self, update: RunUpdate) -> None:
        self.tell("log", self.key, update)

    def child(
        self,
        key: str,
        name: str,
        update: RunUpdate,
        status: str = "FINISHED",
        started: float | None = None,
    ) -> None:
        """A run under this one that is over. Logged again with the same key, it stays one."""
        key, ended = uuid.uuid5(uuid.NAMESPACE_OID, key).hex, update.time or time.time()
        self.tell("begin", key, self.tracker.experiment, name, self.key, started or ended, update)
        self.tell("end", key, status, ended)

    @contextmanager
    def beside(self, what: str) -> Iterator["Run"]:
        """A run under this one, for as long as the block. Its faults show when this one ends."""
        key = uuid.uuid5(uuid.NAMESPACE_OID, self.key + what).hex
        child = Run(self.tracker, key, f"{what} of {self.name}", self.told)
        self.tell(
            "begin", key, self.tracker.experiment, child.name, self.key, time.time(), RunUpdate()
        )
        try:
            yield child
        except Exception:
            self.tell("end", key, "FAILED")
            raise
        self.tell("end", key, "FINISHED")

    def tell(self, what: str, *arguments: Any) -> None:
        self.told.append(self.tracker.ask(what, *arguments))

    def wait(self, remedy: str = "") -> None:
        try:
            for each in self.told:
                each.result()
        except TrackingError as error:
            raise TrackingError(f"{error} {remedy}".strip()) from None

    @contextmanager
    def ending(self) -> Iterator[None]:
        try:
            yield
            self.wait()
            self.tell("end", self.key, "FINISHED")
            self.wait()
        except BaseException as error:
            if not isinstance(error, Exception) or isinstance(error, TrackingError):
                for each in reversed(self.told[1:]):
                    each.cancel()
            status = "FAILED" if isinstance(error, Exception) else "KILLED"
            self.tell("end", self.key, status)
            if status == "KILLED":
                self.tell("abandon")  # A child may have been begun, and its end cancelled.
            if wait(self.told[-1:], LAST_WORDS).not_done:
                self.tracker.process.dismiss()
            raise


def _can_be_created(address: Address) -> bool:
    """A new store in a folder that can be written will work, and is not waited for."""
    if address.file is None or address.file.exists():
        return False
    try:
        address.file.parent.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=address.file.parent).close()
    except OSError:
        return False
    return True


def results_folder(address: str, tracking_uri: str | None) -> Path:
    """The summary and tables of `runs:/ID` or `ID`, in a folder that goes with the process."""
    if not (found := re.fullmatch(r"(?:runs:/+)?([0-9a-f]{32})/?", address)):
        raise UserError(f"{address} is no MLflow run. Give runs:/ID, with the 32 digits of its id.")
    store = Address.holding(address, tracking_uri)
    folder = Path(tempfile.mkdtemp(prefix="neurodx-"))
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    Tracker(store.typed).ask("download", found[1], folder).result()
    if not (folder / SUMMARY).exists():
        raise UserError(f"{address} holds no results. Give a finished run, not one of its repeats.")
    return folder
