"""What a shell offers when Tab is pressed."""

from collections.abc import Iterable
from contextlib import suppress

import click

from holon.cli import context
from holon.core.errors import HolonError
from holon.home import skills, templates
from holon.home.store import Store
from holon.views import names


def candidates(ctx: click.Context, kind: str, incomplete: str) -> list[str]:
    with ctx.scope(cleanup=False), suppress(HolonError, OSError):
        return sorted({name for name in _names(kind) if name.startswith(incomplete)})
    return []


def _names(kind: str) -> Iterable[str]:
    if kind == "agent":
        return context.the_home().agent_names()
    if kind == "template":
        return templates.available(context.the_home())
    if kind == "skill":
        return skills.by_name(context.the_owner().skills)
    agents = context.the_agents() if kind in ("question", "approval") else [context.the_agent()]
    return [name for agent in agents for name in names.ids(Store(agent).view(), kind)]
