"""Holon against its peers, and against itself as a home grows. See `python -m benchmarks --help`."""


class BenchError(Exception):
    """Something could not be measured. The message says why."""
