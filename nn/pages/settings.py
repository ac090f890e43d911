"""What a page trains with: the rows, the optimizers' own rules, and the settings to start from."""

import inspect
from typing import Any

from engine import Value
from engine.view import update_rule_json
from nn.checks.arguments import Seed, generator, whole_number
from nn.diagnosis import rules
from nn.fitting.guards import DEFAULT_LR
from nn.fitting.run import PRIME
from nn.optimizers import SGD, Adam, Optimizer
from nn.pages.data import MOST, Data

PLAIN_RATE, MOMENTUM_RATE = 0.5, 0.1


def training(
    datasets: list[Data],
    lr: float | None,
    batch_size: int | None,
    seed: Seed,
    optimizer: Optimizer | None,
    menus: dict[str, list[str]],
) -> dict[str, Any]:
    """A `Lab` of `web/types.js`, but for its models and its words."""
    if lr is not None and optimizer is not None:
        raise ValueError("give lr or an optimizer, not both: the optimizer has its own lr")
    w = [Value(0)]  # only these optimizers' rules and settings are used, so any weight will do
    offered = [
        SGD(w, PLAIN_RATE if lr is None else lr),
        SGD(w, MOMENTUM_RATE, momentum=0.9),
        Adam(w, DEFAULT_LR),
    ]
    first = offered[0] if optimizer is None else optimizer
    check_runnable(first)
    named = {name_of(each): each for each in (*offered, first)}  # `first` replaces its namesake
    methods = {name: method(each) for name, each in named.items()}
    methods[name_of(first)]["stated"] = lr is not None or optimizer is not None
    if first.steps:
        methods[name_of(first)] |= {"steps": first.steps, "memory": first.memory}
    *_, weight_decay = first.settings()
    settings = {key: options[0] for key, options in menus.items()}
    settings |= {
        "optimizer": name_of(first),
        "rate": "",  # that of the optimizer
        "batch": "" if batch_size is None else str(whole_number("batch_size", batch_size)),
        "decay": str(weight_decay).removesuffix(".0"),
        "scale": "1",
        "draw": "0",  # the model's own weights
    }
    if seed is None and not batch_size:
        seed = 0  # nothing is shuffled, so let the page be the same each time
    return {
        "datasets": [data.as_json() for data in datasets],
        "methods": methods,
        "menus": [*menus.items(), ("optimizer", list(methods))],
        "settings": settings,
        "seed": generator(seed).randrange(1, PRIME),
        "rules": rules.as_json(),
        "mostRows": MOST["rows"],
    }


def check_runnable(optimizer: Optimizer) -> None:
    """A subclass may have a rule of its own, but the page cannot run any other Python."""
    methods = [getattr(type(optimizer), name, None) for name in ("step", "settings")]
    if methods not in ([SGD.step, SGD.settings], [Adam.step, Adam.settings]):
        raise TypeError(
            f"the page runs SGD or Adam, not the step() or settings() of {optimizer!r:.60}"
        )


def name_of(optimizer: Optimizer) -> str:
    if type(optimizer) is SGD:
        return "momentum" if optimizer.momentum else "plain descent"
    return type(optimizer).__name__


def method(optimizer: Optimizer) -> dict[str, Any]:
    """Its rule, with η and the weight decay left open, and its other settings as they are."""
    rule = optimizer.rule
    rate, *fixed, _weight_decay = optimizer.settings()
    _weight, _grad, *names = inspect.signature(rule).parameters

    def with_settings(*arguments: Any) -> tuple[float, ...]:
        *up_to_rate, weight_decay = arguments
        return rule(*up_to_rate, *fixed, weight_decay)

    recorded = update_rule_json(with_settings, rate, names[: len(optimizer.memory)])
    return recorded | usual_settings(optimizer)


def usual_settings(optimizer: Optimizer) -> dict[str, float]:
    """An η that suits most networks, and a weight decay to try on one that overfits."""
    if isinstance(optimizer, SGD):
        return {
            "usualRate": MOMENTUM_RATE if optimizer.momentum else PLAIN_RATE,
            "usualDecay": 0.05,
        }
    return {"usualRate": DEFAULT_LR, "usualDecay": 2}  # Adam's steps are as long for any gradient.
