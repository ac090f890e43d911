"""Print the tables of docs/performance.md: all of them, or the parts that are named."""

import importlib
import sys

for part in sys.argv[1:] or ["eager", "jacobians", "native", "whole", "page", "watching", "calls"]:
    importlib.import_module(f"benchmarks.{part}").main()
