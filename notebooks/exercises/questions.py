"""The markers for notebooks 1 to 5, and 7."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import nn
from engine import Op, Value, ops, topological_order
from exercises.marking import NotYet, agree, compare, items, kind, number, require
from nn.xor import X, Y

LINEAR = {"dot", "total", "add", "sub", "neg", "mul", "div"}


def quantity(right: float, hint: str, slips: dict[float, str]) -> Callable[[Any], None]:
    """A marker for a number, good to two decimals. Each likely slip has a hint of its own."""

    def mark(answer: Any) -> None:
        x = number(answer)
        for slip, remedy in slips.items():
            require(not agree([x], [slip], 0.005), remedy)
        require(agree([x], [right], 0.005), hint)

    return mark


def softplus(op: Any) -> None:
    require(not isinstance(op, Value), "Hand in the Op itself, without calling it.")
    require(isinstance(op, Op), f"An Op, made like `cube`, is wanted, and this is {kind(op)}.")
    xs = [-4, -1, 0, 0.5, 3]
    results = [op(x) for x in xs]
    wanted = [math.log1p(math.exp(x)) for x in xs]
    compare(xs, [y.data for y in results], wanted, "The forward rule is not log(1 + eˣ).")
    wanted = [1 / (1 + math.exp(-x)) for x in xs]
    hint = "The forward rule is right. The slope of log(u) is 1 / u times the slope of u."
    compare(xs, [y.local_grads[0] for y in results], wanted, hint)


def output(model: Any, x: Sequence[float]) -> Value:
    """The one output of a Neuron, a Layer, an MLP, or a function that joins some up."""
    is_stack = isinstance(model, (list, tuple)) and any(isinstance(k, nn.Layer) for k in model)
    require(not is_stack, "Join the layers into one network, with nn.MLP.from_layers.")
    is_model = callable(model) and not isinstance(model, type)
    require(is_model, f"A model is wanted, as from nn.Layer.from_weights. This is {kind(model)}.")
    found = items(model([Value(each) for each in x]))
    require(len(found) == 1, f"One output is wanted, and this model has {len(found)}.")
    y: Value = found[0]
    require(isinstance(y, Value), "Build it from units, whose outputs are Values.")
    return y


def activations(y: Value) -> list[str]:
    """The activation of each unit behind an output, less the linear ones."""
    return [v.op.name for v in topological_order(y) if v.op and v.op.name not in LINEAR]


def require_only(name: str, y: Value) -> None:
    others = ", ".join(sorted(set(activations(y)) - {name}))
    require(not others, f'Use the activation "{name}". This model uses {others}.')


def gate(model: Any, truth: list[int], hint: str) -> None:
    ys = [output(model, x) for x in X]
    require_only("step", ys[0])
    require(ys[0].op is ops.STEP, 'The output unit needs the activation "step".')
    compare(X, [y.data for y in ys], truth, hint)


def nand(model: Any) -> None:
    hint = "Negate AND's weights and bias. A step gives 0 at z = 0, so then raise the bias a bit."
    gate(model, [1, 1, 1, 0], hint)
    require(len(activations(output(model, X[0]))) == 1, "That is NAND, but one unit is enough.")


def equality(model: Any) -> None:
    hint = (
        "Keep the hidden layer `or_and`, and negate the weights and the bias of XOR's output unit."
    )
    gate(model, [1, 0, 0, 1], hint)


def rescued(model: Any) -> None:
    require(not isinstance(model, nn.History), "Hand in the model, not the history from `fit`.")
    require(isinstance(model, nn.MLP), f"A trained nn.MLP is wanted, and this is {kind(model)}.")
    *hidden, last = model.layers
    require(hidden, "Without a hidden layer no model can do XOR.")
    require((hidden[0].n_in, last.n_out) == (2, 2), "Keep two inputs and two outputs.")
    require_only("sigmoid", model(X[0])[0])
    require(activations(model(X[0])[0]), 'Use the activation "sigmoid".')
    start = nn.MLP(2, [layer.n_out for layer in model.layers], "sigmoid", seed=3)
    require(descends_from(start, model), "Start from seed=3, and keep the loss cross_entropy.")
    require(last.weights != start.layers[-1].weights, "This model has not been trained yet.")
    ps = [row[target] for row, target in zip(nn.predict_proba(model, X), Y, strict=True)]
    shown = ", ".join(f"{p:.2f}" for p in ps)
    if len(hidden) == 1 and hidden[0].n_out <= 2:
        remedy = "From this seed, so few hidden units stick however long they train. Add some."
    else:
        remedy = "Start again with one hidden layer of 3 or more, and fit(model, X, Y, epochs=600)."
    require(min(ps) > 0.6, f"The four rows give their right class {shown}. {remedy}")


def descends_from(start: nn.MLP, model: nn.MLP) -> bool:
    """Whether training with cross-entropy could have led from the one to the other.

    The two logits always get opposite gradients, so the sum of their rows of weights stays what
    the seed made it. Weight decay shortens that sum, but does not turn it.
    """
    before, after = ([*map(sum, zip(*m.layers[-1].weights, strict=True))] for m in (start, model))
    shrunk = math.hypot(*after) / math.hypot(*before)
    return 0 < shrunk < 1.001 and agree([w / shrunk for w in after], before, 0.001)


def absolute(model: Any) -> None:
    xs = [-100, -3, -0.25, 0, 0.5, 2, 100]
    ys = [output(model, [x]) for x in xs]
    require_only("relu", ys[0])
    hidden = sum(v.op is ops.RELU for v in topological_order(ys[0])[:-1])
    hint = "One hidden unit should give x where x > 0, and the other -x where x < 0."
    if hidden < 2:
        hint = f"It takes two hidden ReLU units, and this has {hidden}. {hint}"
    else:
        hint += " Then add the two up. No unit needs a bias."
    compare(xs, [y.data for y in ys], [abs(x) for x in xs], hint)
    require(hidden <= 2, "That is |x|, but two hidden units are enough.")


def parameter_counts(answer: Any) -> None:
    require(len(pair := items(answer)) == 2, "Answer with a pair: (with the layer, without it).")
    counts, right = [number(count) for count in pair], [32 * 65 + 10 * 33, 10 * 65]
    require(counts != right[::-1], "The count with the hidden layer comes first.")
    require(counts != [32 * 64 + 10 * 32, 10 * 64], "Those are the weights. Count the biases too.")
    for place, count, wanted in zip(["first", "second"], counts, right, strict=True):
        hint = f"Look again at the {place} count. A unit has a weight for each input, and a bias."
        require(count == wanted, hint)


def next_word(answer: Any) -> None:
    match items(answer):
        case [str(word)]:
            hint = "The model expects another word. Ask it: nn.predict(model, [[first, second]])."
            hint += " Those are the two words' numbers, from words.index."
            require(word.strip().lower() == "apple", hint)
        case [index] if hasattr(index, "__index__"):
            raise NotYet("That is a word's number. Look it up in `words`.")
        case _:
            raise NotYet(f"One word in quotes is wanted, and this is {kind(answer)}.")


def mystery() -> nn.MLP:
    """The network of exercise 7.4.

    No ReLU gives less than 0, so a unit that weighs ReLUs with negative weights is never on.
    """
    model = nn.MLP(2, [6, 6, 6, 6, 2], "relu", seed=0)
    for p in model.layers[2].parameters():
        p.data = -abs(p.data)
    return model


TWO_PATHS = "a reaches L through a·b and through a², and the gradients along the two add."
UNREACHED = "No gradient reaches that layer, but its own weights are fine. What stops it?"
MARKERS = {
    "1.1": quantity(
        7,
        TWO_PATHS,
        {
            10: "That is L itself. Its slope is wanted.",
            5: "a² is a·a, so two edges lead from a to it, and each carries a gradient.",
            12: "Multiply along a path, but add the paths up.",
        },
    ),
    "1.2": softplus,
    "2.1": nand,
    "2.2": equality,
    "2.3": quantity(
        4 * (3 + 1) + 2 * (4 + 1),
        "A unit has a weight for each input, and one bias.",
        {20: "Those are the weights. Count the biases too.", 22: "Each unit has its own bias."},
    ),
    "3.1": quantity(
        math.log(10),
        "With equal logits each class has the same probability. The loss is -log of it.",
        {
            0.1: "That is the right class's probability. The loss is -log of it.",
            -math.log(10): "Mind the sign: a loss is never negative.",
            1: "Use the natural logarithm, not base 10.",
            math.log2(10): "Use the natural logarithm, not base 2.",
        },
    ),
    "3.2": quantity(
        1 / 4 - 1,
        "It is the probability, less 1 for the right class.",
        {
            0.75: "Mind the sign: does raising this logit raise the loss, or lower it?",
            0.25: "That is the gradient for each of the wrong classes.",
        },
    ),
    "3.3": rescued,
    "4.1": absolute,
    "4.2": parameter_counts,
    "5.1": quantity(
        50,
        "Find the loss for one word first. Perplexity is e to that power.",
        {math.log(50): "That is the loss. Perplexity is e to that power."},
    ),
    "5.2": next_word,
    "7.1": quantity(
        4**5,
        "Each unit multiplies the gradient by its slope. What is a sigmoid's steepest?",
        {20: "The five factors multiply.", 4**-5: "That is what is left. By what is it divided?"},
    ),
    "7.2": quantity(
        0.5,
        "Write one step as w times a factor. When is that factor's size above 1?",
        {0.25: "There one step lands on the minimum. A larger one overshoots, but may still gain."},
    ),
    "7.3": quantity(
        5,
        "With a gradient of 1, find the velocity that one more step leaves as it is.",
        {1.8: "That is the second step. The velocity goes on growing."},
    ),
    "7.4": quantity(
        3,
        "Ask nn.diagnose(broken, *shapes.XOR), and tell the cause from its victims.",
        {
            1: UNREACHED,
            2: UNREACHED,
            4: "Its units are off only because all its inputs are 0. Where do those come from?",
        },
    ),
}
