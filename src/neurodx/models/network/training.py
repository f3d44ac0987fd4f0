"""Lightning drives the epochs."""

import logging
import signal
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager

import pytorch_lightning as pl
import torch
from lightning_utilities.core import rank_zero
from pytorch_lightning.plugins.environments import LightningEnvironment
from pytorch_lightning.utilities.exceptions import SIGTERMException
from pytorch_lightning.utilities.seed import isolate_rng
from tqdm import tqdm

from neurodx.execution.progress import report_loss
from neurodx.models.network.architecture import Weights
from neurodx.models.network.devices import device_for, full_precision
from neurodx.models.network.epochs import RunEpoch, plain_epochs, replayed_epochs, sharded_epochs
from neurodx.models.network.own import seeded
from neurodx.models.network.training_data import TrainingData
from neurodx.models.network.training_state import CnnLstmState, History, OwnState, TrainingState

SIDE_BY_SIDE = 16  # networks on a GPU at once


class TrainingModule(pl.LightningModule):
    """Networks that train side by side. One `training_step` is an epoch of each."""

    def __init__(self, states: Sequence[TrainingState], run_epoch: RunEpoch, bar: tqdm) -> None:
        super().__init__()
        self.automatic_optimization = False
        self.networks = torch.nn.ModuleList(state.network for state in states)
        self.states, self.run_epoch, self.bar = states, run_epoch, bar

    def configure_optimizers(self) -> list[torch.optim.Optimizer]:
        return [state.optimizer for state in self.states]

    def training_step(self, _: int) -> None:
        self.run_epoch()

    def on_train_epoch_end(self) -> None:
        active = [each for each in self.states if not each.finished]
        for state in active:
            state.end_epoch()
            self.bar.update()
        report_loss(active[0].history["train/loss"][-1])
        self.trainer.should_stop = all(state.finished for state in self.states)


def train(datasets: Sequence[TrainingData], progress: bool) -> list[tuple[Weights, History]]:
    """The weights and history of a network for each, in order."""
    replayed = [at for at, data in enumerate(datasets) if data.on_gpu and not _is_own(data)]
    rounds = [replayed[at : at + SIDE_BY_SIDE] for at in range(0, len(replayed), SIDE_BY_SIDE)]
    rounds += [[place] for place in range(len(datasets)) if place not in replayed]
    epochs = sum(data.settings["max_epochs"] for data in datasets)
    outcomes: dict[int, tuple[Weights, History]] = {}
    hidden = None if progress else True  # None shows the bar on a terminal only.
    with tqdm(total=epochs, desc="Training", unit="epoch", leave=False, disable=hidden) as bar:
        for places in rounds:
            states = _trained([datasets[place] for place in places], bar)
            outcomes.update(zip(places, map(TrainingState.outcome, states), strict=True))
    if replayed:
        torch.cuda.empty_cache()  # The graphs' memory would serve nobody else.
    return [outcomes[place] for place in range(len(datasets))]


def _is_own(data: TrainingData) -> bool:
    return data.settings["module"] is not None


def _trained(datasets: Sequence[TrainingData], bar: tqdm) -> Sequence[TrainingState]:
    first = datasets[0]
    with full_precision():
        if _is_own(first):
            with seeded(int(first.random.integers(2**31)), device_for(first.on_gpu)):
                return _fit([OwnState(first)], plain_epochs, bar)
        states = [CnnLstmState(data) for data in datasets]
        return _fit(states, replayed_epochs if first.on_gpu else sharded_epochs, bar)


def _fit(
    states: Sequence[TrainingState],
    epochs: Callable[[Sequence[TrainingState]], AbstractContextManager[RunEpoch]],
    bar: tqdm,
) -> Sequence[TrainingState]:
    device = states[0].device
    on_gpu = device.type == "cuda"
    with _as_a_library(on_gpu), epochs(states) as run_epoch:
        trainer = pl.Trainer(
            accelerator=device.type,
            devices=[device.index] if on_gpu else 1,
            max_epochs=int(max(state.settings["max_epochs"] for state in states)),
            barebones=True,
            plugins=[LightningEnvironment()],  # One process, even inside a SLURM or MPI job.
        )
        module = TrainingModule(states, run_epoch, bar)
        trainer.fit(module, train_dataloaders=[0])
        del module.states, module.run_epoch  # Lightning's cycles would keep the data alive.
    return states


@contextmanager
def _as_a_library(on_gpu: bool) -> Iterator[None]:
    """Keep Lightning from talking, reseeding, or turning a signal into an ordinary exit."""
    loggers = [logging.getLogger(name) for name in ("pytorch_lightning", "lightning_fabric")]
    loggers.append(rank_zero.log)  # Importing the `lightning` package points this elsewhere.
    levels = [logger.level for logger in loggers]
    on_interrupt = signal.getsignal(signal.SIGINT)
    try:
        for logger in loggers:
            logger.setLevel(logging.ERROR)
        with warnings.catch_warnings(action="ignore"), isolate_rng(include_cuda=on_gpu):
            yield
    except SystemExit as stop:
        if isinstance(stop.__context__, KeyboardInterrupt):
            signal.signal(signal.SIGINT, on_interrupt)
            raise KeyboardInterrupt from None
        if isinstance(stop, SIGTERMException):  # Its exit status would be 0.
            raise SystemExit(128 + signal.SIGTERM) from None
        raise
    finally:
        for logger, level in zip(loggers, levels, strict=True):
            logger.setLevel(level)
