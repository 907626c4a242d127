import atexit
import gc
import os
import sys

_status: int | None = None  # once the command has ended with one


def main() -> None:
    global _status
    # Most runs are over in a moment, and the collector would spend a tenth of that on what the imports make.
    gc.set_threshold(100_000)
    atexit.register(_leave)  # before any library registers its own, so that it runs last
    from holon.cli.main import main

    try:
        main()
    except SystemExit as ending:
        if isinstance(ending.code, int | None):
            _status = ending.code or 0
        raise


def _leave() -> None:
    """Without taking the modules apart, which would add several milliseconds to every command."""
    if _status is not None:
        for stream in filter(None, (sys.stdout, sys.stderr)):
            stream.flush()
        os._exit(_status)


if __name__ == "__main__":
    main()
