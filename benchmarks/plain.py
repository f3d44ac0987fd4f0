"""The network written plainly: literal layers, Lightning with a DataLoader, a loop of passes."""

import logging
import warnings

import numpy as np
import pytorch_lightning as pl
import torch
from pytorch_lightning.plugins.environments import LightningEnvironment
from torch import nn
from torch.utils.data import DataLoader, TensorDataset
from torchmetrics.classification import MulticlassAccuracy


class PlainNetwork(nn.Module):
    def __init__(self, channels=1, classes=3, filters=128, units=100, dropout=0.5):
        super().__init__()
        self.convolutions = nn.Sequential()
        for name, inputs in ("first", channels), ("second", filters):
            self.convolutions.add_module(name, nn.Conv1d(inputs, filters, 3))
            self.convolutions.add_module(f"{name}_relu", nn.ReLU())
            self.convolutions.add_module(f"{name}_pool", nn.MaxPool1d(2))
        self.lstm = nn.LSTM(filters, units, batch_first=True)
        self.dropout = nn.Dropout(dropout)
        self.head = nn.Linear(units, classes)
        with torch.no_grad():  # The same initial distributions as MCDropoutClassifier.
            for name, values in self.named_parameters():
                (nn.init.zeros_ if "bias" in name else nn.init.xavier_uniform_)(values)
            nn.init.orthogonal_(self.lstm.weight_hh_l0)
            self.lstm.bias_ih_l0[units : 2 * units] = 1

    def forward(self, segments):
        steps, _ = self.lstm(self.convolutions(segments).transpose(1, 2))
        return self.head(self.dropout(steps[:, -1]))


class PlainModule(pl.LightningModule):
    def __init__(self, network):
        super().__init__()
        self.network = network
        self.accuracy = MulticlassAccuracy(network.head.out_features, average="micro")

    def training_step(self, batch):
        segments, targets = batch
        logits = self.network(segments)
        loss = nn.functional.cross_entropy(logits, targets)
        self.accuracy.update(logits, targets)
        self.log("train/loss", loss, on_step=False, on_epoch=True)
        self.log("train/accuracy", self.accuracy, on_step=False, on_epoch=True)
        return loss

    def configure_optimizers(self):
        return torch.optim.Adam(self.parameters())


class PlainClassifier:
    """Takes X as MCDropoutClassifier does, and standardises it the same way."""

    def __init__(self, max_epochs=30, batch_size=32, seed=0, device="cpu"):
        self.max_epochs, self.batch_size, self.seed = max_epochs, batch_size, seed
        self.device = device

    def fit(self, X, y):
        for name in "pytorch_lightning", "lightning.pytorch":  # torch-uncertainty loads the second.
            logging.getLogger(name).setLevel(logging.ERROR)
        torch.manual_seed(self.seed)
        X = X.reshape(len(X), -1, X.shape[-1])
        self.mean, self.scale = X.mean((0, 2))[:, None], X.std((0, 2))[:, None]
        self.classes_, targets = np.unique(y, return_inverse=True)
        self.network = PlainNetwork(X.shape[1], len(self.classes_))
        data = TensorDataset(self.standardised(X), torch.from_numpy(targets))
        with warnings.catch_warnings(action="ignore"):
            pl.Trainer(
                accelerator=self.device,
                devices=1,
                max_epochs=self.max_epochs,
                logger=False,
                enable_checkpointing=False,
                enable_progress_bar=False,
                enable_model_summary=False,
                plugins=[LightningEnvironment()],
            ).fit(PlainModule(self.network), DataLoader(data, self.batch_size, shuffle=True))
        self.network.to(self.device)
        return self

    def standardised(self, X):
        X = X.reshape(len(X), -1, X.shape[-1])
        return torch.tensor((X - self.mean) / self.scale, dtype=torch.float32)

    @torch.inference_mode()
    def predict_passes(self, X, passes=500, batch_size=64, dropout=True):
        """The whole network once for each pass: pass × segment × class."""
        self.network.eval().dropout.train(dropout)
        batches = self.standardised(X).to(self.device).split(batch_size)
        each = [torch.cat([self.network(batch) for batch in batches]) for _ in range(passes)]
        return torch.stack(each).softmax(dim=2).numpy(force=True)
