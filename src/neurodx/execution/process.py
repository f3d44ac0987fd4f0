"""Settings of a whole process, for those that are neurodx's own."""

import atexit
import gc
import os


def tune_process() -> None:
    """Before NumPy is imported, if that can be."""
    # Collecting takes a tenth of the time of the imports, and a third of a second at exit.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    # Its threads spin as they wait, on cores that other processes need. Fits use one anyway.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Once glibc has freed a block so large, it keeps smaller ones for the next array. To get them
    # from the system anew takes a fifth of a fit's time.
    bytes(30 << 20)
