"""Another engine's values, such as a reader's own: anything that has `data` and `grad`."""

from collections.abc import Callable, Sequence
from typing import Any

from engine.plumbing.coercion import to_float
from engine.plumbing.errors import blaming, restoring
from engine.plumbing.value_base import is_value


def is_foreign(x: object) -> bool:
    return not is_value(x) and hasattr(x, "data") and hasattr(x, "grad")


def refuse_to_show(x: object) -> None:
    """Each engine keeps its graph in its own way, so only ours can be drawn or explained."""
    if is_foreign(x):
        raise TypeError(
            f"this {type(x).__name__} is from another engine, whose graph gradwalk cannot read.\n"
            "Pass the function that computes it, and plain numbers for its leaves: draw(f, 3, 1).\n"
            "For explain, make a and b with engine.Value, and write explain(lambda: f(a, b), a)."
        )


def check_leaves(leaves: Sequence[Any]) -> None:
    for i, leaf in enumerate(leaves):
        if not is_foreign(leaf):
            raise TypeError(
                "to check another engine, every input must be one of its leaves, with data and "
                f"grad, but input {i} is {leaf!r:.60}"
            )
        x = blaming(f"the data of input {i}", to_float, leaf.data)
        if to_float(leaf.data + 0.1) != x + 0.1:
            raise TypeError(f"input {i} has too few digits to be nudged; give it a 64-bit float")


def their_gradients(f: Callable[..., Any], leaves: Sequence[Any]) -> list[float]:
    """What their backward pass gives each leaf, starting from 0. The leaves are then put back."""
    with restoring(leaves, graded=leaves):
        for leaf in leaves:
            if leaf.grad is not None:  # In some engines None stands for "no gradient yet".
                leaf.grad = leaf.data * 0.0  # a 0 of the same type as the data
        out = f(*leaves)
        if not hasattr(out, "data") or not callable(getattr(out, "backward", None)):
            raise TypeError(
                "f must give one result that has data and a method backward(), "
                f"but it gave the {type(out).__name__} {out!r:.60}"
            )
        out.backward()
        return [blaming(f"the grad of input {i}", gradient, leaf) for i, leaf in enumerate(leaves)]


def gradient(leaf: Any) -> float:
    if leaf.grad is None:
        return 0.0
    # An engine that can differentiate twice keeps its gradients as values too.
    return to_float(leaf.grad.data if is_foreign(leaf.grad) else leaf.grad)


def their_number(out: Any) -> float:
    if isinstance(out.data, complex):  # Python gives one for (-1) ** 0.5, where `math` raises.
        raise ValueError(f"f gave {out.data}, which is not a real number")
    return blaming("the data of f's result", to_float, out.data)


def reads(f: Callable[..., Any], leaves: Sequence[Any]) -> bool:
    """Whether f uses the leaves at all. If it can run while they hold no numbers, it does not."""
    with restoring(leaves):
        try:
            for leaf in leaves:
                leaf.data = None
            their_number(f(*leaves))
        except Exception:  # Their code may raise anything.
            return True
    return False
