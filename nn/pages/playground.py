"""`playground`: a page on which a model trains, and can be stopped and stepped through."""

from collections.abc import Iterable
from typing import Any

from engine.view import Stepper
from nn.checks.arguments import Seed
from nn.checks.tables import Examples
from nn.losses import cross_entropy
from nn.module import Module
from nn.optimizers import Optimizer
from nn.pages.data import Data
from nn.pages.model import PageModel
from nn.pages.settings import training
from nn.pages.words import Words
from nn.training import Loss


def playground(
    model: Module,
    X: Any,
    y: Any,
    *,
    loss: Loss = cross_entropy,
    lr: float | None = None,
    optimizer: Optimizer | None = None,
    batch_size: int | None = None,
    validation: Examples | None = None,
    seed: Seed = None,
    classes: Iterable[str] | None = None,
    tokens: Iterable[str] | None = None,
    code: bool = False,
) -> Stepper:
    """A page that trains a copy of `model` as `fit` does, and steps through a row as `walk` does.

    The arguments are as for `fit`. With no `optimizer` it starts with plain descent at the rate
    `lr`, or else at 0.5, or lower if the loss would not fall at that. It takes up to 1,000 rows,
    2,500 parameters and 5,000 edges in one row's graph. `model` and `optimizer` do not change.

    `classes` has a word for each class number, and `tokens` one for each number in a row of X.
    The page then shows the words. A model that is not a plain stack of layers is drawn by its
    variables, and `code=True` puts the source of its functions in the page too.

    >>> import nn
    >>> playground(nn.MLP(2, [8, 2]), [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0])
    <Stepper: show it in a notebook, or call .save('playground.html')>
    """
    datasets = [Data("", X, y, validation)]
    words = Words(classes, tokens, datasets)
    lab = training(datasets, lr, batch_size, seed, optimizer, menus={})
    shown = PageModel(model, loss, datasets, code, optimizer)
    recorded = shown.as_json(tried=set())
    words.check_classes(recorded["classes"])
    lab |= {"models": [recorded], "words": words.as_json()}
    return shown.as_stepper({"name": "playground", "lab": lab})
