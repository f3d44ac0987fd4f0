"""The command line as a user meets it: a whole process, with its time and its memory."""

import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass
from os import environ
from pathlib import Path

import psutil

NEURODX = Path(sys.executable).with_name("neurodx")


@dataclass
class Usage:
    seconds: float
    gigabytes: float  # the peak, summed over the process and its workers


def neurodx(folder, *arguments, status=0, watch=False):
    """Run it in a folder. Watching its memory takes a little time, so that is asked for."""
    start, peak = time.perf_counter(), 0
    with tempfile.TemporaryFile("w+") as output:
        process = psutil.Popen(
            [NEURODX, *arguments], cwd=folder, stdout=output, stderr=subprocess.STDOUT
        )
        while watch and process.poll() is None:
            with suppress(psutil.Error):
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(each.memory_info().rss for each in family))
            time.sleep(0.1)
        if process.wait() != status:
            output.seek(0)
            raise RuntimeError(output.read())
    return Usage(time.perf_counter() - start, peak / 1e9)


def real_gait():
    """The override for the real gait data: a local copy where there is one, else the download."""
    folder = environ.get("NEURODX_TEST_DATA")
    return f"data.source={Path(folder, 'gaitndd').resolve() if folder else 'published'}"
