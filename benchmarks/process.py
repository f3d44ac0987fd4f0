"""The command line as a user meets it: a whole process, with its time and its memory."""

import compileall
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass
from importlib.util import find_spec
from os import environ
from pathlib import Path

import psutil

NEURODX = Path(sys.executable).with_name("neurodx")
SOURCE = Path(find_spec("neurodx").origin).parents[1]


@dataclass
class Usage:
    seconds: float
    gigabytes: float  # the peak, summed over the process and its workers


def as_installed(source=SOURCE):
    """The environment in which this neurodx runs, compiled as pip would leave it."""
    compileall.compile_dir(source / "neurodx", quiet=2)
    return _without_thread_limits() | {"PYTHONPATH": str(source)}


def _without_thread_limits():
    return {name: value for name, value in environ.items() if not name.endswith("_THREADS")}


def neurodx(folder, *arguments, status=0, watch=False):
    """Run it in a folder. Watching its memory takes a little time, so that is asked for."""
    settings = {"cwd": folder, "env": as_installed(), "stderr": subprocess.STDOUT}
    start, peak = time.perf_counter(), 0
    with tempfile.TemporaryFile("w+") as output:
        process = psutil.Popen([NEURODX, *arguments], stdout=output, **settings)
        while watch and process.poll() is None:
            with suppress(psutil.Error):
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(each.memory_info().rss for each in family))
            time.sleep(0.1)
        if process.wait() != status:
            output.seek(0)
            raise RuntimeError(output.read())
    return Usage(time.perf_counter() - start, peak / 1e9)


def script(command, folder=None):
    """The seconds of a peer's whole process."""
    start = time.perf_counter()
    subprocess.run(command, cwd=folder, env=_without_thread_limits(), check=True)
    return time.perf_counter() - start


def real_gait():
    """The override for the real gait data: a local copy where there is one, else the download."""
    folder = environ.get("NEURODX_TEST_DATA")
    return f"data.source={Path(folder, 'gaitndd').resolve() if folder else 'published'}"
