"""What the benchmarks share: timing, fresh processes and tables."""

import json
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from typing import Any


def seconds(work: Callable[[], object], budget: float = 1.0, rounds: int = 5) -> float:
    """The time of one call: the best of a few rounds, with the garbage collector left on."""
    start = time.perf_counter()
    work()
    calls = max(1, int(budget / rounds / (time.perf_counter() - start)))
    times = []
    for _ in range(rounds):
        start = time.perf_counter()
        for _ in range(calls):
            work()
        times.append((time.perf_counter() - start) / calls)
    return min(times)


def in_fresh_process(module: str, function: str, *arguments: object) -> Any:
    """Call a benchmark's function in a new Python, so that no library affects another."""
    code = f"import json, {module} as m; print(json.dumps(m.{function}(*{arguments!r})))"
    done = subprocess.run([sys.executable, "-c", code], stdout=subprocess.PIPE, check=True)
    return json.loads(done.stdout.splitlines()[-1])


def duration(t: float) -> str:
    scale, unit = (1, "s") if t >= 0.9995 else (1e3, "ms") if t >= 0.9995e-3 else (1e6, "µs")
    return f"{t * scale:.3g} {unit}"


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    print("\n| " + " | ".join(header) + " |\n|---|" + "--:|" * (len(header) - 1))
    for row in rows:
        print("| " + " | ".join(row) + " |", flush=True)
