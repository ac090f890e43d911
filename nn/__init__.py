"""Small neural networks made of `engine.Value`s. Read `layers.py` first, then `training.py`."""

import importlib
from typing import TYPE_CHECKING

from engine import ops
from engine.plumbing.pickles import OldText, formerly_in
from nn.diagnosis.report import diagnose
from nn.embedding import Embedding
from nn.files.storage import load, save
from nn.fitting.fit import fit
from nn.fitting.prediction import accuracy, predict, predict_proba
from nn.layers import MLP, Layer, Neuron
from nn.losses import binary_cross_entropy, cross_entropy, log_softmax, mse, softmax
from nn.module import Module
from nn.optimizers import SGD, Adam
from nn.training import History

formerly_in("nn.losses", SOFTMAX=ops.SOFTMAX_DIV)
formerly_in("nn.checks.endings", Share=OldText)
formerly_in("nn.support")
formerly_in("nn.support.meaning", Noted=OldText)
formerly_in("nn.fitting.meaning", Noted=OldText)

__all__ = [
    "MLP",
    "SGD",
    "Adam",
    "Embedding",
    "History",
    "Layer",
    "Module",
    "Neuron",
    "accuracy",
    "binary_cross_entropy",
    "cross_entropy",
    "diagnose",
    "fit",
    "lab",
    "load",
    "log_softmax",
    "mse",
    "playground",
    "predict",
    "predict_proba",
    "save",
    "softmax",
]

if TYPE_CHECKING:
    from nn import plot as plot
    from nn import xor as xor
    from nn.pages.lab import lab
    from nn.pages.playground import playground
else:

    def __getattr__(name: str) -> object:
        if name in ("plot", "xor"):  # loaded on first use: one needs matplotlib, one is a program
            return importlib.import_module(f"nn.{name}")
        if name in ("playground", "lab"):
            return getattr(importlib.import_module(f"nn.pages.{name}"), name)
        raise AttributeError(f"module 'nn' has no attribute {name!r}")
