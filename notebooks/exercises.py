"""Marks the course's exercises. The answers are in here, so look away."""

import math
from collections.abc import Callable
from typing import Any

import nn
from engine import gradcheck
from nn.xor import X, Y


def near(expected: float) -> Callable[[float], bool]:
    return lambda answer: math.isclose(answer, expected, abs_tol=0.005)


def computes(outputs: list[int]) -> Callable[[nn.Module], bool]:
    return lambda model: [model(x)[0].data for x in X] == outputs


def is_softplus(op: Any) -> bool:
    return near(math.log(2))(op(0).data) and all(gradcheck(op, [x]) for x in (-2, 0.5))


def fits_abs(model: nn.MLP) -> bool:
    return all(near(abs(x))(model([x])[0].data) for x in (-3, -0.5, 0, 2))


EXERCISES: dict[str, tuple[Callable[[Any], bool], str]] = {
    "1.1": (near(7), "a reaches L along two paths, and their gradients add."),
    "1.2": (is_softplus, "The slope of log(u) is 1 / u times the slope of u."),
    "2.1": (computes([1, 1, 1, 0]), "Start from AND, and turn the line around."),
    "2.2": (computes([1, 0, 0, 1]), "Keep the hidden layer. Only the output unit must change."),
    "2.3": (near(4 * 3 + 4 + 2 * 4 + 2), "A unit has a weight for each input, and one bias."),
    "3.1": (near(math.log(10)), "With equal logits each class has probability 1/10."),
    "3.2": (near(-0.75), "It is the probability, less 1 for the right class."),
    "3.3": (lambda model: nn.predict(model, X) == Y, "Keep seed 3, and add hidden units."),
    "4.1": (fits_abs, "|x| is relu(x) plus another relu."),
    "4.2": (lambda pair: tuple(pair) == (2410, 650), "Count weights and biases, layer by layer."),
    "5.1": (near(50), "The loss would be log(50), and perplexity undoes the log."),
    "5.2": (lambda word: word == "apple", "Look at which words take 'an'."),
}


def check(exercise: str, answer: Any) -> None:
    """Say whether an answer is right and, if it is not, give a hint."""
    is_right, hint = EXERCISES[exercise]
    if answer is ...:
        print("Not answered yet: replace the ... and run the cell again.")
    else:
        print("Correct." if is_right(answer) else f"Not yet. Hint: {hint}")
