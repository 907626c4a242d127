"""What a screen of the web page costs the server, in a large home and beside a small one."""

import http.client
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from urllib.parse import urlsplit

from benchmarks import BenchError, homes, journal, processes
from benchmarks.bench import Bench, in_turns
from benchmarks.growth import FINISHED_ITEMS, JOURNAL_ENTRIES
from benchmarks.holon import Holon
from benchmarks.report import Row

SCREENS = {
    "overview": "",
    "week": "activity?days=7",
    "conversation": "agents/main",
    "items": "agents/main/items",
}


def page(bench: Bench) -> Iterator[Row]:
    """CPU time for a screen of the web page, with 1,000 agents, a long journal and many finished items."""
    for name, holon in {
        "1 agent": bench.fleet(1),
        f"{bench.most_agents:,} agents": bench.fleet(bench.most_agents),
        f"{JOURNAL_ENTRIES:,} entries": journal.with_entries(bench.new(Holon), JOURNAL_ENTRIES),
        f"{FINISHED_ITEMS:,} finished items": homes.with_finished_items(bench.new(Holon), FINISHED_ITEMS),
    }.items():
        yield from screens_of(name, holon, bench.repeats(10))


def screens_of(name: str, holon: Holon, repeats: int) -> Iterator[Row]:
    with holon.daemon() as daemon:

        def cost(path: str) -> float:
            before = processes.cpu_seconds(daemon)
            _ask(holon, "GET", f"/ui/{path}", cookie)
            return processes.cpu_seconds(daemon) - before

        link, before = urlsplit(holon.cli("web").output.strip()), processes.cpu_seconds(daemon)
        cookie = _ask(holon, "POST", f"{link.path}?{link.query}").partition(";")[0]
        cost("")
        yield Row("Page, CPU to load it and sign in", name, [processes.cpu_seconds(daemon) - before], "ms")
        found = in_turns({screen: partial(cost, path) for screen, path in SCREENS.items()}, repeats)
    yield from (Row(f"Page, CPU for the {screen}", name, outcome, "ms") for screen, outcome in found.items())


def _ask(holon: Holon, method: str, path: str, cookie: str = "") -> str:
    """Gives the cookie that the response sets."""
    with closing(http.client.HTTPConnection("127.0.0.1", holon.port, timeout=60)) as connection:
        connection.request(method, path, headers={"Cookie": cookie, "Origin": f"http://127.0.0.1:{holon.port}"})
        response = connection.getresponse()
        response.read()
    if response.status >= 400:
        raise BenchError(f"{urlsplit(path).path} was answered with {response.status}")
    return response.getheader("Set-Cookie", "")
