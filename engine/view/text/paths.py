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
from engine.view.text.trails import Path, follow
from engine.view.writing import DIGITS, counted, enough_digits, for_printing, number, operand

MOST_PATHS = 8  # Up to this many paths are all written out.
LARGEST_PATHS = 4  # If there are more, only this many of the largest are.
MOST_FACTORS = 8  # The middle of a longer path is written as one factor,
END_FACTORS = 3  # which has this many factors on either side of it.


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
        remark = rf"\text{{{self.remark}}}"
        if not self.above:
            symbols = remark
        else:
            symbols = latex.derivative(self.above, self.below)
            if self.remark:
                symbols = rf"\left.{symbols}\right|_{{{remark}}}"
        slope = latex.numbers(number(self.slope))
        return rf"\underbrace{{{symbols}}}_{{\textstyle {slope}}}"


class Explanation:
    """What `explain` returns. It prints, and is typeset in a notebook.

    `total` is the gradient. It is the sum of the largest `paths` and of the `remainder`,
    which is what all the other paths add.
    """

    def __init__(self, scene: Scene, value: Value) -> None:
        self.scene = scene
        self.root_name = scene.symbol(scene.roots[0])
        self.value_name = scene.symbol(value)
        self.total = scene.now[value].grad

        arrivals = follow(scene, value, keep=MOST_PATHS)
        self.count = arrivals.count
        written = MOST_PATHS if self.count <= MOST_PATHS else LARGEST_PATHS
        self.paths = [trail.path() for trail in arrivals.largest[:written]]
        unwritten = arrivals.largest[written:]
        self.remainder = arrivals.remainder + sum(trail.product for trail in unwritten)
        other_count = self.count - len(self.paths)
        self.others = counted(other_count, "other path") if other_count > 0 else ""

    def factors(self, path: Path) -> list[Factor]:
        """A path's factors from the root back, which is how the chain rule is written."""
        scene = self.scene
        factors = []
        for (below, above), slope in zip(pairwise(path.nodes), path.local_grads, strict=True):
            remark = "along this edge" if (above, below) in scene.partial_edges else ""
            factors.append(Factor(slope, scene.symbol(above), scene.symbol(below), remark))
        if len(factors) > MOST_FACTORS:
            slopes = path.local_grads[END_FACTORS:-END_FACTORS]
            middle = Factor(reduce(times, slopes), remark=f"{len(slopes):,} more factors")
            factors = [*factors[:END_FACTORS], middle, *factors[-END_FACTORS:]]
        factors.reverse()
        return factors

    def addition(self) -> list[str]:
        """The sides of the last equation: the paths' products added up, and the total."""
        terms = [path.product for path in self.paths]
        if self.others:
            terms.append(self.remainder)
        if len(terms) == 1:
            return [number(self.total)]
        digits = enough_digits(sum, terms, DIGITS)
        added = number(terms[0], digits)
        for term in terms[1:]:
            added += f" + {operand(term, digits)}"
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

    def worked_out(self, path: Path) -> str:
        """A path's product in symbols, and then in numbers."""
        factors = self.factors(path)
        product = number(path.product)
        if not factors:
            return f"  no step at all = {product}"
        if len(factors) == 1:
            return f"  {factors[0]} = {product}"
        symbols = " · ".join(str(factor) for factor in factors)
        slopes = [factor.slope for factor in factors]
        numbers = " × ".join(operand(slope) for slope in slopes)
        if path.product == 0 and not all_finite(slopes):  # It would be false to write 0 × inf = 0.
            return f"  {symbols}\n    = {numbers}, which counts as {product}"
        return f"  {symbols}\n    = {numbers} = {product}"

    def __repr__(self) -> str:
        root, value = self.root_name, self.value_name
        derivative = f"∂{root}/∂{value}"
        paths = counted(self.count, "path")
        lines = self.warnings()
        lines.append(f"{derivative} is the sum over {paths} from {value} to {root}:")
        for path in self.paths:
            lines.append(self.worked_out(path))
        if self.others:
            lines.append(f"  {self.others} = {number(self.remainder)}")
        lines.append(" = ".join([derivative, *self.addition()]))
        return for_printing("\n".join(lines))

    @property
    def latex(self) -> str:
        """The same as LaTeX, to go between $ signs. It needs only amsmath."""
        terms = []
        for path in self.paths:
            factors = [factor.latex() for factor in self.factors(path)]
            terms.append(r" \cdot ".join(factors) if factors else "1")
        if self.others:
            terms.append(Factor(self.remainder, remark=self.others).latex())
        rows = [f"{latex.derivative(self.root_name, self.value_name)} &= {terms[0]}"]
        rows += [rf"&\quad + {term}" for term in terms[1:]]
        rows += [f"&= {latex.numbers(side)}" for side in self.addition()]
        rows += [rf"&\quad \scriptstyle {latex.sentence(note)}" for note in self.warnings()]
        return "\\begin{aligned}\n" + " \\\\\n".join(rows) + "\n\\end{aligned}"

    def _repr_latex_(self) -> str:
        return rf"$\displaystyle {self.latex}$"


def all_finite(numbers: list[float]) -> bool:
    return all(map(math.isfinite, numbers))
