"""All that the page must know of a graph, as JSON. `web/types.js` describes each field."""

import json
from collections import defaultdict
from collections.abc import Container, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any, NamedTuple

from engine.operation import Op
from engine.ops import LARGEST, SOFTMAX_SUB
from engine.order import birth, results_in_order
from engine.tape import Tape
from engine.tape.terms import is_primitive
from engine.value import Value
from engine.view.page.cells_json import Json, column_json
from engine.view.page.code_json import CodeJson
from engine.view.page.layout import choose_layout
from engine.view.probabilities import is_cross_entropy, probabilities
from engine.view.scene import Detail, Scene
from engine.view.writing import DIGITS, formula, local_formulas

Nodes = Sequence[Value]

DEFAULT_LOOK: Json = {"direction": "LR", "digits": DIGITS}
CLASS_NUMBERS = range(1000)  # A constant in this range is written into its formula.


@dataclass(slots=True)
class NodeTerms:
    """Where on the tape the page finds one node's numbers."""

    data: int
    local_grads: Sequence[int] = ()
    chances: Sequence[int] = ()  # the probabilities, if it is a cross-entropy


class Rule(NamedTuple):
    """How an operation reads, with {0}, {1}, ... left in for the page to fill."""

    formula: str
    local_formulas: tuple[str, ...]
    refusal: str


def live_graph_json(
    scene: Scene,
    leaves: dict[Value, float],
    movable: Nodes,
    detail: Detail,
    outputs: Nodes = (),
    *,
    with_code: bool = True,
) -> Json:
    """The graph, on a tape that starts with `leaves`. Any other leaf cannot be changed.

    An update moves the `movable` ones. `outputs` are a model's, for a playground to read.
    `with_code` says whether the source of a watched function may go in the page.
    """
    tape = Tape(list(leaves), [])
    code = CodeJson(scene, detail, with_code)
    add_softmax_shifts(tape, [*scene.nodes, *results_in_order(code.extras)])
    # All values go on the tape before any derivative. A forward pass can then stop early, and
    # when a term is refused the page can tell which node it belongs to.
    terms_of = dict(zip(scene.nodes, map(NodeTerms, tape.add_all(scene.nodes)), strict=True))
    output_terms = tape.add_all(outputs)
    extra_terms = tape.add_all(code.extras)
    derivatives = Derivatives(tape)
    for node in scene.nodes:
        if node.op is not None:
            terms_of[node].local_grads = derivatives.add(node, node.op)
        if is_cross_entropy(node.op):
            rule = partial(probabilities, node.op)
            terms_of[node].chances = tape.spell(node.op, rule, *tape.terms_of(node.inputs))
    moved = tape.terms_of(movable)

    page = tape_json(tape, list(leaves.values()))
    page |= {"moved": moved, "outputs": output_terms, "frozen": ""}
    return page | code.fields(extra_terms) | scene_json(scene, terms_of, leaves, detail)


def frozen_graph_json(scene: Scene, movable: Nodes, detail: Detail, reason: str) -> Json:
    """The same for a graph that cannot go on a tape: every term is a number from Python."""
    terms: list[str] = []

    def add_term(number: float) -> int:
        terms.append(json.dumps(number))
        return len(terms) - 1

    terms_of = {}
    for node, copy in scene.now.items():
        chances = probabilities(copy.op, *[input.data for input in copy.inputs])
        terms_of[node] = NodeTerms(
            data=add_term(copy.data),
            local_grads=[add_term(local) for local in copy.local_grads],
            chances=[add_term(chance) for chance in chances],
        )
    moved = [terms_of[leaf].data for leaf in movable]
    code = CodeJson(scene, detail, with_code=True)
    extra_terms = [add_term(node.data) for node in code.extras]
    page = {"terms": terms, "refusals": {}, "moved": moved, "outputs": [], "frozen": reason}
    return page | code.fields(extra_terms) | scene_json(scene, terms_of, scene.now, detail)


class Derivatives:
    """Puts local derivatives on a tape. Spelling a rule out is slow, so ours are spelled once."""

    def __init__(self, tape: Tape) -> None:
        self.tape = tape
        self.recipes: dict[object, tuple[Tape, list[int]]] = {}

    def add(self, node: Value, op: Op) -> Sequence[int]:
        """A term for each of a result's local derivatives."""
        tape = self.tape
        if not is_primitive(op):  # A user's rule may read Values other than its inputs.
            return tape.local_grads(node)
        terms = tape.terms_of((*node.inputs, node))
        # A rule may simplify itself for a constant, as that of x ** 2 does.
        constants = tuple([t if tape.is_constant(t) else None for t in terms])
        if (op, constants) not in self.recipes:
            self.recipes[op, constants] = self.recipe(op, constants)
        recipe, slopes = self.recipes[op, constants]
        added = recipe.run(terms, apply=tape.operation, constant=tape.constant)
        return tuple([added[slope] for slope in slopes])

    def recipe(self, op: Op, constants: tuple[int | None, ...]) -> tuple[Tape, list[int]]:
        """A tape from an operation's inputs and output to its slopes, and the terms of those."""
        recipe = Tape([Value(0) for _ in constants], [])
        terms = []
        for place, t in enumerate(constants):
            terms.append(place if t is None else recipe.constant(self.tape.terms[t].constant))
        return recipe, recipe.slopes(op, terms)


def add_softmax_shifts(tape: Tape, nodes: Nodes) -> None:
    """Make each softmax's shift follow its scores.

    A softmax subtracts its largest score from them all, so that exp cannot overflow. In the graph
    that shift is a constant, but on the page the scores change, so there it has to be computed.
    """
    scores_of: dict[Value, dict[Value, None]] = defaultdict(dict)
    for node in nodes:
        if node.op is SOFTMAX_SUB:
            score, shift = node.inputs
            if shift.kind == "constant":
                scores_of[shift][score] = None
    for shift in sorted(scores_of, key=birth):
        score_terms = tuple(tape.add_all(list(scores_of[shift])))
        tape.term_of[shift.born] = tape.operation(LARGEST, score_terms)


def tape_json(tape: Tape, leaves: Sequence[float]) -> Json:
    """A tape whose first terms hold these numbers."""
    # Each number goes as a string, because JSON itself has no inf or nan.
    terms: list[object] = [json.dumps(number) for number in leaves]
    refusals = {}
    for op, operands, constant in tape.terms[len(leaves) :]:
        if isinstance(op, str):  # After the leaves, only a constant has no operation.
            terms.append(json.dumps(constant))
        else:
            terms.append((op.name, *operands))
            if op.name not in refusals:
                refusals[op.name] = refusal(op, len(operands))
    return {"terms": terms, "leaves": len(leaves), "refusals": refusals}


def scene_json(
    scene: Scene, terms_of: dict[Value, NodeTerms], leaves: Container[Value], detail: Detail
) -> Json:
    """The nodes, their formulas, and the picture's columns."""
    index_of = {node: i for i, node in enumerate(scene.nodes)}
    rules: dict[Rule | None, int] = {}  # Many nodes share a rule, so each is sent only once.
    nodes = []
    for node in scene.nodes:
        terms = terms_of[node]
        is_fixed_leaf = node.op is None and node not in leaves
        node_json = {
            "name": scene.names.get(node, ""),
            "kind": "constant" if is_fixed_leaf else node.kind,
            "term": terms.data,
            "locals": terms.local_grads,
            "inputs": tuple([index_of[input] for input in node.inputs]),
            "rule": rules.setdefault(rule_of(node, scene), len(rules)),
        }
        if terms.chances:
            node_json["chances"] = terms.chances
        nodes.append(node_json)

    layout = choose_layout(scene, detail)
    examples = []
    for columns in layout.examples:
        examples.append([column_json(column, index_of) for column in columns])
    return DEFAULT_LOOK | {
        "nodes": nodes,
        "rules": [rule_json(rule) for rule in rules],
        "examples": examples,
        "network": layout.is_network,
        "notes": layout.notes,
    }


def rule_json(rule: Rule | None) -> Json:
    if rule is None:
        return {}
    return {"formula": rule.formula, "locals": rule.local_formulas, "refusal": rule.refusal}


def rule_of(node: Value, scene: Scene) -> Rule | None:
    """The rule of a result's operation. A leaf has none."""
    op = node.op
    if op is None:
        return None
    fields = []
    for i, input in enumerate(node.inputs):
        # A softmax's shift has no name either, but on the page it changes.
        is_fixed = input not in scene.names and op is not SOFTMAX_SUB
        if is_fixed and input.data in CLASS_NUMBERS:
            fields.append(f"{input.data:.0f}")  # A formula may simplify itself, given the class.
        else:
            fields.append(placeholder(i))
    return written_rule(op, tuple(fields))


@lru_cache(maxsize=1024)
def written_rule(op: Op, fields: tuple[str, ...]) -> Rule:
    derivatives = tuple(local_formulas(op, fields, "{out}"))
    return Rule(formula(op, fields), derivatives, refusal(op, len(fields)))


def refusal(op: Op, count: int) -> str:
    """What Python says to a number outside the domain. {out} stands for the inner cause."""
    fields: list[Any] = [placeholder(i) for i in range(count)]
    return str(op.refusal(ValueError("{out}"), *fields))


def placeholder(i: int) -> str:
    """The text {0}, {1}, ..., in whose place the page puts a name or a number."""
    return f"{{{i}}}"
