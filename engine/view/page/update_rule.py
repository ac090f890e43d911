"""An update rule for the page: a tape to run, and its lines in writing, from the one function."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from engine import ops
from engine.tape import Tape, record
from engine.view.page.cells_json import Json
from engine.view.page.graph_json import placeholder, tape_json
from engine.view.writing import formula, number

# How tightly each operator binds decides where a formula needs brackets.
BINDING = {ops.ADD: 1, ops.SUB: 1, ops.MUL: 2, ops.DIV: 2, ops.NEG: 2, ops.POW: 3}
TIGHTEST = 4  # A name, a number or a call never needs brackets.
CONSTANT_DIGITS = 6


class Expression(NamedTuple):
    text: str
    binding: int = TIGHTEST


def update_rule_json(rule: Callable[..., Any], rate: float, memories: Sequence[str] = ()) -> Json:
    """`rule(weight, grad, *memories, step, lr, weight_decay)` gives the new weight and memories.

    >>> rule = lambda w, grad, t, lr, decay: [w - lr * (grad + decay * w)]
    >>> update_rule_json(rule, rate=1)["lines"]
    [[(0, '{0} − {3} · {1}')], [(0, '{0} − {3} · ({1} + {4} · {0})')]]
    """
    count = len(["weight", "grad", *memories, "step", "lr", "weight_decay"])
    recording = record(rule, [[0.5] * count])  # The rule cannot see these numbers, so any will do.
    tape = Tape(recording.inputs, [])
    results = tape.add_all(recording.outputs)
    without_decay = written_lines(tape, results, decay="0")
    with_decay = written_lines(tape, results, decay=placeholder(count - 1))
    return {
        "program": tape_json(tape, [0.0] * count),
        "results": results,
        "memories": memories,
        "lines": [without_decay, with_decay],
        "rate": rate,
    }


def written_lines(tape: Tape, results: list[int], decay: str) -> list[tuple[int, str]]:
    """Each line of the rule as the page wants it: which result it gives, and its formula.

    Result 0 is the new weight, and the others are the new memories. In a formula, the
    placeholders count through the rule's arguments and then through its results.
    """
    names = {term: placeholder(term) for term in tape.inputs}
    names[tape.inputs[-1]] = decay
    lines = []
    for k in range(1, len(results)):
        old_memory = tape.inputs[k + 1]  # Among the arguments, grad comes before the memories.
        if results[k] != old_memory:  # A memory that is left alone needs no line.
            lines.append((k, expression(tape, results[k], names).text))
            names[results[k]] = placeholder(len(tape.inputs) + k)
    # The weight comes last, because it uses the new memories.
    lines.append((0, expression(tape, results[0], names).text))
    return lines


def expression(tape: Tape, term: int, names: dict[int, str]) -> Expression:
    """A term as a formula, less anything that a 0 or a 1 makes needless."""
    if term in names:
        return Expression(names[term])
    op, operands, constant = tape.terms[term]
    if isinstance(op, str):  # Every input has a name, so this leaf is a constant.
        text = number(constant, CONSTANT_DIGITS)
        return Expression(text.replace("e-0", "e-").replace("-", "−"))

    parts = [expression(tape, operand, names) for operand in operands]
    texts = [part.text for part in parts]
    if op is ops.MUL and "0" in texts:
        return Expression("0")
    adds_zero = op in (ops.ADD, ops.SUB) and texts[-1] == "0"
    multiplies_by_one = op is ops.MUL and texts[-1] == "1"
    if adds_zero or multiplies_by_one:
        return parts[0]
    if op not in BINDING:
        return Expression(formula(op, texts))

    # An operand that binds just as tightly needs brackets on the right, as in a − (b − c).
    # On the left it needs them only in a power, as in (a^b)^c.
    binding = BINDING[op]
    needed_on_left = binding + 1 if op is ops.POW else binding
    texts = [bracketed(parts[0], needed_on_left)]
    texts += [bracketed(part, binding + 1) for part in parts[1:]]
    return Expression(formula(op, texts), binding)


def bracketed(part: Expression, needed: int) -> str:
    """The text, in brackets if it binds less tightly than is `needed`."""
    return f"({part.text})" if part.binding < needed else part.text
