"""What to call each node: its label, or the caller's variable for it, or a made-up name."""

import inspect
import itertools
import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from engine.ops import DOT
from engine.value import Value

Names = dict[Value, str]

LONGEST = 200  # characters of a name
SEARCHED = 1000  # items of a list that are looked through for Values
SUPERSCRIPTS = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")


def name_nodes(nodes: Sequence[Value]) -> Names:
    """Tell `nodes` apart, given in topological order. An unnamed constant gets no entry."""
    unlabelled = {node for node in nodes if node.label == ""}
    variables: Names = {}
    for name, value in callers_values() if unlabelled else ():
        if value in unlabelled:
            variables.setdefault(value, name)
    names = {n: printable(variables[n] if n in variables else str(n.label)) for n in nodes}

    taken = set(names.values())
    spare = (name for i in itertools.count(1) if (name := f"v{i}") not in taken)
    for node in nodes:
        if not names[node] and node.kind != "constant":
            last = node is nodes[-1] and "out" not in taken
            names[node] = "out" if last else name_in_network(node) or next(spare)

    # Each example of a batch has its own x[0], so number them: x[0]⁽¹⁾, x[0]⁽²⁾, ...
    counts, so_far = Counter(names.values()), Counter[str]()
    for node, name in names.items():
        if name and counts[name] > 1:
            so_far[name] += 1
            names[node] += f"⁽{str(so_far[name]).translate(SUPERSCRIPTS)}⁾"
    return {node: name for node, name in names.items() if name}


def name_in_network(node: Value) -> str:
    """z1[0] for the weighted sum that uses W1[0][...], and h1[0] for its activation."""
    z = node.inputs[0] if len(node.inputs) == 1 else node
    place = z.op is DOT and re.fullmatch(r"W(\d*\[\d+\])\[0\]", str(z.inputs[0].label))
    return f"{'z' if z is node else 'h'}{place[1]}" if place else ""


def callers_values() -> Iterator[tuple[str, Value]]:
    """The Values that the calling code has in reach, best name first."""
    frame = inspect.currentframe()
    while frame and os.path.dirname(frame.f_code.co_filename) == os.path.dirname(__file__):
        frame = frame.f_back
    scopes = (frame.f_locals, frame.f_globals) if frame else ()
    # Jupyter keeps old results under names that start with an underscore, and in Out.
    variables = [
        (name, held)
        for scope in scopes
        for name, held in list(scope.items())
        if name.isidentifier() and not name.startswith("_") and name != "Out"
    ]
    yield from ((name, held) for name, held in variables if isinstance(held, Value))
    for name, held in variables:
        if hasattr(type(held), "named_parameters"):
            yield from ((path, p) for path, p in held.named_parameters() if isinstance(p, Value))
        else:
            yield from items_of(name, held, depth=2)


def items_of(name: str, held: Any, depth: int) -> Iterator[tuple[str, Value]]:
    if isinstance(held, Value):
        yield name, held
    elif depth and isinstance(held, (list, tuple, dict)):
        items = held.items() if isinstance(held, dict) else enumerate(held)
        for key, item in itertools.islice(items, SEARCHED):
            if isinstance(item, (Value, list, tuple)):
                yield from items_of(f"{name}[{key!r}]", item, depth - 1)
            elif not isinstance(held, dict):
                break  # a list of data, which may be long


def printable(text: str) -> str:
    """The text as typed, but with characters that XML forbids or nobody can see spelled out."""
    shown = "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text[:LONGEST])
    return (shown + "…" * (len(text) > LONGEST)) if shown.strip() else ""
