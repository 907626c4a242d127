"""Checks of a home's set-up. They change nothing, and each finding that is not "ok" holds its remedy."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from holon.core.errors import HolonError, explain
from holon.drivers import daemon
from holon.home import address
from holon.home.layout import DEFAULT_AGENT, Agent, Home
from holon.home.store import Store
from holon.ops import reports


class Finding(NamedTuple):
    level: Literal["ok", "warning", "problem"]
    topic: str
    text: str


def examine(home: Home) -> list[Finding]:
    agents = home.all_agents() or [home.agent(DEFAULT_AGENT)]
    return [
        *_driver_findings(home),
        *callback_findings(home),
        *(finding for agent in agents for finding in _agent_findings(agent)),
    ]


def callback_findings(home: Home) -> Iterator[Finding]:
    try:
        warning = address.reach_warning(home)
    except HolonError as error:
        yield Finding("warning", "callbacks", str(error))
        return
    yield Finding("warning" if warning else "ok", "callbacks", warning or address.public_url(home))
    if (listening := address.listening(home)) is None:
        yield Finding("warning", "listener", "nothing is listening for callbacks; `holon daemon start` starts a server")
    elif listening.trouble:
        yield Finding("problem", "listener", listening.trouble)


def _driver_findings(home: Home) -> Iterator[Finding]:
    if (pid := daemon.pid_of(home)) is None:
        yield Finding("warning", "driver", "nothing wakes the agents; type `holon daemon start`")
    else:
        yield Finding("ok", "driver", f"the daemon is running, pid {pid}")


def _agent_findings(agent: Agent) -> Iterator[Finding]:
    topic = f"agent {agent.name}"
    try:
        view = Store(agent).view()
        problems = reports.problems(view)
        yield from (Finding("problem", topic, problem) for problem in problems)
        if view.ledger.parked:
            yield Finding("problem", topic, f"parked: {view.ledger.parked}")
        elif not problems:
            yield Finding("ok", topic, f"runs on {reports.engine(agent)}")
    except (HolonError, OSError) as error:
        yield Finding("problem", topic, explain(error))
