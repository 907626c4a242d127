"""Schemas in the home, from which editors complete keys and values."""

import json

from holon.core.items import WorkItem
from holon.core.records import Record, Values
from holon.core.schemas import schema_of
from holon.core.settings import AgentConfig, HomeConfig
from holon.core.timers import Timer
from holon.home.layout import Home
from holon.system import durable

KINDS: dict[str, tuple[type[Record], str]] = {
    "work-item": (WorkItem, "agents/*/work-items/*.toml"),
    "timer": (Timer, "agents/*/timers/*.toml"),
    "agent": (AgentConfig, "agents/*/agent.toml"),
    "config": (HomeConfig, "config.toml"),
}


def schema(kind: str) -> Values:
    heading = {"$schema": "http://json-schema.org/draft-07/schema#", "title": f"Holon {kind}"}
    return heading | schema_of(KINDS[kind][0], for_files=True)


def write(home: Home) -> None:
    rules = []
    for kind, (_, pattern) in KINDS.items():
        durable.write(home.path / "schemas" / f"{kind}.json", json.dumps(schema(kind), indent=2).encode() + b"\n")
        rules.append(f'[[rule]]\ninclude = ["{pattern}"]\nschema.path = "./schemas/{kind}.json"\n')
    if not (home.path / ".taplo.toml").exists():
        durable.write(home.path / ".taplo.toml", "\n".join(rules).encode())
