"""The words on a channel that Holon deals with itself, with no model."""

import re
from hashlib import sha256

from holon.actions import control, notices
from holon.core.actors import Actor
from holon.core.channel_settings import ChannelSettings
from holon.core.errors import not_found
from holon.core.notices import Notice
from holon.core.text import one_line, with_detail
from holon.core.times import distance_to
from holon.home import config
from holon.home.layout import Agent, Home
from holon.home.postboxes import Postbox
from holon.home.store import Store
from holon.system import clock
from holon.views import fleet
from holon.work import outbox

MOST_LISTED = 30
MOST_ASKED_AGAIN = 10
HELP = """\
Write anything to prompt {agent}, or start with @NAME for another agent.
To answer a question, reply to it, or send its code with your answer.
status: what the agents are doing; open questions are sent again
stop, start: hold {agent} or let it go on; add a name, or "all"
ack: dismiss what has failed"""


def is_keyword(home: Home, text: str) -> bool:
    """A sentence that only begins with one, such as "stop the server", is a prompt."""
    word, target = _parse(text)
    if word in ("stop", "start"):
        return target in ("", "all") or target in home.agent_names() or text.startswith("/")
    return word in ("status", "ack", "help") and not target


def obey(actor: Actor, box: Postbox, settings: ChannelSettings, text: str, addressee: str, key: str) -> str:
    """Gives the response."""
    word, target = _parse(text)
    carried = [one for one in box.home.all_agents() if one.name == settings.agent or config.is_carried(one, settings)]
    if word == "help" or text == "/start":  # which Telegram sends by itself when a chat is opened
        return HELP.format(agent=addressee)
    if word == "status":
        return _status(box, carried, actor.thread, key)
    if word == "ack":
        return f"Dismissed: {len(notices.acknowledge(actor, carried, None))}."
    names = [agent.name for agent in carried]
    if not (chosen := carried if target == "all" else [one for one in carried if one.name == (target or addressee)]):
        raise not_found("agent", target or addressee, names, 'say "status" to see those of this channel')
    for agent in chosen:
        (control.stop if word == "stop" else control.start)(actor, Store(agent), key)
    listed = one_line(", ".join(agent.name for agent in chosen), 500)
    if word == "start":
        return f"Started: {listed}."
    others = ' Other agents go on; "stop all" holds them too.' if len(chosen) < len(carried) else ""
    return f'Stopped: {listed}. Commands that have begun run on. "start {target or addressee}" undoes this.{others}'


def _parse(text: str) -> tuple[str, str]:
    found = re.fullmatch(r"/?([A-Za-z]+)(?:[ \t]+@?(.+?))?[.!?]*", text)
    target = found[2] or "" if found else ""
    return found[1].lower() if found else "", "all" if target.lower() == "all" else target


def _status(box: Postbox, carried: list[Agent], thread: str, key: str) -> str:
    names = {agent.name for agent in carried}
    agents = [agent for agent in fleet.headlines(box.home) if agent.id in names]
    lines = [with_detail(f"{one.id} is {one.state.replace('_', ' ')}", one_line(one.detail)) for one in agents]
    troubles = [_line(agent, notice) for agent, notice in fleet.troubles_of(agents)]
    for agent, notice in [pair for pair in fleet.notices_of(agents) if pair[1].is_waiting][:MOST_ASKED_AGAIN]:
        if letter := outbox.letter_again(Store(Agent(box.home, agent)).view(), notice, thread):
            box.put(letter, f"again.{sha256(f'{key} {agent} {notice.id}'.encode()).hexdigest()[:24]}")
    cost = sum(agent.cost_today for agent in agents)
    parts = [
        _listed(lines) or "There are no agents yet.",
        _listed(troubles),
        f"Today's cost: {cost:.2f}" if cost else "",
    ]
    return "\n\n".join(filter(None, parts))


def _line(agent: str, notice: Notice) -> str:
    return f"{agent}, {distance_to(notice.since, clock.now())}: {one_line(notice.text, 300)}"


def _listed(lines: list[str]) -> str:
    more = [f"and {len(lines) - MOST_LISTED} more"] if len(lines) > MOST_LISTED else []
    return "\n".join([*lines[:MOST_LISTED], *more])
