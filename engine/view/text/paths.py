"""`explain`: a gradient as a sum over paths, each a product of local derivatives."""

from __future__ import annotations

import math
from functools import reduce
from itertools import pairwise
from typing import NamedTuple

from engine.ops import times
from engine.value import Value
from engine.view.names import callers_scope
from engine.view.scene import STALE, Function, Scene, one_value, scene_of
from engine.view.text import latex
from engine.view.text.trails import Path, Use, follow, is_only_way, uses_of
from engine.view.writing import DIGITS, counted, enough_digits, for_printing, number, operand

MOST_PATHS = 8  # Up to this many paths are all written out.
LARGEST_PATHS = 4  # If there are more, only this many of the largest are.
MOST_EDGES = 8  # A longer path is written from one named value to the next.
MOST_FACTORS = 12  # If that takes more factors than this, the middle is written as one,
END_FACTORS = 3  # which has this many on either side of it.
MOST_USES = 40  # If a weight has more uses than this, the middle ones are written as one term,
END_USES = 15  # which has this many on either side of it.


def explain(root: Value | Function, value: Value) -> Explanation:
    """Why ∂root/∂value is what it is: each path between them, largest first. No `grad` changes.

    A weight that is used several times, as at each step of an RNN, gets a term for each use.
    `root` may be a function of no arguments, whose variables then name the values on the way.

    >>> a = Value(1)
    >>> b, c = 3 * a, a + 4
    >>> L = b * c
    >>> explain(L, a)
    ∂L/∂a is the sum over 2 paths from a to L:
      ∂L/∂b · ∂b/∂a
        = 5 × 3 = 15
      ∂L/∂c · ∂c/∂a
        = 3 × 1 = 3
    ∂L/∂a = 15 + 3 = 18
    """
    scene = scene_of(root, (), callers_scope(), needs_one=True)
    if one_value(value) not in scene.now:
        name = scene.names.get(scene.roots[0], "the root")
        raise ValueError(
            f"{name} was not computed from {value!r}, so no path joins them; "
            "explain takes the root first, then a value behind it"
        )
    return Explanation(scene, value)


class Factor(NamedTuple):
    """A derivative ∂above/∂below, or else a number that `remark` alone describes."""

    slope: float
    above: str = ""
    below: str = ""
    remark: str = ""

    def __str__(self) -> str:
        if not self.above:
            return f"({self.remark})"
        return f"∂{self.above}/∂{self.below} {self.remark}".rstrip()

    def latex(self) -> str:
        """The symbols, with the number beneath them."""
        remark = rf"\text{{{self.remark}}}"
        if not self.above:
            symbols = remark
        else:
            symbols = latex.derivative(self.above, self.below)
            if self.remark:
                symbols = rf"\left.{symbols}\right|_{{{remark}}}"
        slope = latex.numbers(number(self.slope))
        return rf"\underbrace{{{symbols}}}_{{\textstyle {slope}}}"


class Term(NamedTuple):
    """One line of a sum: some factors, and their product."""

    factors: list[Factor]
    product: float

    def text(self, gap: str) -> str:
        """The product in symbols and then, after the `gap`, in numbers."""
        product = number(self.product)
        if not self.factors:
            return f"no step at all = {product}"
        if len(self.factors) == 1:
            [factor] = self.factors
            return f"{factor if factor.above else factor.remark} = {product}"
        symbols = " · ".join(str(factor) for factor in self.factors)
        slopes = [factor.slope for factor in self.factors]
        numbers = " × ".join(operand(slope) for slope in slopes)
        if self.product == 0 and not all_finite(slopes):  # It would be false to write 0 × inf = 0.
            return f"{symbols}{gap}= {numbers}, which counts as {product}"
        return f"{symbols}{gap}= {numbers} = {product}"

    def latex(self) -> str:
        return r" \cdot ".join(factor.latex() for factor in self.factors) or "1"


class Sum(NamedTuple):
    """One way to add the gradient up: path by path, or use by use."""

    over: str  # what the terms are, such as "2 paths from a to L"
    terms: list[Term]
    gap: str  # A long term needs a new line for its numbers.


class Explanation:
    """What `explain` returns. It prints, and is typeset in a notebook.

    `total` is the gradient. It is the sum of the largest `paths` and of the `remainder`,
    which is what all the other paths add.
    """

    def __init__(self, scene: Scene, value: Value) -> None:
        self.scene = scene
        self.value = value
        self.root_name = scene.symbol(scene.roots[0])
        self.value_name = scene.symbol(value)
        self.total = scene.now[value].grad

        arrivals = follow(scene, value, keep=MOST_PATHS)
        self.count = arrivals.count
        written = MOST_PATHS if self.count <= MOST_PATHS else LARGEST_PATHS
        self.paths = [trail.path() for trail in arrivals.largest[:written]]
        unwritten = arrivals.largest[written:]
        self.remainder = arrivals.remainder + sum(trail.product for trail in unwritten)
        self.sums = self.choose_sums(value)

    def choose_sums(self, value: Value) -> list[Sum]:
        """The sum over paths or, where that says more, the sum over a leaf's uses."""
        uses = uses_of(self.scene, value) if value.op is None else []
        if len({use.reader for use in uses}) < 2:
            return [self.by_path()]
        uses_are_paths = len(uses) == self.count
        if value.kind == "parameter" and not uses_are_paths:
            return [self.by_use(uses)]
        if self.count <= MOST_PATHS:
            return [self.by_path()]
        if uses_are_paths:
            return [self.by_use(uses)]
        # Nothing says whether a plain Value is meant as a weight or as an input, so it gets both.
        return [self.by_use(uses), self.by_path()]

    def by_path(self) -> Sum:
        terms = [Term(self.factors(path), path.product) for path in self.paths]
        other_count = self.count - len(self.paths)
        if other_count > 0:
            terms.append(lumped(counted(other_count, "other path"), self.remainder))
        over = f"{counted(self.count, 'path')} from {self.value_name} to {self.root_name}"
        return Sum(over, terms, gap="\n    ")

    def by_use(self, uses: list[Use]) -> Sum:
        terms = []
        for use in uses:
            factors = [self.edge_factor(self.value, use.reader, use.local)]
            if use.reader is not self.scene.roots[0]:
                upstream = Factor(use.upstream, self.root_name, self.scene.symbol(use.reader))
                factors.insert(0, upstream)
            terms.append(Term(factors, use.share))
        if len(terms) > MOST_USES:
            shares = [term.product for term in terms[END_USES:-END_USES]]
            middle = lumped(counted(len(shares), "more use"), sum(shares))
            terms = [*terms[:END_USES], middle, *terms[-END_USES:]]
        over = f"{counted(len(uses), 'use')} of {self.value_name}, from the first to the last"
        return Sum(over, terms, gap=" ")

    def edge_factor(self, below: Value, above: Value, slope: float) -> Factor:
        remark = "along this edge" if (above, below) in self.scene.partial_edges else ""
        return Factor(slope, self.scene.symbol(above), self.scene.symbol(below), remark)

    def factors(self, path: Path) -> list[Factor]:
        """A path's factors from the root back, which is how the chain rule is written."""
        stops = list(range(len(path.nodes)))  # the places on the path that are written
        most = MOST_EDGES
        named = [i for i in stops[1:-1] if path.nodes[i] not in self.scene.made_up]
        if named and len(path.local_grads) > MOST_EDGES:
            stops = [stops[0], *named, stops[-1]]
            most = MOST_FACTORS

        stretches = list(pairwise(stops))
        if len(stretches) <= most:
            return [self.stretch_factor(path, *ends) for ends in reversed(stretches)]
        first = [self.stretch_factor(path, *ends) for ends in stretches[:END_FACTORS]]
        last = [self.stretch_factor(path, *ends) for ends in stretches[-END_FACTORS:]]
        slopes = path.local_grads[stops[END_FACTORS] : stops[-END_FACTORS - 1]]
        middle = Factor(reduce(times, slopes), remark=f"{len(slopes):,} more factors")
        return [*reversed(last), middle, *reversed(first)]

    def stretch_factor(self, path: Path, start: int, end: int) -> Factor:
        """One factor for all the edges between two places on a path."""
        below, above = path.nodes[start], path.nodes[end]
        slope = reduce(times, path.local_grads[start:end])
        if end == start + 1:
            return self.edge_factor(below, above, slope)
        # ∂root/∂value always means the whole gradient, of which one of several paths is a part.
        may_be_part = above is self.scene.roots[0] and self.count > 1
        is_whole = not may_be_part and is_only_way(self.scene, below, above)
        remark = "" if is_whole else "along this path"
        return Factor(slope, self.scene.symbol(above), self.scene.symbol(below), remark)

    def addition(self, terms: list[Term]) -> list[str]:
        """The sides of the last equation: the products added up, if they are few, and the total."""
        products = [term.product for term in terms]
        if not 1 < len(products) <= MOST_PATHS:
            return [number(self.total)]
        digits = enough_digits(sum, products, DIGITS)
        added = number(products[0], digits)
        for product in products[1:]:
            added += f" + {operand(product, digits)}"
        return [added, number(self.total)]

    def warnings(self) -> list[str]:
        """What must be said for the equations to be true."""
        notes = []
        if self.scene.stale:
            notes.append(STALE)
        blown_paths = [path for path in self.paths if not all_finite(path.local_grads)]
        all_is_finite = not blown_paths and math.isfinite(self.total)
        blow_up = self.scene.blow_up(backward=not all_is_finite)
        if blow_up:
            notes.append(blow_up)
        if any(path.product == 0 for path in blown_paths):
            notes.append("A factor of 0 closes a path, even one that has inf or nan on it.")
        return notes

    def __repr__(self) -> str:
        derivative = f"∂{self.root_name}/∂{self.value_name}"
        lines = self.warnings()
        for over, terms, gap in self.sums:
            lines.append(f"{derivative} is the sum over {over}:")
            lines += [f"  {term.text(gap)}" for term in terms]
            lines.append(" = ".join([derivative, *self.addition(terms)]))
        return for_printing("\n".join(lines))

    @property
    def latex(self) -> str:
        """The same as LaTeX, to go between $ signs. It needs only amsmath."""
        derivative = latex.derivative(self.root_name, self.value_name)
        rows = []
        for _over, terms, _gap in self.sums:
            rows.append(f"{derivative} &= {terms[0].latex()}")
            rows += [rf"&\quad + {term.latex()}" for term in terms[1:]]
            rows += [f"&= {latex.numbers(side)}" for side in self.addition(terms)]
        rows += [rf"&\quad \scriptstyle {latex.sentence(note)}" for note in self.warnings()]
        return "\\begin{aligned}\n" + " \\\\\n".join(rows) + "\n\\end{aligned}"

    def _repr_latex_(self) -> str:
        return rf"$\displaystyle {self.latex}$"


def lumped(what: str, total: float) -> Term:
    """One term in place of many, such as "12 other paths"."""
    return Term([Factor(total, remark=what)], total)


def all_finite(numbers: list[float]) -> bool:
    return all(map(math.isfinite, numbers))
