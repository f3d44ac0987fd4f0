"""A training's loss, for whoever watches the run. The model need not know who that is."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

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
