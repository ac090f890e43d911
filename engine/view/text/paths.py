"""`explain`: a gradient as a sum over paths, each a product of local derivatives."""

from __future__ import annotations

import math
from functools import reduce
from itertools import pairwise
from typing import NamedTuple

from engine.ops import times
from engine.value import Value
from engine.view.names import callers_scope
from engine.view.scene import STALE, Scene, one_value
from engine.view.text import latex
from engine.view.writing import DIGITS, counted, enough_digits, for_printing, number, operand

MOST_PATHS, SAMPLE = 8, 4  # up to 8 paths are all written out; of more, the largest 4
MOST_FACTORS = 8  # of a path; the middle of a longer one is written as one factor


def explain(root: Value, value: Value) -> Explanation:
    """Why ∂root/∂value is what it is: each path between them, largest first. No `grad` changes.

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
    scene = Scene(one_value(root), callers_scope())
    if one_value(value) not in scene.now:
        raise ValueError(
            f"{scene.names.get(root, 'the root')} was not computed from {value!r}, so no path "
            "joins them; explain takes the root first, then a value behind it"
        )
    return Explanation(scene, value)


class Path(NamedTuple):
    """A way from a value to the root, with the local derivative on each of its edges."""

    nodes: list[Value]
    local_grads: list[float]
    product: float


class Factor(NamedTuple):
    """One edge's ∂above/∂below, or else the product of several, with `remark` saying so."""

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
        symbols = rf"\text{{{self.remark}}}"
        if self.above:
            derivative = latex.derivative(self.above, self.below)
            symbols = rf"\left.{derivative}\right|_{{{symbols}}}" if self.remark else derivative
        slope = latex.numbers(number(self.slope))
        return rf"\underbrace{{{symbols}}}_{{\textstyle {slope}}}"


class Explanation:
    """What `explain` returns. It prints, and is typeset in a notebook.

    `total` is the gradient. It is the sum of the largest `paths` and of the `remainder`,
    which is what all the other paths add.
    """

    def __init__(self, scene: Scene, value: Value) -> None:
        self.scene, self.names = scene, (scene.symbol(scene.roots[0]), scene.symbol(value))
        self.total = scene.now[value].grad
        trails, remainder, self.count = follow(scene, value)
        kept = len(trails) if self.count <= MOST_PATHS else SAMPLE
        self.paths = [trail.path() for trail in trails[:kept]]
        self.remainder = remainder + sum(trail.product for trail in trails[kept:])
        rest = self.count - len(self.paths)
        self.others = counted(rest, "other path") if rest else ""  # those that are not written out

    def factors(self, path: Path) -> list[Factor]:
        """From the root back, in the order in which the chain rule is written."""
        factors, name = [], self.scene.symbol
        for (below, above), slope in zip(pairwise(path.nodes), path.local_grads, strict=True):
            remark = "along this edge" * ((above, below) in self.scene.partial_edges)
            factors.append(Factor(slope, name(above), name(below), remark))
        if len(factors) > MOST_FACTORS:
            middle = [factor.slope for factor in factors[3:-3]]
            factors[3:-3] = [Factor(reduce(times, middle), remark=f"{len(middle):,} more factors")]
        return factors[::-1]

    def addition(self) -> list[str]:
        """The sides of the last equation: the paths' products added up, and the total."""
        terms = [path.product for path in self.paths] + [self.remainder] * bool(self.others)
        digits = enough_digits(sum, terms, DIGITS)
        added = " + ".join([number(terms[0], digits), *(operand(t, digits) for t in terms[1:])])
        return [added] * (len(terms) > 1) + [number(self.total)]

    def warnings(self) -> list[str]:
        """What must be said for the equations to be true."""
        wild = [path for path in self.paths if not all(map(math.isfinite, path.local_grads))]
        finite = not wild and math.isfinite(self.total)
        notes = [STALE * self.scene.stale, self.scene.blow_up(backward=not finite)]
        if any(path.product == 0 for path in wild):
            notes.append("A factor of 0 closes a path, even one that has inf or nan on it.")
        return list(filter(None, notes))

    def worked_out(self, path: Path) -> str:
        """A path's product in symbols, and then in numbers."""
        factors, product = self.factors(path), number(path.product)
        symbols = " · ".join(map(str, factors)) or "no step at all"
        if len(factors) <= 1:
            return f"  {symbols} = {product}"
        numbers = " × ".join(operand(factor.slope) for factor in factors)
        closed = path.product == 0 and not all(math.isfinite(f.slope) for f in factors)
        return f"  {symbols}\n    = {numbers}{', which counts as' if closed else ' ='} {product}"

    def __repr__(self) -> str:
        (root, value), paths = self.names, counted(self.count, "path")
        heading = f"∂{root}/∂{value} is the sum over {paths} from {value} to {root}:"
        lines = [*self.warnings(), heading, *map(self.worked_out, self.paths)]
        if self.others:
            lines.append(f"  {self.others} = {number(self.remainder)}")
        lines.append(" = ".join([f"∂{root}/∂{value}", *self.addition()]))
        return for_printing("\n".join(lines))

    @property
    def latex(self) -> str:
        """The same as LaTeX, to go between $ signs. It needs only amsmath."""
        products = list(map(self.factors, self.paths))
        if self.others:
            products.append([Factor(self.remainder, remark=self.others)])
        terms = [r" \cdot ".join(map(Factor.latex, factors)) or "1" for factors in products]
        rows = [f"{latex.derivative(*self.names)} &= {terms[0]}"]
        rows += [rf"&\quad + {term}" for term in terms[1:]]
        rows += [f"&= {latex.numbers(side)}" for side in self.addition()]
        rows += [rf"&\quad \scriptstyle {latex.sentence(note)}" for note in self.warnings()]
        return "\\begin{aligned}\n" + " \\\\\n".join(rows) + "\n\\end{aligned}"

    def _repr_latex_(self) -> str:
        return rf"$\displaystyle {self.latex}$"


class Trail(NamedTuple):
    """A path that is still being followed. Trails share their beginnings, so steps are cheap."""

    product: float
    node: Value
    local: float = 1.0
    before: Trail | None = None

    def path(self) -> Path:
        trails = [self]
        while before := trails[-1].before:
            trails.append(before)
        trails.reverse()
        return Path([t.node for t in trails], [t.local for t in trails[1:]], self.product)


def follow(scene: Scene, value: Value) -> tuple[list[Trail], float, float]:
    """The largest paths from `value` to the root, the sum of the others, and the number of all.

    Paths can double with every node, so they cannot be listed. But one of the largest to the
    root is also one of the largest to each node on its way, so each node keeps only those.
    """
    reached = {value: ([Trail(1.0, value)], 0.0, 1.0)}
    for node in scene.nodes:
        trails, remainder, count = list[Trail](), 0.0, 0.0
        for input, local in zip(node.inputs, scene.now[node].local_grads, strict=True):
            if input in reached:
                its_trails, its_remainder, its_count = reached[input]
                trails += [Trail(times(t.product, local), node, local, t) for t in its_trails]
                remainder += times(its_remainder, local)
                count += its_count
        if trails:
            trails.sort(key=lambda trail: -abs(trail.product))
            remainder += sum(trail.product for trail in trails[MOST_PATHS:])
            reached[node] = trails[:MOST_PATHS], remainder, count
    return reached[scene.roots[0]]
