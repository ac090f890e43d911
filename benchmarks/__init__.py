"""Run `python -m benchmarks` from the root of a clone, with the `bench` extra installed."""
