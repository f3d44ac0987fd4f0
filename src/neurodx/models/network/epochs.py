"""An epoch's steps, run the way that suits the device."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import zip_longest

import torch
from torch import Tensor

from neurodx.models.network.devices import cores, single_threaded
from neurodx.models.network.training_state import TrainingState

RunEpoch = Callable[[], None]
SHARD_SEGMENTS, SHARD_SAMPLES = 16, 3072  # A smaller shard would waste a core's time.


@contextmanager
def plain_epochs(states: Sequence[TrainingState]) -> Iterator[RunEpoch]:
    """A user's module may mix a batch's segments, and may not bear being captured."""

    def run_epoch() -> None:
        for state in states:
            for rows in state.start_epoch():
                state.update(state.gradients(rows, len(rows)))

    with single_threaded():
        yield run_epoch


@contextmanager
def sharded_epochs(states: Sequence[TrainingState]) -> Iterator[RunEpoch]:
    """On a CPU: each batch as fixed shards, a core each, whose gradients are added in order."""

    def run_epoch() -> None:
        for state in (each for each in states if not each.finished):
            size = max(SHARD_SEGMENTS, SHARD_SAMPLES // state.segments.shape[2])
            for rows in state.start_epoch():
                work = partial(state.gradients, batch_size=len(rows))
                shares = on_cores(work, rows.split(size))
                total = next(shares)
                for share in shares:
                    total = [a + b for a, b in zip(total, share, strict=True)]
                state.update(total)

    with cores() as on_cores:
        yield run_epoch


@contextmanager
def replayed_epochs(states: Sequence[TrainingState]) -> Iterator[RunEpoch]:
    """On a GPU: each network replays its step on its own stream, and so all run side by side."""
    steps = [ReplayedStep(state) for state in states]

    def run_epoch() -> None:
        active = [step for step in steps if not step.state.finished]
        batches = [step.state.start_epoch() for step in active]
        torch.cuda.synchronize()
        for turn in zip_longest(*batches):
            for step, rows in zip(active, turn, strict=True):
                if rows is not None:
                    step.run(rows)
        torch.cuda.synchronize()

    try:
        with single_threaded():  # The CPU only sums small metrics; more threads would just spin.
            yield run_epoch
    finally:
        # Freed later by the garbage collector, a graph could break another's capture.
        steps.clear()


class ReplayedStep:
    """Forward, backward and Adam as one CUDA graph for each batch size."""

    def __init__(self, state: TrainingState) -> None:
        self.state = state
        self.stream = torch.cuda.Stream()
        self.graphs: dict[int, tuple[torch.cuda.CUDAGraph, Tensor]] = {}

    def run(self, rows: Tensor) -> None:
        with self.stream:
            if len(rows) in self.graphs:
                graph, slot = self.graphs[len(rows)]
                slot.copy_(rows)
                graph.replay()
            else:
                self._step(rows)  # A real step, which is also the warm-up that capture needs.
                self.graphs[len(rows)] = self._capture(rows.clone())

    def _step(self, rows: Tensor) -> None:
        self.state.update(self.state.gradients(rows, len(rows)))

    def _capture(self, slot: Tensor) -> tuple[torch.cuda.CUDAGraph, Tensor]:
        graph = torch.cuda.CUDAGraph()
        graph.capture_begin(capture_error_mode="thread_local")
        try:
            self._step(slot)
        finally:
            graph.capture_end()
        return graph, slot
