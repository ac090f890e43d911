"""The thresholds and the words of each finding. `diagnose` and the pages both go by these."""

from typing import Any

LEARNED = 0.5  # A network below this share of a constant answer's loss has learned,
LITTLE_BETTER = 0.9  # and one above this share has learned little or nothing.

LARGE, TINY = 20, 0.01  # New weights suit columns between these sizes.
MOST_COLUMNS = 5  # that a finding names

SAME_DECIMALS = 12  # Weights that agree to so many decimals are identical.
FLAT = 0.01  # A slope is flat below this share of the activation's steepest,
STEEPEST = {"sigmoid": 0.25}  # which for any other activation is taken to be 1.
SWITCHES = ("relu", "maximum")  # A healthy one of these is flat on half of the rows.
NEARLY_ALL_ROWS = 0.9  # A unit that is off on this share of the rows is dead.
MOST_UNITS = 0.75  # A layer is in trouble if more of its units than this are dead,
MOST_SLOPES = 0.6  # or if more of its slopes than this are flat.

DEEP = 4  # layers, in which a gradient can fade or blow up
FADED, BLOWN_UP = 0.02, 100  # the first layer's gradient, over the last one's
# These are the same for the first time step and the last. An RNN can learn with much less than
# FADED, because its last steps train the same weights, and a short one soon recovers from any fade.
FADED_IN_TIME, BLOWN_UP_IN_TIME = 1e-6, 1000
LONG_SEQUENCE = 10  # steps

SENTENCES = {
    "cut": (
        "No gradient reaches {names}: the loss is not computed from those weights. "
        "Unless they are to stay fixed, look for a .data or detach() that cuts the graph."
    ),
    "steps": "No gradient reaches {names}: a step has the slope 0 everywhere. Try tanh or relu.",
    "zeros": (
        "No gradient reaches {names}: the weights of {layer} are all zero. "
        "Start from random weights."
    ),
    "blocked": (
        "No gradient reaches {names}: every path to the loss has a factor of 0. "
        "See explain(loss, weight)."
    ),
    "identical": (
        "In {layer}, {count} of {units} units are identical, so they compute the same thing. "
        "Start from random weights."
    ),
    "inputs": (
        "The inputs are far from unit scale in {columns}. Standardise them, as in "
        "(X - X.mean(0)) / X.std(0), and train a new model."
    ),
    "targets": (
        "The targets are far from unit scale (up to {size}). Scale y, as in "
        "(y - y.mean()) / y.std(), train a new model, and scale its predictions back."
    ),
    "dead": (
        "In {layer}, {count} of {units} units are dead: they are off on nearly every row. "
        "Start again from random weights, and with a lower learning rate if training did this."
    ),
    "saturated": (
        "In {layer}, the units are saturated: most of their slopes are flat. Start again from "
        "small random weights, and with a lower learning rate if training did this."
    ),
    "fades in time": (
        "The gradient fades through time: in {layer}, step {first} gets under "
        f"1/{1 / FADED_IN_TIME:,.0f} of what step {{last}} does. So it cannot learn from the early "
        "steps. Try shorter sequences, or a cell that adds to its state, such as an LSTM whose "
        "forget gate starts with a bias of 1 or more."
    ),
    "blows up in time": (
        f"The gradient blows up through time: in {{layer}}, step {{first}} gets over "
        f"{BLOWN_UP_IN_TIME:,} times what step {{last}} does. Try smaller recurrent weights, "
        "shorter sequences, or clipping the gradient."
    ),
    "fades": (
        f"Gradients fade with depth: their size at {{first}} is under 1/{1 / FADED:.0f} of that at "
        "{last}, so the first layers learn slowly. Try tanh or relu, fewer layers, or Adam."
    ),
    "blows up": (
        f"Gradients blow up with depth: their size at {{first}} is over {BLOWN_UP} times that at "
        "{last}. Try smaller weights, or fewer layers."
    ),
    "linear": (
        "With no activation between them, these {count} layers collapse: together they can do no "
        "more than one. Put tanh or relu between them."
    ),
}


def say(finding: str, **fields: object) -> str:
    return SENTENCES[finding].format(**fields)


def as_json() -> dict[str, Any]:
    """Every constant of this file by its name: the `Rules` of `web/types.js`."""
    return {name: value for name, value in globals().items() if name.isupper()}
