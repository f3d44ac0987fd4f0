"""Python's garbage collector, in the processes that are neurodx's own."""

import atexit
import gc


def collect_seldom() -> None:
    """Collecting takes a tenth of the time of the imports, and a third of a second at exit."""
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
