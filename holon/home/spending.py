"""The home's spending today. Each agent posts its own total, which its journal can always supply again."""

from contextlib import suppress
from datetime import date

import msgspec

from holon.core.spend import Spent
from holon.home import durable
from holon.home.layout import Agent, scan


def post(agent: Agent, day: date, spent: Spent) -> None:
    folder = agent.home.run / "spent" / day.isoformat()
    if not folder.is_dir():
        from shutil import rmtree

        for earlier in scan(folder.parent):
            if earlier.name < folder.name:
                rmtree(earlier.path, ignore_errors=True)
        durable.make_folder(agent.home.run, 0o700)
        durable.make_folder(folder)
    durable.write_cache(folder / agent.name, msgspec.json.encode(spent))


def of_others(agent: Agent, day: date) -> Spent:
    total = Spent()
    for entry in scan(agent.home.run / "spent" / day.isoformat()):
        if entry.name != agent.name:
            with suppress(OSError, msgspec.MsgspecError), open(entry.path, "rb") as file:
                total = total.plus(msgspec.json.decode(file.read(), type=Spent))
    return total
