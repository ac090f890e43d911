"""What a page trains with: the rows, the optimizers' own rules, and the settings to start from."""

import inspect
from typing import Any

from engine import Value
from engine.view import update_rule_json
from nn.checks.arguments import Seed, generator, whole_number
from nn.fitting.guards import DEFAULT_LR
from nn.fitting.run import PRIME
from nn.optimizers import SGD, Adam, Optimizer
from nn.pages.data import MOST, Data


def training(
    datasets: list[Data],
    lr: float | None,
    batch_size: int | None,
    seed: Seed,
    optimizer: Optimizer | None,
    menus: dict[str, list[str]],
) -> dict[str, Any]:
    """A `Lab` of `web/types.js`, but for its models."""
    if lr is not None and optimizer is not None:
        raise ValueError("give lr or an optimizer, not both: the optimizer has its own lr")
    w = [Value(0)]
    offered = [SGD(w, 0.5 if lr is None else lr), SGD(w, 0.1, momentum=0.9), Adam(w, DEFAULT_LR)]
    first = offered[0] if optimizer is None else optimizer
    own = [getattr(type(first), name, None) for name in ("step", "settings")]
    if own not in ([SGD.step, SGD.settings], [Adam.step, Adam.settings]):
        raise TypeError(f"the page runs SGD or Adam, not the step() or settings() of {first!r:.60}")
    named = {name_of(each): each for each in (*offered, first)}  # `first` replaces its namesake
    methods = {name: method(each) for name, each in named.items()}
    methods[name_of(first)]["stated"] = lr is not None or optimizer is not None
    if first.steps:
        methods[name_of(first)] |= {"steps": first.steps, "memory": first.memory}
    settings = {key: options[0] for key, options in menus.items()} | {
        "optimizer": name_of(first),
        "rate": "",  # that of the optimizer
        "batch": "" if batch_size is None else str(whole_number("batch_size", batch_size)),
        "decay": str(first.settings()[-1]).removesuffix(".0"),
        "scale": "1",
        "draw": "0",  # the model's own weights
    }
    return {
        "datasets": [data.as_json() for data in datasets],
        "methods": methods,
        "menus": [*menus.items(), ("optimizer", list(methods))],
        "settings": settings,
        # Without batches it takes nothing from `random`, so the same call gives the same page.
        "seed": generator(0 if seed is None and not batch_size else seed).randrange(1, PRIME),
        "mostRows": MOST["rows"],
    }


def name_of(optimizer: Optimizer) -> str:
    if type(optimizer) is SGD:
        return "momentum" if optimizer.momentum else "plain descent"
    return type(optimizer).__name__


def method(optimizer: Optimizer) -> dict[str, Any]:
    """Its rule, with η and the weight decay left open, and its other settings as they are."""
    rate, *fixed, _ = optimizer.settings()
    memories = list(inspect.signature(optimizer.rule).parameters)[2 : 2 + len(optimizer.memory)]
    rule = optimizer.rule
    return update_rule_json(lambda *xs: rule(*xs[:-1], *fixed, xs[-1]), rate, memories)
