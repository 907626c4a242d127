"""Who may speak on a channel, and what their message means: an answer, a word for Holon itself, or a prompt."""

import re
from hashlib import sha256

from holon.actions import conversation, notices
from holon.channels import keywords
from holon.channels.base import ChannelError, Incoming
from holon.core.actors import Actor
from holon.core.channel_settings import ChannelSettings
from holon.core.errors import HolonError, NotFoundError
from holon.core.letters import Letter
from holon.core.text import one_line, storable
from holon.core.tickets import ticket_in, without_tickets
from holon.core.verdicts import verdict_in
from holon.home import config
from holon.home.layout import Agent
from holon.home.postboxes import Parcel, Postbox, Receiving
from holon.home.store import Store
from holon.system import clock
from holon.views import holds
from holon.work import causes
from holon.work.enclosures import Upload
from holon.work.notices import still_asked

ONLY_FILES = "(See what is attached.)"
ECHOED = (
    "Nothing was done, since the same words keep coming back, as from an automatic reply. If it was you, reword it."
)


def act_on(box: Postbox, settings: ChannelSettings, receiving: Receiving, message: Incoming) -> str:
    """Gives why it is ignored, if it is. It is safe to repeat after a crash."""
    sender = one_line(message.sender)
    if not settings.allows(message.sender):
        return f"a message from {sender}, who is not in allow"
    parcels = list(box.sending().parcels.values())
    ticket = ticket_in(message.quoted) or ticket_in(message.text)
    asked = next((parcel for parcel in parcels if ticket and parcel.ticket == ticket), None)
    if not (asked or message.is_authenticated):
        return f"a message from {sender}, for whom the service does not vouch"
    followed = next((parcel for name in message.replies_to for parcel in parcels if name in parcel.parts), None)
    exchange = _Exchange(box, settings, message)
    receiving.echo = receiving.echo.after(message.id, exchange.text, is_reply=bool(message.replies_to))
    if receiving.echo.is_automatic:
        if receiving.echo.is_new:
            exchange.respond(ECHOED)
        return f"a message from {sender}, which seems to be an automatic reply"
    try:
        is_no_answer = message.is_authenticated and (
            _is_for_holon(box, exchange.text, asked) or _has_moved_on(box, message, asked, followed, parcels)
        )
        if ticket and not is_no_answer:
            exchange.answer(asked)
        else:
            exchange.hear(next((parcel.agent for parcel in (followed, asked) if parcel), ""))
    except ChannelError:
        raise
    except HolonError as error:
        exchange.respond(f"Nothing was done: {error}")
    return ""


def _is_for_holon(box: Postbox, text: str, asked: Parcel | None) -> bool:
    """Telegram makes the next message a reply to the question. Without its slash, "stop" may be the answer to one."""
    return keywords.is_keyword(box.home, text) and (text.startswith("/") or bool(asked and asked.is_approval))


def _has_moved_on(
    box: Postbox, message: Incoming, asked: Parcel | None, followed: Parcel | None, parcels: list[Parcel]
) -> bool:
    """A thread still quotes the question that began it, though that is settled and the agent has spoken there since."""
    if ticket_in(message.text) or not (asked and Agent(box.home, asked.agent).path.is_dir()):
        return False
    if asked.is_approval and verdict_in(message.text):  # as a prompt, the model would take that for a permission
        return False
    has_spoken = (followed and followed.thread) or any(one.thread and one.thread == message.thread for one in parcels)
    return bool(has_spoken) and not still_asked(Store(Agent(box.home, asked.agent)).view(), asked.notice, asked.seq)


class _Exchange:
    def __init__(self, box: Postbox, settings: ChannelSettings, message: Incoming) -> None:
        self.box = box
        self.settings = settings
        self.message = message
        self.text = without_tickets(storable(message.text)).strip()
        self.actor = Actor("channel", box.name, message.thread)
        self.key = f"channel:{box.name}:{message.id}"

    def answer(self, asked: Parcel | None) -> None:
        if asked is None:
            self.respond(notices.STALE)
            return
        store, (text, uploads) = Store(self._agent(asked.agent)), self._content(self.text)
        self.respond(notices.reply(self.actor, store, asked.notice, asked.seq, text, uploads, self.key), asked.agent)

    def hear(self, in_thread_of: str) -> None:
        name, text = self._addressee(self.text)
        name = name or in_thread_of or self.settings.agent
        if keywords.is_keyword(self.box.home, text):
            self.respond(keywords.obey(self.actor, self.box, self.settings, text, name, self.key), name)
        else:
            store, (text, uploads) = Store(self._agent(name)), self._content(text)
            if self.key not in store.view().ledger.effects.results:  # before a crash, it may have been an answer
                conversation.prompt(self.actor, store, text, may_answer=False, key=self.key, uploads=uploads)
            if remark := _why_nothing_may_happen(store):
                self.respond(remark, name)

    def respond(self, text: str, agent: str = "") -> None:
        thread, key = self.message.thread, f"re.{sha256(self.key.encode()).hexdigest()[:24]}"
        self.box.put(
            Letter(agent=agent, seq=0, at=clock.now(), event="reply", kind="response", text=text, thread=thread), key
        )

    def _addressee(self, text: str) -> tuple[str, str]:
        found = re.fullmatch(r"(?s)@(\w[\w.-]*?)[:,]?(?:\s+(.*))?", text)
        return (found[1], found[2] or "") if found else ("", text)

    def _agent(self, name: str) -> Agent:
        agent = self.box.home.agent(name)
        if name != self.settings.agent and not config.is_carried(agent, self.settings):
            raise NotFoundError(f"this channel does not carry {name}; add it to channels.{self.box.name}.agents")
        return agent

    def _content(self, text: str) -> tuple[str, list[Upload]]:
        uploads = self.message.fetch_files()
        return text or (ONLY_FILES if uploads else ""), uploads


def _why_nothing_may_happen(store: Store) -> str:
    view = store.view()
    if hold := holds.hold_on(view.agent, view.settings, view.ledger):
        return f'Saved, but {hold.sentence}. From here, "start {view.agent.name}" starts it.'
    if any(question.kind != "blocked" for question in causes.waiting_on_you(view)):
        return f'Passed on as a message. {view.agent.name} still waits on you: reply to what it asked, or say "status".'
    return ""
