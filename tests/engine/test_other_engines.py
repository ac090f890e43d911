"""`gradcheck` on engines as students write them, and what `draw` says of their values."""

import math
import random

import numpy as np
import pytest

from engine import Value, backward_steps, draw, explain, gradcheck, walk


class Arithmetic:
    """The operators that all these engines share. Each makes and walks its graph in its own way."""

    def lifted(self, other):
        return other if isinstance(other, Arithmetic) else type(self)(other)

    def __add__(self, other):
        other = self.lifted(other)
        return self.node(self.data + other.data, [(self, 1), (other, 1)])

    def __mul__(self, other):
        other = self.lifted(other)
        return self.node(self.data * other.data, [(self, other.data), (other, self.data)])

    def __pow__(self, n):
        return self.node(self.data**n, [(self, n * self.data ** (n - 1))])

    def tanh(self):
        return self.node(math.tanh(self.data), [(self, math.cosh(self.data) ** -2)])

    def relu(self):
        return self.node(max(self.data, 0), [(self, int(self.data > 0))])

    def __sub__(self, other):
        return self + other * -1

    __radd__, __rmul__ = __add__, __mul__

    def node(self, data, edges):
        out = type(self)(data)
        out.edges = edges
        return out


class Sorted(Arithmetic):
    def __init__(self, data):
        self.data, self.grad, self.edges = data, 0, []

    def order(self):
        found = []
        for input, _ in self.edges:
            found += [node for node in input.order() if node not in found]
        return [*found, self]

    def backward(self):
        self.grad = 1
        for node in reversed(self.order()):
            for input, local in node.edges:
                input.receive(local * node.grad)

    def receive(self, share):
        self.grad += share


class Recursive(Arithmetic):
    """It follows every path, has None for no gradient, and cannot be hashed."""

    __hash__ = None

    def __init__(self, data):
        self.data, self.grad, self.edges = data, None, []

    def backward(self, upstream=1.0):
        self.grad = upstream if self.grad is None else self.grad + upstream
        for input, local in self.edges:
            input.backward(upstream * local)


class Arrays(Sorted):
    """It keeps its numbers in arrays, and adds to them in place."""

    def __init__(self, data):
        self.data, self.grad, self.edges = np.array(data, float), np.zeros(()), []


class Twice(Recursive):
    """Its gradients are values too."""

    def backward(self, upstream=1.0):
        self.grad = Twice(upstream) + (self.grad or 0)
        for input, local in self.edges:
            input.backward(upstream * local)


class Assigns(Sorted):
    def receive(self, share):
        self.grad = share


class Unsorted(Sorted):
    def order(self):
        return super().order()[::-1]


class Revisits(Sorted):
    """It passes on all that a node has so far, each time that it comes by."""

    def backward(self, is_root=True):
        if is_root:
            self.grad = 1
        for input, local in self.edges:
            input.grad += local * self.grad
            input.backward(is_root=False)


class BadTanh(Sorted):
    def tanh(self):
        return self.node(math.tanh(self.data), [(self, 1 - self.data**2)])


class SlightlyOff(Sorted):
    def receive(self, share):
        self.grad += 1.0001 * share


class Idle(Recursive):
    def backward(self):
        pass


def formula(a, b):
    u = a * b
    return (u * u + u).tanh() + a


def by_hand(a, b):
    slope = (2 * a * b + 1) * (1 - math.tanh((a * b) ** 2 + a * b) ** 2)
    return [slope * b + 1, slope * a]


@pytest.mark.parametrize("engine", [Sorted, Recursive, Arrays, Twice])
def test_a_right_engine_passes_and_its_leaves_are_left_as_they_were(engine):
    leaves = [engine(2), engine(0.25)]
    for _ in range(2):  # the second time, the leaves hold an earlier pass's gradients
        before = [(leaf.data, leaf.grad) for leaf in leaves]
        check = gradcheck(formula, leaves)
        assert check
        assert [row.backward for row in check.rows] == pytest.approx(by_hand(2, 0.25))
        for leaf, (data, grad) in zip(leaves, before, strict=True):
            assert leaf.data is data and leaf.grad is grad
        formula(*leaves).backward()


@pytest.mark.parametrize("engine", [Assigns, Unsorted, Revisits, BadTanh, SlightlyOff, Idle])
def test_a_wrong_engine_fails(engine):
    check = gradcheck(formula, [engine(2), engine(0.25)])
    assert not check and "DIFFERS" in str(check)
    assert [row.nudged for row in check.rows] == pytest.approx(by_hand(2, 0.25))


@pytest.mark.parametrize("x", [1e-9, 0.5, 1e9])
@pytest.mark.parametrize("scale", [1e-12, 1, 1e12])
def test_right_and_wrong_are_told_apart_at_any_scale(x, scale):
    assert gradcheck(lambda v: scale * v * v, [Sorted(x)])
    assert not gradcheck(lambda v: scale * v * v, [SlightlyOff(x)])


@pytest.mark.parametrize(
    "f",
    [
        lambda x: (x + 1e8) - 1e8,
        lambda x: (x + 1) * (x - 1) - x * x + 1,
        lambda x: (20 * x).tanh() - 1,
        lambda x: (x * 1e-9) ** 0.5,
        lambda x: (x * -1).relu(),
    ],
)
def test_rounding_and_flat_places_do_not_fail_a_right_engine(f):
    rng = random.Random(0)
    for _ in range(100):
        assert gradcheck(f, [Sorted(rng.uniform(0.01, 1))])


def test_a_nudge_may_leave_the_domain():
    assert gradcheck(lambda x: x**0.5, [Sorted(1e-9)])


@pytest.mark.parametrize(("engine", "right"), [(Sorted, True), (Assigns, False)])
def test_a_models_weights_are_nudged_where_they_are(engine, right):
    weights = [engine(2), engine(0.25)]
    assert bool(gradcheck(lambda *_: formula(*weights), weights)) == right
    with pytest.raises(ValueError, match="does not depend"):
        gradcheck(lambda *_: formula(*weights), [engine(w.data) for w in weights])


def test_an_error_in_their_backward_pass_is_theirs_and_changes_nothing():
    class Raises(Sorted):
        def receive(self, share):
            self.grad = share
            raise KeyError("theirs")

    leaf = Raises(3)
    leaf.grad = 7
    with pytest.raises(KeyError, match="theirs"):
        gradcheck(lambda x: x * x, [leaf])
    assert (leaf.data, leaf.grad) == (3, 7)


@pytest.mark.parametrize(
    ("f", "point", "message"),
    [
        (formula, [Sorted(2), 0.25], "input 1 is 0.25"),
        (formula, [Value(2), Sorted(0.25)], "input 0 is Value"),
        (lambda x: (x * x).data, [Sorted(2)], r"backward\(\), but it gave the int 4"),
        (lambda x: [x * x], [Sorted(2)], "gave the list"),
        (lambda x: x * x, [Arrays([1, 2])], "the data of input 0: expected a real number"),
        (lambda x: x * x, [Sorted(np.float32(2))], "64-bit"),
        (lambda x: Sorted(x) * 2, [3], r"gradcheck\(f, \[Sorted\(3\)"),
    ],
)
def test_what_cannot_be_checked_is_named(f, point, message):
    with pytest.raises(TypeError, match=message):
        gradcheck(f, point)


@pytest.mark.parametrize(
    "show",
    [
        draw,
        walk,
        backward_steps,
        lambda theirs: explain(theirs, theirs),
        lambda theirs: explain(Value(1) * 2, theirs),
        lambda theirs: draw([theirs, theirs]),
        lambda theirs: draw(formula, theirs, theirs),
    ],
)
def test_showing_their_value_says_to_pass_the_function(show):
    with pytest.raises(TypeError, match=r"this Sorted is from another engine.*\nPass the function"):
        show(Sorted(2) * 3)


@pytest.mark.parametrize("f", [lambda: Sorted(2) * 3, lambda: [Sorted(2) * 3]])
def test_a_function_that_makes_their_values_is_told_to_take_arguments(f):
    with pytest.raises(TypeError, match="take its leaves as arguments"):
        draw(f)


def test_the_function_that_their_engine_ran_can_be_shown():
    last = {step.input.data: step.grad_after for step in backward_steps(formula, 2, 0.25)}
    assert [last[2], last[0.25]] == pytest.approx(by_hand(2, 0.25))
