"""All that the page must know of a graph, as JSON. `web/types.js` describes each field."""

import json
from collections import defaultdict
from collections.abc import Container, Sequence
from functools import partial
from typing import Any

from engine.operation import Op
from engine.ops import LARGEST, SOFTMAX_SUB
from engine.tape import Tape
from engine.value import Value
from engine.view.network import Cell, Column, stacked
from engine.view.pictures.boxes import top_of_graph
from engine.view.probabilities import is_cross_entropy, probabilities
from engine.view.scene import Detail, Scene
from engine.view.writing import DIGITS, formula, local_formulas

Json = dict[str, Any]
Nodes = Sequence[Value]
Places = dict[Value, list[int]]  # each node's term, its local derivatives' and any probabilities'
Rule = tuple[object, ...]  # a formula, the local derivatives' and a refusal; a leaf has none

LOOK: Json = {"direction": "LR", "digits": DIGITS}  # unless `walk` is told otherwise
MOST_BOXES = 250  # at a box a value
MOST_CELLS, MOST_LINES = 400, 3000  # in the picture of a network


def live_graph_json(
    scene: Scene, leaves: dict[Value, float], movable: Nodes, detail: Detail, outputs: Nodes = ()
) -> Json:
    """The graph, on a tape that starts with `leaves`. Any other leaf cannot be changed.

    An update moves the `movable` ones. `outputs` are a model's, for a playground to read.
    """
    tape = Tape(list(leaves), [])
    shifted = defaultdict(list)  # each softmax's scores, by the largest, which must follow them
    for node in scene.nodes:
        if node.op is SOFTMAX_SUB and node.inputs[1].kind == "constant":
            score, shift = node.inputs
            shifted[shift].append(score)
    for shift, scores in sorted(shifted.items(), key=lambda pair: pair[0].born):
        tape.term_of[shift.born] = tape.operation(LARGEST, tuple(tape.add_all(scores)))
    # Values before derivatives: a refused term then tells whose it is, and a forward pass is short.
    places = {node: [tape.add(node)] for node in scene.nodes}
    output_terms = tape.add_all(outputs)
    for node in scene.nodes:
        if node.op:
            places[node] += tape.local_grads(node)
        if is_cross_entropy(op := node.op):
            places[node] += tape.spell(op, partial(probabilities, op), *tape.terms_of(node.inputs))

    live = {"moved": tape.terms_of(movable), "outputs": output_terms, "frozen": ""}
    return program(tape, list(leaves.values())) | live | outline(scene, places, leaves, detail)


def program(tape: Tape, leaves: Sequence[float]) -> Json:
    """A tape whose first terms hold these numbers."""
    terms: list[object] = list(map(json.dumps, leaves))
    refusals = {}
    for op, operands, constant in tape.terms[len(leaves) :]:
        if isinstance(op, str):
            terms.append(json.dumps(constant))
        else:
            terms.append([op.name, *operands])
            refusals[op.name] = refusal(op, len(operands))
    return {"terms": terms, "leaves": len(leaves), "refusals": refusals}


def frozen_graph_json(scene: Scene, movable: Nodes, detail: Detail, reason: str) -> Json:
    """The same for a graph that cannot go on a tape: every term is a number from Python."""
    terms: list[str] = []
    places: Places = {}
    for node, now in scene.now.items():
        start = len(terms)
        chances = probabilities(now.op, *[input.data for input in now.inputs])
        terms += map(json.dumps, (now.data, *now.local_grads, *chances))
        places[node] = list(range(start, len(terms)))
    moved = [places[leaf][0] for leaf in movable]
    fixed = {"terms": terms, "refusals": {}, "moved": moved, "outputs": [], "frozen": reason}
    return fixed | outline(scene, places, scene.now, detail)


def outline(scene: Scene, places: Places, leaves: Container[Value], detail: Detail) -> Json:
    """The nodes, their formulas, and the picture's columns."""
    number = {node: i for i, node in enumerate(scene.nodes)}
    rules: dict[Rule, int] = {}  # most nodes share theirs with many others

    def node_as_json(node: Value) -> Json:
        term, *others = places[node]
        local_grads, chances = others[: len(node.inputs)], others[len(node.inputs) :]
        return {
            "name": scene.names.get(node, ""),
            "kind": node.kind if node.op or node in leaves else "constant",
            "term": term,
            "locals": local_grads,
            "inputs": [number[input] for input in node.inputs],
            "rule": rules.setdefault(rule_of(node, scene), len(rules)),
        } | ({"chances": chances} if chances else {})

    def cell_as_json(cell: Cell) -> Json:
        parts = vars(cell)
        lone = {key: number.get(parts[key]) for key in ("value", "z", "bias")}
        lists = {key: [number[v] for v in parts[key]] for key in ("sources", "weights", "inside")}
        return lone | lists | {"activation": cell.activation}

    def column_as_json(column: Column) -> Json:
        return {"heading": column.heading, "cells": list(map(cell_as_json, column.cells))}

    examples, network, notes = picture(scene, detail)
    return LOOK | {
        "nodes": list(map(node_as_json, scene.nodes)),
        "rules": [dict(zip(("formula", "locals", "refusal"), r, strict=False)) for r in rules],
        "examples": [list(map(column_as_json, columns)) for columns in examples],
        "network": network,
        "notes": notes,
    }


def rule_of(node: Value, scene: Scene) -> Rule:
    """An operation's own formulas, with {0}, {1}, ... left in for the page to fill."""
    if (op := node.op) is None:
        return ()
    fields = [
        f"{input.data:.0f}"  # a formula may simplify itself, given a class number
        if input not in scene.names and op is not SOFTMAX_SUB and input.data in range(1000)
        else f"{{{i}}}"
        for i, input in enumerate(node.inputs)
    ]
    return formula(op, fields), tuple(local_formulas(op, fields, "{out}")), refusal(op, len(fields))


def refusal(op: Op, count: int) -> str:
    """What Python says to a number outside the domain. {out} stands for the inner cause."""
    fields: list[Any] = [f"{{{i}}}" for i in range(count)]
    return str(op.refusal(ValueError("{out}"), *fields))


def picture(scene: Scene, detail: Detail) -> tuple[list[list[Column]], bool, list[str]]:
    """Each example's columns, whether they are a network's, and a note on what is left out."""
    shown = [node for node in scene.nodes if node.kind != "constant" or node is scene.nodes[-1]]
    roomy = len(shown) <= MOST_BOXES
    if scene.network and detail != "top" and (scene.shows_network(detail) or not roomy):
        examples = [scene.network.columns(use) for use in range(scene.network.uses)]
        every = ([cell for column in columns for cell in column.cells] for columns in examples)
        cells = max(every, key=len)
        if len(cells) <= MOST_CELLS and sum(len(cell.sources) for cell in cells) <= MOST_LINES:
            return examples, True, []
    if roomy and detail != "top":
        return [box_columns(shown)], False, []
    near = top_of_graph(scene)
    kept = [node for node in shown if node in near]
    note = f"Only the {len(kept)} values nearest the result are shown, of {len(shown):,}."
    return [box_columns(kept)], False, [note] * (len(kept) < len(shown))


def box_columns(shown: list[Value]) -> list[Column]:
    kept = set(shown)
    cells = [Cell(node, [input for input in node.inputs if input in kept]) for node in shown]
    return [Column("", stack) for stack in stacked(cells)]
