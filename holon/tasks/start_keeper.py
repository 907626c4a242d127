"""Runs `keeper.py` as a module. Python compiles a script at every start, and keeps the memory which that took."""

import os
import sys

if __name__ == "__main__":
    # `-I -S` leaves out the folder that Holon is in.
    sys.path.append(os.path.dirname(os.path.dirname(os.path.dirname(os.path.abspath(__file__)))))
    from holon.tasks import keeper

    keeper.main(*sys.argv[1:])
