"""Measurements for docs/performance.md. `python -m benchmarks` takes them all."""
