"""The markers for notebook 6. Each runs the student's code and gradwalk on the same problem."""

import inspect
import random
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NoReturn

import nn
from engine import Value, topological_order
from exercises.marking import NotYet, agree, compare, items, kind, number, require
from nn.xor import X, Y

POINTS = [(3.0, -2.0), (0.5, 4.0), (0.0, 1.5)]
CUT = "Taking `.data` cuts the graph: do the arithmetic on the nodes themselves."


@dataclass(eq=False, repr=False)
class MyValue:
    """Stands in for the student's class, so that a step does not rest on how that was written."""

    data: float
    inputs: tuple["MyValue", ...] = ()
    local_grads: tuple[float, ...] = ()
    grad: float = 0.0

    def __add__(self, other: Any) -> NoReturn:
        raise NotYet("In this step, do arithmetic on a node's `data`, not on the node itself.")

    __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = __add__

    def backward(self) -> NoReturn:
        raise NotYet("MyValue has no method backward. Call your own function: backward(loss).")


def copied(root: Value, known: dict[Value, MyValue] | None = None) -> dict[Value, MyValue]:
    """A MyValue for each Value of a graph, oldest first. Those in `known` are used again."""
    nodes = dict(known or {})
    for v in topological_order(root):
        nodes.setdefault(
            v, MyValue(v.data, tuple(nodes[input] for input in v.inputs), v.local_grads)
        )
    return nodes


def functions(answer: Any, *names: str) -> list[Callable[..., Any]]:
    found = items(answer)
    are_functions = len(found) == len(names) and all(map(inspect.isroutine, found))
    require(are_functions, f"Hand in {' and '.join(names)}, with no brackets after the name.")
    return found


def beside_gradwalk(rows: list[Any], yours: list[float], wanted: list[float], hint: str) -> None:
    compare(rows, yours, wanted, hint, ("", "yours", "gradwalk"))


# Steps 1, 2 and 5: operations


def slopes(answer: Any) -> None:
    add_slopes, multiply_slopes = functions(answer, "add_slopes", "multiply_slopes")
    for a, b in POINTS:
        hint = "Nudge one input of a + b. How far does the sum move?"
        require_slopes(f"add_slopes({a}, {b})", add_slopes(a, b), Value(a) + Value(b), hint)
        hint = "Nudge a by h, and a·b becomes a·b + h·b."
        found, product = multiply_slopes(a, b), Value(a) * Value(b)
        require_slopes(f"multiply_slopes({a}, {b})", found, product, hint)


def require_slopes(call: str, found: Any, real: Value, hint: str) -> None:
    count = len(real.inputs)
    fits = isinstance(found, (tuple, list)) and len(found) == count
    shape = "a pair" if count == 2 else "a tuple of one, written (slope,)"
    require(fits, f"{call} must give a local derivative for each input: {shape}.")
    is_plain = not any(hasattr(slope, "local_grads") for slope in found)
    require(is_plain, f"{call} has a node for a slope. A slope is a plain number: use its `data`.")
    yours, wanted = [number(slope) for slope in found], list(real.local_grads)
    if agree(yours[::-1], wanted):
        hint = "They are swapped: the slope for one factor is the other factor."
    beside_gradwalk(["first input", "second input"][:count], yours, wanted, f"{call}: {hint}")


def require_node(
    operation: Callable[..., Any], inputs: list[MyValue], real: Value, hint: str
) -> None:
    assert real.op
    call = f"{real.op.name.replace('mul', 'multiply')}({', '.join(str(v.data) for v in inputs)})"
    node = operation(*inputs)
    is_node = all(hasattr(node, name) for name in ("data", "inputs", "local_grads"))
    require(is_node, f"{call} must return a MyValue, and gave {kind(node)}.")
    is_new = all(v is not node and not v.inputs for v in inputs)
    require(is_new, f"{call} must make a new node, and leave its inputs as they were.")
    beside_gradwalk(["data"], [number(node.data)], [real.data], f"{call} holds the wrong number.")
    hint_for_one = f"{call} needs a tuple of its inputs. A tuple of one has a comma: (x,), not (x)."
    require(node.inputs is not inputs[0], hint_for_one)
    kept = isinstance(node.inputs, (tuple, list)) and [*node.inputs] == inputs
    require(kept, f"{call} must keep a tuple of its inputs, in order: the nodes, not their data.")
    require_slopes(call, node.local_grads, real, hint)


def operations(answer: Any) -> None:
    add, multiply = functions(answer, "add", "multiply")
    hint = "The local derivatives should come from your rule for this operation."
    for a, b in POINTS:
        require_node(add, [MyValue(a), MyValue(b)], Value(a) + Value(b), hint)
        require_node(multiply, [MyValue(a), MyValue(b)], Value(a) * Value(b), hint)


def tanh(answer: Any) -> None:
    [function] = functions(answer, "tanh")
    hint = "The slope is 1 less the square of the output, not of the input."
    for x in (0.5, -2.0, 0.0):
        require_node(function, [MyValue(x)], Value(x).tanh(), hint)


# Steps 3 and 4: the backward pass


def chain() -> Value:
    """No value is used twice."""
    a, b, c = Value(3, "a"), Value(1, "b"), Value(-2, "c")
    return (c * (a + 2 * b)).named("L = c·(a + 2b)")


def shared_leaf() -> Value:
    a, b = Value(5, "a"), Value(-3, "b")
    return (a * b + a * a).named("L = a·b + a·a")


def shared_result() -> Value:
    """u is reached by short routes and by long ones, on either side."""
    a, b = Value(0.5, "a"), Value(3, "b")
    u = a * b
    return (u * (u * u + b) + u).named("L = u·(u·u + b) + u, where u = a·b")


GRAPHS = (chain, shared_leaf, shared_result)


def order(answer: Any) -> None:
    [function] = functions(answer, "order")
    for root in (graph() for graph in GRAPHS):
        nodes, where = copied(root), f"For {root.label},"
        found = function(nodes[root])
        require(found is not None, "order must return its list.")
        require(not isinstance(found, set), "A set has no order. Return a list.")
        found = items(found)
        require(all(isinstance(v, MyValue) for v in found), "Return a flat list of the nodes.")
        hint = "Your list has nodes from an earlier call. Start each call with an empty one."
        require(set(found) <= set(nodes.values()), hint)
        missing = [v for v in nodes if nodes[v] not in found]
        what = "every leaf" if all(v in missing for v in nodes if not v.inputs) else "some nodes"
        hint = (
            f"{where} you list {len(nodes) - len(missing)} of {len(nodes)} nodes, and lack {what}."
        )
        require(not missing, f"{hint} The root and leaves count.")
        hint = f"{where} a node is listed twice, so it would pass its gradient on twice."
        require(len(found) == len(nodes), hint)
        hint = f"{where} a node comes before one of its inputs: the wrong order."
        require(is_in_order(found), f"{hint} Add a node only after all of its inputs are in.")


def is_in_order(nodes: list[MyValue]) -> bool:
    return all(input in nodes[:i] for i, node in enumerate(nodes) for input in node.inputs)


MISTAKES = {
    "assigns": "You assign where you should add: a value that is used twice keeps only one share.",
    "forwards": "That is the wrong order: nodes pass their gradient on before they have it.",
    "no upstream": "Each local derivative must be multiplied by the gradient of its node.",
    "no local": "The node's gradient must be multiplied by the edge's local derivative.",
    "no share": "Only the root has a gradient. Each node must add a share to its inputs' `grad`.",
}


def mistaken_pass(root: Value, mistake: str) -> dict[Value, MyValue]:
    """The backward pass with one classic mistake in it, to recognise the student's by."""
    nodes = copied(root)
    nodes[root].grad = 1.0
    for node in nodes.values() if mistake == "forwards" else reversed(nodes.values()):
        upstream = {"no upstream": 1.0, "no share": 0.0}.get(mistake, node.grad)
        for input, local in zip(node.inputs, node.local_grads, strict=True):
            share = upstream * (1.0 if mistake == "no local" else local)
            input.grad = share if mistake == "assigns" else input.grad + share
    return nodes


def backward(answer: Any) -> None:
    [function] = functions(answer, "backward")
    for root in (graph() for graph in GRAPHS):
        nodes = copied(root)
        function(nodes[root])
        root.backward()
        hint = "The pass starts from ∂L/∂L: how fast does L grow with L itself?"
        leaves, found = (
            [v for v in nodes if v.kind == "input"],
            [number(v.grad) for v in nodes.values()],
        )
        require(agree(found[-1:], [1]), f"The root's gradient is {found[-1]:g}. {hint}")
        hint, yours = "These gradients differ.", [number(nodes[v].grad) for v in leaves]
        for mistake, remedy in MISTAKES.items():  # only one that explains every node's gradient
            if agree(found, [v.grad for v in mistaken_pass(root, mistake).values()]):
                hint = remedy
        rows = [f"∂L/∂{v.label}" for v in leaves]
        beside_gradwalk(rows, yours, [v.grad for v in leaves], f"{hint}\nFor {root.label}:")


# Steps 6 and 7: learning


def descend(answer: Any) -> None:
    [function] = functions(answer, "descend")
    a, b, lr = Value(3), Value(-2), 0.125
    weights = {w: MyValue(w.data) for w in (a, b)}
    for step in ("first", "second"):
        loss, before = a * a + a * b, [a.data, b.data]
        function(copied(loss, weights)[loss], list(weights.values()), lr)
        earlier = [a.grad, b.grad]
        a.grad = b.grad = 0.0
        loss.backward()
        nn.SGD([a, b], lr).step()

        yours = [number(w.data) for w in weights.values()]
        slopes = [(old - new) / lr for old, new in zip(before, yours, strict=True)]
        hint = f"After the {step} step: {misstep(slopes, [a.grad, b.grad], earlier, lr)}"
        beside_gradwalk(["weight 0", "weight 1"], yours, [a.data, b.data], hint)


def misstep(used: list[float], grads: list[float], earlier: list[float], lr: float) -> str:
    """Why a step that went down the slopes `used` is not the one that `grads` asks for."""
    if not any(used):
        return "nothing moved. Zero the gradients, then go backward, then change each `data`."
    if agree(used, [g + old for g, old in zip(grads, earlier, strict=True)]):
        return "you forgot to zero the gradients, so the first step's were still in them."
    if agree(used, [-g for g in grads]):
        return "that is uphill. Move against the gradient."
    if agree(used, [g / lr for g in grads]):
        return "the learning rate is missing."
    return "each weight should move by -lr times its gradient."


@dataclass
class FirstStep:
    """What the student's `descend` was first given, and where it left the weights."""

    loss: float
    lr: float
    unreached: list[int]  # the places of the weights that the loss was not computed from
    weights: list[float]


def xor(answer: Any) -> None:
    [function] = functions(answer, "learn_xor")
    rng = random.Random(0)
    start = [[rng.uniform(-1, 1) for _ in range(n)] for n in (3, 3, 3, 4)]
    model, _ = trained(start, steps=200)
    wanted = [model(x)[0].data for x in X]
    found, first = watched(function, [list(row) for row in start])
    if len(found) != len(X):
        raise NotYet("learn_xor must return the network's output for each of the four rows.")
    yours = [number(y) for y in found]
    if first and not agree(yours, wanted):
        require_first_step(first, start)
    beside_gradwalk(X, yours, wanted, "gradwalk ends elsewhere after 200 steps at a rate of 0.2.")


def watched(function: Any, start: list[list[float]]) -> tuple[list[Any], FirstStep | None]:
    """What learn_xor gives, and its first step if it took that with `descend`."""
    scope = getattr(function, "__globals__", {})
    if "descend" not in scope:
        return items(function(start)), None
    their_descend, first = scope["descend"], None

    def descend(*arguments: Any, **options: Any) -> Any:
        nonlocal first
        call = inspect.signature(their_descend).bind(*arguments, **options)
        call.apply_defaults()
        loss, weights, lr = call.args[:3]
        require(hasattr(loss, "inputs"), f"The loss must be a node, and is {kind(loss)}. {CUT}")
        result = their_descend(*arguments, **options)
        if first is None:
            reached = behind(loss)
            unreached = [i for i, w in enumerate(weights) if id(w) not in reached]
            first = FirstStep(loss.data, lr, unreached, [w.data for w in weights])
        return result

    scope["descend"] = descend
    try:
        return items(function(start)), first
    finally:
        scope["descend"] = their_descend


def behind(root: Any) -> set[int]:
    """The id of each node in the student's graph."""
    found, waiting = set(), [root]
    while waiting:
        node = waiting.pop()
        if id(node) not in found:
            found.add(id(node))
            waiting += node.inputs
    return found


def require_first_step(first: FirstStep, start: list[list[float]]) -> None:
    """Say where the two runs first part: going forward, or going back."""
    model, history = trained(start, steps=1)
    names = [f"units[{j}][{i}]" for j, row in enumerate(start) for i in range(len(row))]
    hint = f"descend needs all {len(names)} weights, and was given {len(first.weights)}."
    require(len(first.weights) == len(names), hint)
    unreached = ", ".join(names[i] for i in first.unreached)

    hint = "The loss differs before any step, so look at weighted_sum, network and the loss."
    if unreached:
        hint += f"\nIts graph does not have {unreached}."
    beside_gradwalk(["first loss"], [first.loss], history.loss, hint)
    require(not unreached, f"The first loss is right, but no gradient reaches {unreached}. {CUT}")
    require(first.lr == 0.2, f"Keep the learning rate at 0.2. Yours is {first.lr}.")
    hint = f"The first loss is right, but its gradients are not. {CUT}\nAfter the first step:"
    beside_gradwalk(names, first.weights, [p.data for p in model.parameters()], hint)


def trained(start: list[list[float]], steps: int) -> tuple[nn.MLP, nn.History]:
    """The same network in gradwalk. Each row of `start` is a unit, its bias last."""
    model = nn.MLP.from_layers(
        nn.Layer.from_weights([row[:-1] for row in rows], [row[-1] for row in rows], activation)
        for rows, activation in [(start[:-1], "tanh"), (start[-1:], "linear")]
    )
    optimizer = nn.SGD(model.parameters(), 0.2)
    return model, nn.fit(model, X, Y, loss=nn.mse, optimizer=optimizer, epochs=steps)


MARKERS = {
    "6.1": slopes,
    "6.2": operations,
    "6.3": order,
    "6.4": backward,
    "6.5": tanh,
    "6.6": descend,
    "6.7": xor,
}
NAMES = {
    "6.1": ["add_slopes", "multiply_slopes"],
    "6.2": ["add", "multiply"],
    "6.3": ["order"],
    "6.4": ["backward"],
    "6.5": ["tanh"],
    "6.6": ["descend"],
}
NEEDS = {"6.2": ["6.1"], "6.4": ["6.3"], "6.6": ["6.3", "6.4"], "6.7": list(NAMES)}


def built_on(exercise: str, answer: Any) -> Iterator[tuple[str, list[Any]]]:
    """The earlier steps that an answer may call, each with the student's functions for it."""
    scope = getattr(next(iter(items(answer)), None), "__globals__", {})
    for step in NEEDS.get(exercise, ()):
        if all(name in scope for name in NAMES[step]):
            yield step, [scope[name] for name in NAMES[step]]
