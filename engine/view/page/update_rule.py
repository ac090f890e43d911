"""An update rule for the page: a tape to run, and its lines in writing, from the one function."""

from collections.abc import Callable, Sequence
from typing import Any

from engine import ops
from engine.tape import Tape, record
from engine.view.page.graph_json import Json, program
from engine.view.writing import formula, number

BINDING = {ops.ADD: 1, ops.SUB: 1, ops.MUL: 2, ops.DIV: 2, ops.NEG: 2, ops.POW: 3}
WHOLE = 4  # a name, a number or a call, which never needs brackets


def update_rule_json(rule: Callable[..., Any], rate: float, memories: Sequence[str] = ()) -> Json:
    """`rule(weight, grad, *memories, step, lr, weight_decay)` gives the new weight and memories.

    >>> rule = lambda w, grad, t, lr, decay: [w - lr * (grad + decay * w)]
    >>> update_rule_json(rule, rate=1)["lines"]
    [[(0, '{0} − {3} · {1}')], [(0, '{0} − {3} · ({1} + {4} · {0})')]]
    """
    count = len(memories) + 5
    recording = record(rule, [[0.5] * count])
    tape = Tape(recording.inputs, [])
    results = tape.add_all(recording.outputs)

    def lines(decay: str) -> list[tuple[int, str]]:
        known = {t: f"{{{t}}}" for t in range(count)} | {count - 1: decay}
        found = []
        for k in (*range(1, len(results)), 0):  # the weight comes last, and uses the new memories
            if results[k] != k + 1:  # or else this memory is left alone
                found.append((k, spelled(tape, results[k], known)[0]))
                known[results[k]] = f"{{{count + k}}}"
        return found

    return {
        "program": program(tape, [0.0] * count),
        "results": results,
        "memories": memories,
        "lines": [lines("0"), lines(f"{{{count - 1}}}")],
        "rate": rate,
    }


def spelled(tape: Tape, t: int, known: dict[int, str]) -> tuple[str, int]:
    """A term as a formula, without what a 0 cancels, and how tightly it binds."""
    op, operands, constant = tape.terms[t]
    if t in known or isinstance(op, str):
        return known.get(t) or number(constant, 6).replace("e-0", "e-").replace("-", "−"), WHOLE
    parts = [spelled(tape, operand, known) for operand in operands]
    texts = [text for text, _ in parts]
    if op is ops.MUL and "0" in texts:
        return "0", WHOLE
    if (op, texts[-1]) in ((ops.ADD, "0"), (ops.SUB, "0"), (ops.MUL, "1")):
        return parts[0]
    if op in BINDING:
        least = BINDING[op] + (op is ops.POW), BINDING[op] + 1  # on the left, and on the right
        texts = [f"({text})" if tight < least[i] else text for i, (text, tight) in enumerate(parts)]
    return formula(op, texts), BINDING.get(op, WHOLE)
