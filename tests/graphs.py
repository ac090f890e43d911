"""Random graphs with shared nodes, for the property tests."""

from hypothesis import strategies as st

from engine import dot, maximum, mean, total

# Smooth, defined everywhere, and slow to grow. Each runs on Values and on mpmath's numbers.
MOVES = {
    "add": lambda m, a, b, c: a + b,
    "sub": lambda m, a, b, c: a - 2 * b,
    "mul": lambda m, a, b, c: m.tanh(a) * b,
    "div": lambda m, a, b, c: a / (2 + m.cos(b)),
    "pow": lambda m, a, b, c: (2 + m.sin(a)) ** m.tanh(b),
    "exp": lambda m, a, b, c: m.exp(-(a**2)),
    "log": lambda m, a, b, c: m.log(1 + a * a),
    "sqrt": lambda m, a, b, c: m.sqrt(1 + a**2),
    "dot": lambda m, a, b, c: m.tanh(m.dot([a, b], [c, a], b)),
    "total": lambda m, a, b, c: m.total([a, b, a]),
    "mean": lambda m, a, b, c: m.mean([a, b, c]),
    "maximum": lambda m, a, b, c: m.maximum(m.tanh(a), m.tanh(b) - 0.123),
}


class OnValues:
    dot, total, mean, maximum = map(staticmethod, (dot, total, mean, maximum))

    def __getattr__(self, name):
        return lambda v: getattr(v, name)()


picks = st.integers(0, 40)
programs = st.lists(st.tuples(st.sampled_from(sorted(MOVES)), picks, picks, picks), max_size=14)
points = st.lists(st.integers(-200, 200).map(lambda n: n / 101), min_size=3, max_size=3)


def run(program, inputs, m=None):
    m, nodes = m or OnValues(), list(inputs)
    for move, *places in program:
        nodes.append(MOVES[move](m, *(nodes[-1 - i % len(nodes)] for i in places)))
    return nodes[-1] + nodes[len(nodes) // 2]
