"""Lightning drives the epochs."""

import logging
import warnings

import pytorch_lightning as pl
import torch
from torch.nn import functional

from neurodx.models.network.architecture import CnnLstm, initial_weights
from neurodx.models.network.lesson import dropout_masks


class Course(pl.LightningModule):
    def __init__(self, lesson):
        super().__init__()
        self.lesson, s = lesson, lesson.settings
        self.network = CnnLstm(
            initial_weights(
                lesson.random,
                lesson.segments.shape[1],
                s["filters"],
                s["units"],
                len(lesson.class_weights),
            ),
            "cpu",
        )
        self.automatic_optimization = False
        self.history = {"train/loss": [], "train/accuracy": []}

    def configure_optimizers(self):
        return torch.optim.Adam(
            self.parameters(), self.lesson.settings["learning_rate"], fused=True
        )

    def training_step(self, _):
        lesson, s = self.lesson, self.lesson.settings
        X, y = torch.from_numpy(lesson.segments), torch.from_numpy(lesson.targets)
        optimizer, total, right = self.optimizers(), 0.0, 0
        for rows in torch.from_numpy(lesson.random.permutation(len(y))).split(s["batch_size"]):
            masks = dropout_masks(lesson.random, len(rows), s["units"], s["dropout"])
            logits = self.network(X[rows], torch.from_numpy(masks))
            loss = functional.cross_entropy(logits, y[rows], torch.from_numpy(lesson.class_weights))
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            total += loss.item() * len(rows)
            right += int((logits.argmax(1) == y[rows]).sum())
        self.history["train/loss"].append(total / len(y))
        self.history["train/accuracy"].append(right / len(y))


def train(lessons, progress):
    logging.getLogger("pytorch_lightning").setLevel(logging.ERROR)
    outcomes = []
    for lesson in lessons:
        course = Course(lesson)
        with warnings.catch_warnings(action="ignore"):
            pl.Trainer(
                accelerator="cpu", max_epochs=lesson.settings["max_epochs"], barebones=True
            ).fit(course, [0])
        outcomes.append((course.network.weights(), course.history))
    return outcomes
