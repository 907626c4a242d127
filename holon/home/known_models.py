"""The table of models that Holon ships, and a cache of what their servers have stated."""

from datetime import datetime
from functools import cache
from pathlib import Path

import msgspec

from holon.core.model_facts import Facts
from holon.core.models import Model
from holon.home.layout import Agent
from holon.system import durable

TABLE = Path(__file__).with_name("models.tsv")


class Statement(msgspec.Struct):
    asked_at: datetime
    base_url: str
    facts: Facts


@cache
def decoder() -> msgspec.json.Decoder[dict[str, Statement]]:
    return msgspec.json.Decoder(dict[str, Statement])


@cache
def table() -> str:
    return TABLE.read_text(encoding="utf-8")


def statement_on(agent: Agent, model: Model) -> Statement | None:
    statement = _statements(agent).get(repr(model))
    return statement if statement and statement.base_url == model.base_url else None


def keep_statement(agent: Agent, model: Model, statement: Statement) -> None:
    durable.write_cache(agent.stated_models, msgspec.json.encode(_statements(agent) | {repr(model): statement}))


def _statements(agent: Agent) -> dict[str, Statement]:
    try:
        return decoder().decode(agent.stated_models.read_bytes())
    except (OSError, msgspec.MsgspecError, UnicodeError):
        return {}
