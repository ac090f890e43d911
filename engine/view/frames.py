"""What the stepper says and shows at each step. The browser only plays these back."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

from engine.value import Value
from engine.view.drawing import Artist
from engine.view.formulas import formula, local_formulas, number, operand, symbols
from engine.view.outline import Outline
from engine.view.steps import Step

LONGEST = 160  # characters of a formula


@dataclass
class Frame:
    """One step. Boxes are given by their numbers in the picture."""

    title: str
    lines: list[tuple[str, str]]  # each is a question, and the answer that predict mode hides
    box: int  # the box that this step fills in
    others: list[int] = field(default_factory=list)  # the boxes that it reads
    edges: list[str] = field(default_factory=list)
    grad: tuple[str, str] | None = None  # the box's new gradient: text and background


def forward_frames(shown: Outline, artist: Artist) -> Iterator[Frame]:
    ids = shown.numbers()
    for i, box in enumerate(shown.boxes):
        if op := box.node.op:
            name = artist.names[box.node]
            in_numbers = formula(op, symbols(box.node, {}, artist.digits))
            lines = [
                (definition(box.node, artist), ""),
                (f"{name} = {shortened(in_numbers)} = ", number(box.node.data, artist.digits)),
            ]
            edges = [f"e{i}-{link.place}" for link in box.links]
            sources = [ids[link.source] for link in box.links]
            yield Frame(f"Forward: compute {name}", lines, i, sources, edges)


def backward_frames(shown: Outline, artist: Artist, steps: list[Step]) -> Iterator[Frame]:
    ids = shown.numbers()
    names, digits, root = artist.names, artist.digits, shown.boxes[-1].node
    if root.kind == "constant":
        return
    top = names[root]
    lines = [(f"∂{top}/∂{top} = ", "1"), (f"A nudge to {top} moves {top} by just as much.", "")]
    yield Frame(f"Backward: start at {top}", lines, ids[root], grad=artist.grad(1.0))

    shares, received = Counter(step.input for step in steps), Counter[Value]()
    places, grads = Counter[Value](), dict.fromkeys(ids, 0.0)
    for step in steps:
        node, input, place = step.node, step.input, places[step.node]
        places[node] += 1
        if input.kind == "constant":
            continue  # nobody needs the gradient of the 2 in 2 * b
        received[input] += 1
        in_symbols, in_numbers = step.rule(digits)
        gradient, after = f"∂{top}/∂{names[input]}", number(step.grad_after, digits)
        lines = [
            (f"{in_symbols} = ", f"{in_numbers} = {number(step.contribution, digits)}"),
            local_line(node, place, artist),
        ]
        if shares[input] > 1:
            addition = f"{number(grads[input], digits)} + {operand(step.contribution, digits)}"
            uses = f"use {received[input]} of {shares[input]}"
            lines.append((f"Gradients add up ({uses}): {gradient} = ", f"{addition} = {after}"))
        grads[input] = step.grad_after
        title = f"Backward: from {names[node]} to {names[input]}"
        edge = f"e{ids[node]}-{place}"
        yield Frame(title, lines, ids[input], [ids[node]], [edge], artist.grad(step.grad_after))


def local_line(node: Value, place: int, artist: Artist) -> tuple[str, str]:
    assert node.op is not None
    name, inputs = artist.names[node], symbols(node, artist.names, artist.digits)
    written = local_formulas(node.op, inputs, name)[place]
    local = number(node.local_grads[place], artist.digits)
    answer = local if written.replace("−", "-") in ("", local) else f"{written} = {local}"
    along = "along this edge " * (inputs.count(inputs[place]) > 1)
    return f"{definition(node, artist)}, so {along}∂{name}/∂{inputs[place]} = ", answer


def definition(node: Value, artist: Artist) -> str:
    assert node.op is not None
    written = formula(node.op, symbols(node, artist.names, artist.digits))
    return f"{artist.names[node]} = {shortened(written)}"


def shortened(text: str) -> str:
    return text if len(text) <= LONGEST else f"{text[: LONGEST - 40]} … {text[-36:]}"
