"""`Embedding`: a learned vector for each token."""

from itertools import chain
from typing import Any

from engine import Value, pick
from engine.plumbing.errors import blaming
from nn.checks.arguments import Seed, generator, whole_number
from nn.checks.tables import matrix
from nn.module import Module


class Embedding(Module):
    """A table with a row of `dim` parameters for each of `n_tokens` tokens.

    Looking a row up gives what a linear layer would give for the token's one-hot vector,
    without all the multiplying by 0.

    >>> table = Embedding(5, 2, seed=0)
    >>> [v.label for v in table(3)]
    ['E[3][0]', 'E[3][1]']
    """

    def __init__(self, n_tokens: int, dim: int, *, seed: Seed = None) -> None:
        rng = generator(seed)
        dim = whole_number("dim", dim)
        self.rows = [
            [Value(rng.gauss(0, 0.5), f"E[{token}][{i}]", kind="parameter") for i in range(dim)]
            for token in range(whole_number("n_tokens", n_tokens))
        ]

    def __call__(self, token: Value | float) -> list[Value]:
        row: list[Value] = blaming("an Embedding takes one token id", pick, self.rows, token)
        return row

    @classmethod
    def from_weights(cls, E: Any) -> "Embedding":
        """A table in which E[token] is that token's vector."""
        E = matrix(E, "E")
        table = cls(len(E), len(E[0]), seed=0)
        for p, number in zip(chain(*table.rows), chain(*E), strict=True):
            p.data = number
        return table

    @property
    def weights(self) -> list[list[float]]:
        """A copy of the table, a row for each token."""
        return [[p.data for p in row] for row in self.rows]

    def __repr__(self) -> str:
        return f"Embedding({len(self.rows)} tokens -> {len(self.rows[0])})"
