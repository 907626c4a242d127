"""Run in nanobot's venv: `nanobot ARGUMENTS…` in simulated time. The first argument is the number of heartbeats.

The gateway is the real one, with its own jobs and their schedules. Only its two sleeps are replaced: that of the cron
service until the next job, and that of the agent loop between two scans for idle sessions.
"""

import asyncio
import math
import os
import sys
import time
from datetime import datetime, tzinfo
from functools import cache
from pathlib import Path
from typing import Any

from anthropic._utils import is_given
from anthropic.resources.messages import messages
from nanobot.agent.loop import AgentLoop
from nanobot.agent.skills import SkillsLoader
from nanobot.cli.entry import main as nanobot
from nanobot.cron.service import CronService
from nanobot.utils import helpers

from benchmarks.billing.caching import BYTES_PER_TOKEN
from benchmarks.billing.clock import Clock


class Tokenizer:
    """Counts as the server does. Offline, nanobot cannot fetch tiktoken's table, and takes each byte for a token."""

    def encode(self, text: str) -> list[str]:
        return [text[start : start + BYTES_PER_TOKEN] for start in range(0, len(text), BYTES_PER_TOKEN)]

    def decode(self, tokens: list[str]) -> str:
        return "".join(tokens)


class SimulatedDatetime(datetime):
    @classmethod
    def now(cls, tz: tzinfo | None = None) -> "SimulatedDatetime":
        return cls.fromtimestamp(time.time(), tz)


def use_clock(clock: Clock) -> None:
    time.time = clock.now
    for name, module in list(sys.modules.items()):
        if name.startswith("nanobot.") and vars(module).get("datetime") is datetime:
            vars(module)["datetime"] = SimulatedDatetime


def skip_repeated_work() -> None:
    """These take most of a heartbeat's time, and change no byte of a request."""
    for name in ("list_skills", "get_skill_metadata"):  # it parses every skill many times a turn
        setattr(SkillsLoader, name, cache(getattr(SkillsLoader, name)))
    # The SDK walks the whole request by its type hints, which leaves plain JSON as it is.
    vars(messages)["maybe_transform"] = lambda body, kind: {key: body[key] for key in body if is_given(body[key])}


def drop_archived_messages(sessions: Any) -> None:
    """They are never sent again, but it writes them all out at each save, which gets slower every day."""
    session = sessions.get_or_create("heartbeat")
    if session.last_archived:
        del session.messages[: session.last_archived]
        session.last_archived = 0
        sessions.save(session)


async def run_heartbeats(agent: Any, clock: Clock, count: int) -> None:
    # The heartbeat runs only for a user who has chatted on some channel.
    agent.sessions.save(agent.sessions.get_or_create("websocket:bench"))
    cron, began = agent.cron_service, clock.now()
    while count:
        due = cron._get_next_wake_ms() / 1000
        # Of the scans before a job, only the last can find the heartbeat's session idle for long enough.
        last_scan = due - (due - began) % agent._idle_compact_check_interval_s
        if last_scan > clock.now():
            clock.move_to(last_scan)
            agent._next_idle_compact_check_at = -math.inf
            agent._check_expired_sessions_if_due()
            await asyncio.gather(*agent._background_tasks)
            drop_archived_messages(agent.sessions)
        clock.move_to(due + 0.001)
        last_run = cron.get_job("heartbeat").state.last_run_at_ms
        await cron._on_timer()
        await asyncio.gather(*agent._background_tasks)
        if cron.get_job("heartbeat").state.last_run_at_ms != last_run:
            count -= 1


def main(heartbeats: int) -> None:
    clock = Clock(Path.home())

    async def run(agent: Any) -> None:
        await run_heartbeats(agent, clock, heartbeats)
        os._exit(0)  # the gateway has no end of its own

    use_clock(clock)
    skip_repeated_work()
    helpers._get_token_encoding = Tokenizer
    if heartbeats:
        CronService._arm_timer = lambda service: None
        AgentLoop.run = run
    nanobot()


if __name__ == "__main__":
    main(int(sys.argv.pop(1)))
