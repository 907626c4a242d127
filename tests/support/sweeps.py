"""How much of a sweep is run. `make sweep` sets SWEEP_STRIDE to 1, and runs every test that is marked `sweep`."""

import os


def stride(usual):
    """One case in so many is tried."""
    return int(os.environ.get("SWEEP_STRIDE", usual))
