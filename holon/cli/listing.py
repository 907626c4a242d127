"""What the lists of an agent's things share: `--all`, `--since`, and a hint when the rows are another agent's."""

import sys
from collections.abc import Callable, Iterator
from datetime import datetime
from itertools import islice
from typing import Generic, TypeVar

import click

from holon.cli import context, output
from holon.core.errors import HolonError, explain
from holon.core.times import to_the_second
from holon.home.layout import Agent
from holon.home.store import Store
from holon.views.base import as_json

R = TypeVar("R")

MOST_NAMED = 3


class Listing(Generic[R]):
    """`found` has each chosen agent's rows. With --all, one that cannot be read is named, and the rest are listed."""

    def __init__(self, noun: str, rows_of: Callable[[Store], list[R]]) -> None:
        self.noun = noun
        self._rows_of = rows_of
        self._since: datetime | None = context.given("since")
        self._is_of_all = context.wants_all()
        self._unreadable: list[str] = []
        if self._is_of_all:
            self.found = list(self._of_each(context.the_home().all_agents()))
        else:
            self.found = [self._of(context.the_agent())]

    @property
    def rows(self) -> list[R]:
        return [row for _, rows in self.found for row in rows]

    def print(self, columns: output.Columns[R], if_empty: str = "") -> None:
        since = f" since {to_the_second(self._since)}" if self._since else ""
        if self._is_of_all:
            self._print_with_agents(columns, if_empty or f"No agent has any {self.noun}{since}.")
            return
        agent = self.found[0][0].agent
        empty = f"{agent.name} has no {self.noun}{since}."
        if not (self.rows or context.wants_json() or context.named_agent()) and (others := self._others(agent)):
            output.note(f"{empty} Other agents have some ({others}); add --all, or --agent NAME.")
        else:
            output.table(self.rows, columns, if_empty or empty)

    def remark(self, store: Store, text: str) -> None:
        """On stderr, and not beside JSON."""
        if not context.wants_json():
            output.note(f"{store.agent.name}: {text}" if self._is_of_all else text)

    def _print_with_agents(self, columns: output.Columns[R], if_empty: str) -> None:
        pairs = [(store.agent.name, row) for store, rows in self.found for row in rows]
        if context.wants_json():
            output.out_json([{"agent": agent, **as_json(row)} for agent, row in pairs])
        else:
            of_pairs = {heading: _of_second(column) for heading, column in columns.items()}
            output.table(pairs, {"agent": lambda pair: pair[0], **of_pairs}, if_empty)
        for trouble in self._unreadable:
            output.note(f"holon: {trouble}")
        if self._unreadable:
            click.get_current_context().call_on_close(lambda: sys.exit(1))  # once the command's remarks are out

    def _others(self, agent: Agent) -> str:
        others = self._of_each([other for other in agent.home.all_agents() if other.name != agent.name])
        names = list(islice((store.agent.name for store, rows in others if rows), MOST_NAMED + 1))
        return ", ".join(names[:MOST_NAMED]) + (" and more" if len(names) > MOST_NAMED else "")

    def _of_each(self, agents: list[Agent]) -> Iterator[tuple[Store, list[R]]]:
        for agent in agents:
            try:
                yield self._of(agent)
            except (HolonError, OSError) as error:
                self._unreadable.append(f"{agent.name} is left out: {explain(error)}")

    def _of(self, agent: Agent) -> tuple[Store, list[R]]:
        rows = self._rows_of(store := Store(agent))
        if self._since is None:
            return store, rows
        from holon.views.recency import is_recent  # which imports the views of all that can be listed

        return store, [row for row in rows if is_recent(store, row, self._since)]


def _of_second(column: Callable[[R], object]) -> Callable[[tuple[str, R]], object]:
    return lambda pair: column(pair[1])
