"""`holon run --ephemeral`: wait for a slot, see the job through, and clear it away however it ends."""

import os
import signal
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta

from holon.actions import jobs
from holon.admin import ephemeral_agents
from holon.core.actors import Actor
from holon.core.entries import Spent
from holon.drivers import foreground, log
from holon.drivers.foreground import Audience
from holon.home import config, ephemeral, skeleton
from holon.home.layout import Agent, Home
from holon.home.store import Store
from holon.system import locks, processes
from holon.views.endings import Ending

SLOT_POLL_SECONDS = 0.05


def run(
    actor: Actor,
    home: Home,
    plan: jobs.Ephemeral,
    timeout: timedelta | None,
    audience: Audience,
    tell: Callable[[str], None],
) -> Ending:
    """The time that it waits for a slot counts towards `timeout`."""
    deadline = time.monotonic() + timeout.total_seconds() if timeout else float("inf")
    skeleton.set_up_home(home, with_default_agent=False)
    with _slot(home, deadline) as slot:
        if slot is None:
            trouble = "timed out before the job could begin, since daemon.parallel_agents others were running"
            return Ending(Agent(home, plan.payer), "timed_out", trouble=trouble, spent=Spent())
        with _cleared_afterwards(home, slot, tell):
            store, message = jobs.submit_ephemeral(actor, home, slot, plan)
            time_left = timeout and timedelta(seconds=max(deadline - time.monotonic(), 0.001))
            return _as_final(
                foreground.follow(store, foreground.trail_of(message), time_left, audience, always_wake=True)
            )


@contextmanager
def _slot(home: Home, deadline: float) -> Iterator[int | None]:
    slots = range(1, config.parallel_agents(home) + 1)
    while time.monotonic() < deadline:
        for slot in slots:
            with locks.lifetime_lock(ephemeral.slot_lock(home, slot)) as won:
                if won:
                    yield slot
                    return
        time.sleep(SLOT_POLL_SECONDS)
    yield None


@contextmanager
def _cleared_afterwards(home: Home, slot: int, tell: Callable[[str], None]) -> Iterator[None]:
    """By this process; or, if it is killed, by one that it leaves waiting for that."""
    ephemeral_agents.clear(home, slot, tell)
    reading, writing = os.pipe()

    def stand_by() -> int:
        log.detach(home)
        os.read(reading, 1)  # nothing is ever written, so this returns when the command has gone
        ephemeral_agents.clear_abandoned(home, log.say)
        return 0

    stand_in = processes.fork(stand_by, [reading])
    try:
        yield
    finally:
        ephemeral_agents.clear(home, slot, tell)
        os.kill(stand_in, signal.SIGKILL)
        os.waitpid(stand_in, 0)
        os.close(reading)
        os.close(writing)


def _as_final(ending: Ending) -> Ending:
    """Without advice on how to go on, since the agent is about to go."""
    if ending.status == "timed_out":
        return ending._replace(trouble="timed out; the job is called off")
    if ending.question:
        needed = "your approval" if ending.question.kind == "approval" else "you"
        trouble = f"an ephemeral job cannot wait for {needed}, so it is called off; run it without --ephemeral"
        return ending._replace(trouble=trouble)
    if ending.status == "failed" and (parked := Store(ending.agent).view().ledger.control.parked):
        clauses = (clause for clause in parked.reason.split("; ") if ending.agent.name not in clause)
        return ending._replace(trouble="; ".join([*clauses, "the job is called off"]))
    return ending
