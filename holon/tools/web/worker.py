"""The process that makes one request: an order comes on stdin, and the outcome goes to stdout."""

import gc
import resource
import sys
from contextlib import suppress

from msgspec import msgpack

from holon.core.errors import HolonError
from holon.system.time_limit import OutOfTime, time_limit
from holon.tools.web import download, reading
from holon.tools.web.exchange import Answer, Failure, Order

# The kernel keeps these even if the parent has been killed.
LIMITS = {resource.RLIMIT_AS: 2**30, resource.RLIMIT_CPU: 60, resource.RLIMIT_CORE: 0}


def carry_out(order: Order) -> Answer | Failure:
    try:
        with time_limit(order.download_seconds):
            got = download.get(order)
    except HolonError as error:
        return Failure(str(error))
    except OutOfTime:
        remedy = "try again later, or use another source"
        return Failure(f"the server did not finish its answer in {order.download_seconds:g} s; {remedy}")
    document = reading.read(got, order.conversion_seconds)
    return Answer(
        url=got.url, status=got.status, media_type=got.media_type, retry_after=got.retry_after, document=document
    )


def main() -> None:
    gc.set_threshold(50_000)  # a page's tree has many objects, and none is garbage
    for kind, limit in LIMITS.items():
        with suppress(ValueError):  # a lower limit is in force
            resource.setrlimit(kind, (limit, limit))
    order = msgpack.decode(sys.stdin.buffer.read(), type=Order)
    sys.stdout.buffer.write(msgpack.encode(carry_out(order)))
    gc.freeze()


if __name__ == "__main__":
    main()
