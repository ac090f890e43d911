"""`fit(jit=True)` beside the tensor frameworks."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator

from benchmarks.harness import duration, in_fresh_process, print_table

TUNED = [([2, 4, 2], 4), ([2, 16, 16, 2], 100), ([64, 32, 10], 64)]
OTHERS = [([3, 7, 3], 10), ([13, 24, 12, 3], 150), ([50, 40, 5], 30), ([784, 128, 10], 256)]
PEERS = {"torch": "torch", "jax_per_step": "`jax.jit`", "jax_scan": "`lax.scan`"}

FIRST_XOR = (
    "import nn; nn.fit(nn.MLP(2, [8, 2], seed=0), nn.xor.X, nn.xor.Y, jit=True, progress=False)"
)


def whole_process(code: str) -> float:
    start = time.perf_counter()
    subprocess.run([sys.executable, "-c", code], check=True)
    return time.perf_counter() - start


def warm_rows(cold: list[list[str]]) -> Iterator[list[str]]:
    for shape in TUNED + OTHERS:
        name = f"{'-'.join(map(str, shape[0]))}, {shape[1]} rows"
        first, ours = in_fresh_process("benchmarks.peers", "gradwalk", *shape)
        peers = [*PEERS, "micrograd"] if shape in TUNED else list(PEERS)
        times = [in_fresh_process("benchmarks.peers", peer, *shape) for peer in peers]
        cells = [
            f"{duration(warm)} ({warm / ours:,.{int(warm < 10 * ours)}f}×)" for _, warm in times
        ]
        yield [name, duration(ours), *cells, ""][:6]
        if shape in TUNED:
            cold.append([name, duration(first), *(duration(max(t, w)) for t, w in times)])


def main() -> None:
    with tempfile.TemporaryDirectory() as cache:
        os.environ["NUMBA_CACHE_DIR"] = cache
        first, again = whole_process(FIRST_XOR), min(whole_process(FIRST_XOR) for _ in range(3))
        cold: list[list[str]] = []
        columns = ["gradwalk", *PEERS.values(), "micrograd"]
        print_table(["Warm step", *columns], warm_rows(cold))
        print_table(["First step in a process", *columns], cold)
    print(f"\nA whole process that trains XOR: {duration(first)} at first, then {duration(again)}.")
