"""Agents that last for one job.

Each job has a numbered slot, whose lock its command holds. The job's agents are named after the slot, so whoever wins
that lock may clear away what is there. No list of agents has them, and no driver wakes them.
"""

import os
from pathlib import Path

from holon.core.names import slot_in
from holon.home.layout import Agent, Home
from holon.system import locks


def slot_lock(home: Home, slot: int) -> Path:
    return home.run / f"job{slot}.lock"


def folders(home: Home) -> dict[int, list[str]]:
    """By slot, the names in agents/, with the hidden ones of agents that are half made or half removed."""
    found: dict[int, list[str]] = {}
    for name in os.listdir(home.agents) if home.agents.is_dir() else ():
        if name.startswith(("+", ".+")) and (slot := slot_in(name.removeprefix(".").partition(".")[0])):
            found.setdefault(slot, []).append(name)
    return found


def agents(home: Home) -> list[Agent]:
    return [Agent(home, name) for names in folders(home).values() for name in names if slot_in(name)]


def is_abandoned(agent: Agent) -> bool:
    """Whether it is ephemeral, and its command has died."""
    slot = slot_in(agent.name)
    return slot is not None and locks.holder(slot_lock(agent.home, slot)) is None


def set_payer(home: Home, slot: int, name: str) -> None:
    """Not durable, since no job outlives the machine's uptime."""
    slot_lock(home, slot).with_suffix(".payer").write_text(name, "utf-8")


def payer(agent: Agent) -> str:
    """The name under which its requests count: its own, or that of what its job was modelled on."""
    if slot := slot_in(agent.name):
        return slot_lock(agent.home, slot).with_suffix(".payer").read_text("utf-8")
    return agent.name
