"""The home's spending today. Each agent posts its own total, which its journal can always supply again."""

from contextlib import suppress
from datetime import date

import msgspec

from holon.core.spend import Spent
from holon.home import durable
from holon.home.layout import Agent, scan


def post(agent: Agent, family: str, day: date, spent: Spent) -> None:
    folder = agent.home.run / "spent" / day.isoformat()
    if not folder.is_dir():
        from shutil import rmtree

        for earlier in scan(folder.parent):
            if earlier.name < folder.name:
                rmtree(earlier.path, ignore_errors=True)
        durable.make_folder(agent.home.run, 0o700)
        durable.make_folder(folder)
    durable.write_cache(folder / agent.name, msgspec.json.encode((family, spent)))


def of_others(agent: Agent, family: str, day: date) -> tuple[Spent, Spent]:
    """By the rest of the agent's family, which is named after its eldest; and by the rest of the home."""
    kin = everyone = Spent()
    for entry in scan(agent.home.run / "spent" / day.isoformat()):
        if entry.name != agent.name:
            with suppress(OSError, msgspec.MsgspecError), open(entry.path, "rb") as file:
                theirs, spent = msgspec.json.decode(file.read(), type=tuple[str, Spent])
                kin, everyone = kin.plus(spent) if theirs == family else kin, everyone.plus(spent)
    return kin, everyone
