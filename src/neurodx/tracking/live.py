"""What a run shows while it trains: each epoch's loss and each finished fold's score."""

import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

from neurodx.execution import progress
from neurodx.tracking.tracker import Run
from neurodx.tracking.update import RunUpdate

PAUSE = 1.0  # seconds for which values are gathered; a batch costs no more than one


class LiveMetrics:
    def __init__(self, run: Run) -> None:
        self._run, self._lock = run, threading.Lock()
        self._waiting: dict[str, list[float]] = {}
        self._sent: Counter[str] = Counter()

    def add(self, name: str, value: float) -> None:
        with self._lock:
            if not self._waiting:
                timer = threading.Timer(PAUSE, self.send)
                timer.daemon = True
                timer.start()
            self._waiting.setdefault(f"training/{name}", []).append(float(value))

    def send(self) -> None:
        with self._lock:
            for name, values in self._waiting.items():
                self._run.log(RunUpdate(metrics={name: values}, first_step=self._sent[name]))
                self._sent[name] += len(values)
            self._waiting = {}


@contextmanager
def live_metrics(run: Run) -> Iterator[LiveMetrics]:
    """They go to a child, for MLflow compares runs by whichever metric they logged first."""
    with run.beside("training") as child:
        live = LiveMetrics(child)
        try:
            with progress.listening(lambda loss: live.add("loss", loss)):
                yield live
        finally:
            live.send()
