"""A training's loss, for whoever watches the run. The model need not know who that is.

Workers relay theirs to the caller, who follows one of them.
"""

import os
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory

PAUSE = 0.5  # seconds between looks

Listener = Callable[[float], None]
_listeners: list[Listener] = []


def report_loss(loss: float) -> None:
    """Of the epoch that has just ended."""
    if listen := listener():
        listen(loss)


def listener() -> Listener | None:
    return _listeners[-1] if _listeners else None


@contextmanager
def listening(listen: Listener) -> Iterator[None]:
    _listeners.append(listen)
    try:
        yield
    finally:
        _listeners.pop()


@contextmanager
def receiving() -> Iterator[Path | None]:
    """A folder for local workers to write to. Unlike a queue, it stands a worker's death."""
    if not (listen := listener()):
        yield None
        return
    stop = threading.Event()
    with TemporaryDirectory(prefix="neurodx-", ignore_cleanup_errors=True) as folder:
        follower = threading.Thread(target=_follow, args=(Path(folder), listen, stop), daemon=True)
        follower.start()
        try:
            yield Path(folder)
        finally:
            stop.set()
            follower.join()


def sending(folder: Path | None) -> AbstractContextManager[None]:
    """In a worker."""
    if folder is None:
        return nullcontext()

    def write(loss: float) -> None:
        with (folder / str(os.getpid())).open("a", encoding="ascii") as file:
            file.write(f"{loss}\n")

    return listening(write)


def _follow(folder: Path, listen: Listener, stop: threading.Event) -> None:
    file, heard, is_last = None, 0, False
    while not is_last:
        is_last = stop.wait(PAUSE)
        if file := file or next(folder.glob("*"), None):
            whole_lines = file.read_bytes().split(b"\n")[:-1]
            for line in whole_lines[heard:]:
                listen(float(line))
            heard = len(whole_lines)
