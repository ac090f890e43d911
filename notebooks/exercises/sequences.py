"""The markers for notebook 8."""

import math
from collections.abc import Callable
from typing import Any

import nn
from engine import Value, gradients
from exercises.marking import agree, compare, items, kind, number, require
from exercises.questions import quantity

CUT = "The numbers are right, but no gradient reaches {}. Taking `.data` cuts the graph."


def run(f: Any, *rows: list[float]) -> tuple[Any, list[Value]]:
    """What a student's function gives for these rows as Values, and all of those Values."""
    is_function = callable(f) and not isinstance(f, type)
    require(is_function, f"Hand in the function itself, without calling it. This is {kind(f)}.")
    arguments = [[Value(x) for x in row] for row in rows]
    leaves = [leaf for row in arguments for leaf in row]
    result = f(*arguments)
    require(result is not None, "Your function gives None. Does it end with `return`?")
    return result, leaves


def reaches_all(outputs: list[Any], leaves: list[Value]) -> bool:
    """Whether every leaf has a gradient from one output or another."""
    slopes = [gradients(y, leaves) for y in outputs if isinstance(y, Value)]
    return all(any(row[i].data != 0 for row in slopes) for i in range(len(leaves)))


def last_h(step: Callable[[float, float, float], float], xs: list[float], gs: list[float]) -> float:
    h = 0.0
    for x, g in zip(xs, gs, strict=True):
        h = step(h, x, g)
    return h


def gated(h: float, x: float, g: float) -> float:
    return (1 - g) * h + g * x


GATE_SLIPS: dict[str, Callable[[float, float, float], float]] = {
    "Your gate works the other way round. At g = 1 the input replaces the memory.": (
        lambda h, x, g: gated(h, x, 1 - g)
    ),
    "The old memory is never forgotten. Multiply it by 1 - g.": lambda h, x, g: h + g * x,
    "Only the last input counts. Set h to 0 once, before the loop, and carry it along.": (
        lambda h, x, g: g * x
    ),
}


def remember(f: Any) -> None:
    xs, gates = [5.0, 7.0, 9.0], [0.8, 0.25, 0.4]
    result, leaves = run(f, xs, gates)
    require(len(items(result)) == 1, "Return only the last h, which is one number.")
    h = number(result)
    for hint, step in GATE_SLIPS.items():
        require(not agree([h], [last_h(step, xs, gates)]), hint)
    require(
        not agree([h], [gates[0] * xs[0]]), "Only the first input counts. Is `return` in the loop?"
    )

    cases = [([5.0], [0.5]), ([5.0, 7.0], [1.0, 0.0]), (xs, gates), ([1.0] * 5, [0.5] * 5)]
    rows = [", ".join(map(short, case)) for case in cases]
    yours = [number(run(f, *case)[0]) for case in cases]
    wanted = [last_h(gated, *case) for case in cases]
    hint = "Start from h = 0, and take one step for each input, from first to last."
    compare(rows, yours, wanted, hint, ("xs, gates", "yours", "wanted"))
    require(reaches_all(items(result), leaves), CUT.format("some of the inputs or gates"))


def short(numbers: list[float]) -> str:
    return "[" + ", ".join(f"{x:g}" for x in numbers) + "]"


def slid(kernel: list[float], xs: list[float]) -> list[float]:
    places = range(len(xs) - len(kernel) + 1)
    return [sum(w * xs[i + j] for j, w in enumerate(kernel)) for i in places]


def slide(f: Any) -> None:
    xs = [3.0, 1.0, 4.0, 1.0, 5.0, 9.0]
    for kernel in ([1.0, 10.0], [2.0, -1.0, 3.0], [2.0]):
        result, leaves = run(f, kernel, xs)
        found, wanted = items(result), slid(kernel, xs)
        require(
            len(found) == len(wanted),
            f"A kernel of width {len(kernel)} fits in {len(wanted)} places along {len(xs)} "
            f"numbers, moving one step at a time. Your function gives {len(found)}.",
        )
        yours = [number(y) for y in found]
        is_flipped = len(kernel) > 1 and agree(yours, slid(kernel[::-1], xs))
        require(not is_flipped, "Your kernel is back to front. Its first weight goes on the left.")
        hint = f"With the kernel {short(kernel)}, each result is its dot product with a stretch."
        stretches = [short(xs[i : i + len(kernel)]) for i in range(len(wanted))]
        compare(stretches, yours, wanted, hint, ("stretch", "yours", "wanted"))
        require(reaches_all(found, leaves), CUT.format("some of the weights or inputs"))


def mixed(score: float) -> float:
    """The mixture of 10 and 20, if the 10 has this score and the 20 has a score of 0."""
    return (10 * math.exp(score) + 20) / (math.exp(score) + 1)


def placed(answer: Any) -> None:
    is_pair = isinstance(answer, tuple) and len(answer) == 2
    require(is_pair, "Hand in the trained model, and after it examples(rivals).")
    model, (X, y) = answer
    require(not isinstance(model, nn.History), "Hand in the model, not the history from `fit`.")
    require(isinstance(model, nn.Module), f"A trained model is wanted, and this is {kind(model)}.")
    require(hasattr(model, "attend"), "That is another kind of model. Build on Attention.")

    *start, question = X[0]
    forwards = [z.data for z in model([*start, question])]
    backwards = [z.data for z in model([*reversed(start), question])]
    require(
        not agree(forwards, backwards, 1e-9),
        "This model still gives the same logits when the words change places. Look up a place's "
        "vector by where the word stands, as `enumerate` counts it, and add it into `xs`.",
    )

    ps = [nn.softmax(model(row))[target].data for row, target in zip(X, y, strict=True)]
    shown = ", ".join(f"{p:.2f}" for p in ps)
    require(
        sum(p > 0.6 for p in ps) > len(ps) / 2,  # which no model that is blind to order can do
        f"It can see the order now, but the right endings have the probabilities {shown}. "
        "Train it on `rivals` for 100 epochs. If you have, give `place` another seed.",
    )


MARKERS: dict[str, Callable[[Any], None]] = {
    "8.1": remember,
    "8.2": slide,
    "8.3": quantity(
        mixed(1),
        "Find the two scores, turn them into shares with a softmax, and mix the values.",
        {
            mixed(2): "Divide each score by √d before the softmax.",
            mixed(0.5): "Divide each score by the square root of d, and not by d itself.",
            mixed(2 / math.sqrt(2)): "d counts a key's numbers, and these keys have four numbers.",
            mixed(2 / math.sqrt(5)): "d counts a key's numbers, and these keys have four numbers.",
            mixed(-1): "The word whose key matches the query gets the larger share.",
            10: "A score of 0 still gets a share, because the softmax takes e to that power.",
            15: "The shares are not equal: one key matches the query better.",
            (20 - mixed(1)) / 10: "That is the first word's share. Now mix the values.",
        },
    ),
    "8.4": placed,
}
