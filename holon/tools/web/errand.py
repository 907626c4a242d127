"""Having a worker process make one request. Unlike a thread, it can be ended whatever a server or a page does to it."""

import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress

from msgspec import msgpack

from holon.core.errors import HolonError
from holon.core.text import one_line
from holon.tools.web.exchange import Answer, Failure, Order

WORKER = [sys.executable, "-P", "-m", "holon.tools.web.worker"]
SPARE_SECONDS = 10  # beyond the worker's own limits, which cannot break into every library call
LOOK_UP_EVERY = 0.05


def run(order: Order, sleep: Callable[[float], None]) -> Answer:
    """`sleep` raises when the call is to be broken off."""
    patience = order.download_seconds + order.conversion_seconds + SPARE_SECONDS
    with subprocess.Popen(WORKER, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as worker:
        try:
            assert worker.stdin
            worker.stdin.write(msgpack.encode(order))  # not as an argument, since `ps` would show a key
            output, complaints = _wait(worker, patience, sleep)
        finally:
            worker.kill()
    if worker.returncode:
        sleep(0)  # the signal that ended the worker may be one that tells us to leave
        cause = one_line(complaints.decode(errors="replace").strip().rpartition("\n")[2], 200)
        raise HolonError(f"the request's process ended early ({cause or worker.returncode}); try once more")
    outcome: Answer | Failure = msgpack.decode(output, type=Answer | Failure)
    if isinstance(outcome, Failure):
        raise HolonError(outcome.message)
    return outcome


def _wait(worker: "subprocess.Popen[bytes]", patience: float, sleep: Callable[[float], None]) -> tuple[bytes, bytes]:
    deadline = time.monotonic() + patience
    while time.monotonic() < deadline:
        with suppress(subprocess.TimeoutExpired):
            return worker.communicate(timeout=LOOK_UP_EVERY)
        sleep(0)
    raise HolonError(f"the request was not finished after {patience:g} s; try again later, or use another source")
