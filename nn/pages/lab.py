"""`lab`: a playground with a menu for each choice of model, and for the data."""

import itertools
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import Any

from engine.plumbing.errors import blaming
from engine.view import Stepper, packed, printable
from nn.checks.arguments import Seed
from nn.fitting.progress import progress_bar
from nn.losses import cross_entropy
from nn.pages.data import Data, check_alike, check_size
from nn.pages.model import PageModel
from nn.pages.settings import training
from nn.pages.words import Words
from nn.training import Loss


def lab(
    network: Callable[..., Any],
    data: Mapping[str, Sequence[Any]],
    choices: Mapping[str, Any],
    *,
    loss: Loss = cross_entropy,
    lr: float | None = None,
    batch_size: int | None = None,
    seed: Seed = None,
    classes: Iterable[str] | None = None,
    tokens: Iterable[str] | None = None,
    code: bool = False,
) -> Stepper:
    """A playground for `network(**choice)`, for each combination of `choices`, on each data set.

    A data set is (X, y) or (X, y, (X_held, y_held)), and all have rows of one shape. The page opens
    on the first of everything. It takes up to 500 networks with 100,000 parameters between them,
    and 20 data sets. The other arguments and limits are as for `playground`.

    >>> import nn
    >>> xor = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0]
    >>> lab(lambda units: nn.MLP(2, [units, 2]), {"XOR": xor}, {"units": [1, 2, 8]})
    <Stepper: show it in a notebook, or call .save('lab.html')>
    """
    menus = checked_menus(choices)
    datasets = checked_datasets(data)
    words = Words(classes, tokens, datasets)
    check_size("networks", math.prod(map(len, menus.values())))
    shown = {"data": [each.name for each in datasets]}
    shown |= {f"model.{printable(key)}": list(menu) for key, menu in menus.items()}
    settings = training(datasets, lr, batch_size, seed, None, shown)
    settings["words"] = words.as_json()

    # Make every model before recording any, so that most mistakes are met at once.
    models: list[tuple[str, PageModel]] = []
    parameters = 0
    for labels in with_bar(list(itertools.product(*menus.values()))):
        chosen = dict(zip(menus, labels, strict=True))
        name = ", ".join(f"{key}={label}" for key, label in chosen.items()) or "the network"
        arguments = {key: menus[key][label] for key, label in chosen.items()}
        made = naming(name, partial(network, **arguments))
        call = call_of(network, arguments)
        model = naming(name, partial(PageModel, made, loss, datasets, code, call=call))
        models.append((name, model))
        parameters += len(model.guard.parameters)
        check_size("parameters in all of its networks", parameters)

    tried: set[object] = set()
    recorded = []
    for name, model in with_bar(models):
        recorded.append(naming(name, model.as_json, tried))
        naming(name, words.check_classes, recorded[-1]["classes"])
    _, first = models[0]
    page = {"name": "lab", "lab": settings, "packed": packed(recorded)}
    return first.as_stepper(page)


def call_of(network: Callable[..., Any], arguments: dict[str, Any]) -> str:
    """How the network was made, with no more of each option than its menu shows."""
    texts = []
    for key, option in arguments.items():
        label = label_of(option)
        texts.append(f"{key}={label!r}" if isinstance(option, str) else f"{key}={label}")
    name = getattr(network, "__name__", "")
    return f"{name if name.isidentifier() else 'network'}({', '.join(texts)})"


def with_bar(networks: list[Any]) -> Any:
    return progress_bar(iterable=networks, unit=" networks")


def naming(combination: str, f: Callable[..., Any], *arguments: object) -> Any:
    """Call `f`. An error says which combination it is about."""

    def call() -> Any:
        try:
            return f(*arguments)
        except (LookupError, AttributeError, OverflowError) as error:  # as from x[2] of two inputs
            raise ValueError(repr(error)) from error

    return blaming(combination, call)


def checked_menus(choices: Any) -> dict[str, dict[str, Any]]:
    """Each choice's options, by their labels."""
    if not isinstance(choices, Mapping) or not all(isinstance(key, str) for key in choices):
        raise TypeError(f"choices must be a dict such as {{'units': [2, 8]}}, got {choices!r:.60}")
    if "data" in choices:
        raise ValueError("the menu of data sets is called 'data'; give that choice another name")
    return {key: labelled(f"choices[{key!r}]", options) for key, options in choices.items()}


def checked_datasets(data: Any) -> list[Data]:
    if not isinstance(data, Mapping):
        raise TypeError(f"data must be a dict such as {{'XOR': (X, y)}}, got {data!r:.60}")
    check_size("data sets", len(data))
    datasets: list[Data] = []
    for name, key in labelled("data", data.keys()).items():
        given = data[key]
        if not isinstance(given, (tuple, list)) or len(given) not in (2, 3):
            wanted = "(X, y) or (X, y, (X_held, y_held))"
            raise TypeError(f"data {name!r} must be {wanted}, got {given!r:.60}")
        datasets.append(blaming(f"data {name!r}", Data, name, *given))
        check_alike(f"data {name!r}", datasets[-1].rows, repr(datasets[0].name), datasets[0].rows)
    return datasets


def labelled(what: str, options: Any) -> dict[str, Any]:
    if isinstance(options, (str, Mapping)) or not isinstance(options, Iterable):
        raise TypeError(f"{what} must be a list of options, got {options!r:.60}")
    menu: dict[str, Any] = {}
    for option in options:
        label = label_of(option)
        if label in menu:
            raise ValueError(f"{what} has two options called {label}; give each a name of its own")
        menu[label] = option
        check_size("networks", len(menu))
    if not menu:
        raise ValueError(f"{what} is empty; it needs at least 1 option")
    return menu


def label_of(option: object) -> str:
    return printable(str(getattr(option, "__name__", option))) or repr(option)
