"""Where jobs run. joblib does the scheduling."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeVar

from joblib import Parallel, cpu_count, delayed

from neurodx.errors import require_count

Result = TypeVar("Result")


@dataclass(frozen=True)
class Workers:
    processes: int | None = None  # None is one a core

    def __post_init__(self) -> None:
        if self.processes is not None:
            require_count("workers.processes", self.processes)

    def run(
        self, jobs: Sequence[Callable[[], Result]], on_gpu: bool = False
    ) -> Iterator[tuple[int, Result]]:
        """Each job's position and result, as it finishes. A GPU is fed by this process alone."""
        processes = 1 if on_gpu else min(self.processes or cpu_count(), max(len(jobs), 1))
        parallel = Parallel(processes, return_as="generator_unordered", batch_size=1)
        yield from parallel(delayed(_numbered)(number, job) for number, job in enumerate(jobs))


def _numbered(number: int, job: Callable[[], Result]) -> tuple[int, Result]:
    return number, job()
