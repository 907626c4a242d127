"""Turning events and notices into letters, and deciding which hooks and channels are owed each."""

from collections.abc import Iterable
from functools import partial

from msgspec.structs import replace

from holon.core import entries as e
from holon.core.briefs import verified_in
from holon.core.callback_tokens import hidden
from holon.core.channel_settings import ChannelSettings, EventKind
from holon.core.errors import HolonError
from holon.core.letters import Letter
from holon.core.notices import Notice, lasting_id, notice_id
from holon.core.questions import may_i
from holon.home import config, followers
from holon.home.layout import Agent, tilde
from holon.home.store import Change, View
from holon.system import clock
from holon.work import hooks
from holon.work.causes import PARKED


def post_event(change: Change, entry: e.Entry) -> None:
    """A brief or a reply, which is told whether or not it is a notice."""
    letter = partial(Letter, agent=change.agent.name, seq=entry.seq, at=entry.at, work_item=change.ledger.current)
    reply = partial(letter, event="reply", kind="reply")
    match entry:
        case e.Briefed():
            brief = letter(event="brief", kind="brief", text=entry.text, work_item=entry.work_item)
            brief = replace(brief, outcome=entry.outcome, verified=verified_in(entry.text))
            _post(change, brief, _addresses(change, entry.work_item))
        case e.TurnEnded(silent=False) if entry.reply:
            _post(change, reply(text=entry.reply), change.ledger.addresses.of_turn)
        case e.Ordered():
            _post(change, reply(text=f"Holon has saved a {entry}"), change.ledger.addresses.of_turn)
        case e.OrdersAppeared():
            _post(change, reply(text=f"Holon has seen that {entry}"), [])


def post_notice_of_event(change: Change, raised: e.Raised, event: e.Entry) -> None:
    """Unless `post_event` has said it all. A channel that takes failures gets a failed brief whole."""
    if isinstance(event, e.Briefed) and event.outcome == "failed":
        letter = replace(_letter_of(change, raised), work_item=event.work_item, outcome="failed")
        hooks.owe(change, replace(letter, verified=verified_in(event.text)))
    elif not isinstance(event, e.Briefed | e.OrdersAppeared):
        post_notice(change, raised, to_hooks=True)


def post_notice(change: Change, raised: e.Raised, *, to_hooks: bool) -> None:
    notice, letter = raised.notice, _letter_of(change, raised)
    teller = _teller_of(change.agent, notice.text) if notice.text in change.ledger.files.problems else change.agent
    if teller.name != change.agent.name:
        change.afterwards.append(teller.ring)
        return
    addresses = _addresses(change, letter.work_item) if notice.is_waiting or notice.subject == PARKED else []
    if to_hooks:
        hooks.owe(change, replace(letter, text=_for_hooks(change, letter)), but_for=notice.subject)
    is_of_a_channel = notice.id == lasting_id(change.agent.name, "channel", notice.subject)
    _mail(change, letter, addresses, but_for=notice.subject if is_of_a_channel else "")


def mail_without_the_journal(agent: Agent, cause: str) -> None:
    """For a wake that has failed, and so can raise no notice. The same cause is told once a day."""
    from holon.home.postboxes import Postbox, channels_of

    now, text = clock.now(), f"It cannot be woken: {hidden(cause)}"
    letter = Letter(agent=agent.name, seq=0, at=now, event="failure", kind="failure", text=text)
    for name, settings in channels_of(agent.home).items():
        box, key = Postbox(agent.home, name), f"{now:%Y%m%d}.{notice_id(agent.name, cause)}"
        if agent.path.is_dir() and _wants(agent, settings, letter) and not box.has_had(key):
            box.put(letter, key)


def ask_again(change: Change, waiting: Iterable[Notice]) -> None:
    """After a rename, since what the channels have been sent leads to the old name."""
    for notice in waiting:
        if letter := letter_again(change, notice, ""):
            _mail(change, letter, [])


def letter_again(view: View, notice: Notice, thread: str) -> Letter | None:
    """For a question that the operator wants to see once more."""
    if (standing := view.ledger.notices.standing.get(notice.id)) is None:
        return None
    return replace(_letter_of(view, e.Raised(notice=notice, seq=standing.seq, at=view.now)), thread=thread)


def _letter_of(view: View, raised: e.Raised) -> Letter:
    notice = raised.notice
    approval = notice.subject if notice.kind == "approval" else ""
    if approval:
        work_item = view.ledger.tasks[approval].spec.work_item
    elif notice.is_waiting:
        work_item = notice.subject
    else:
        work_item = view.ledger.current if notice.subject == PARKED or notice.kind == "warning" else ""
    return Letter(
        agent=view.agent.name,
        seq=raised.seq,
        at=raised.at,
        event="question" if notice.is_waiting else "failure",
        kind=notice.kind,
        text=notice.text,
        notice=notice.id,
        remedy=notice.remedy,
        work_item=work_item,
        approval=approval,
    )


def _for_hooks(view: View, letter: Letter) -> str:
    """Scripts count on these wordings."""
    if letter.approval:
        spec = view.ledger.tasks[letter.approval].spec
        return hidden(f"{may_i(spec)}?\n{spec.command}")
    return f"warning: {letter.text}" if letter.kind == "warning" else letter.text


def _teller_of(agent: Agent, text: str) -> Agent:
    """Every agent has a problem with a file that all share, and the first of them speaks for the rest."""
    home = agent.home
    is_shared = text.startswith(f"{tilde(home.path)}/") and not text.startswith(f"{tilde(home.agents)}/")
    return next(config.agents_here(home), agent) if is_shared else agent


def _addresses(view: View, work_item: str) -> list[e.ReturnAddress]:
    addresses = view.ledger.addresses
    if work_item:
        return addresses.of_item.get(work_item, [])
    return addresses.of_turn if view.ledger.turn else []


def _post(change: Change, letter: Letter, addresses: list[e.ReturnAddress]) -> None:
    is_followed = any(one.follower and followers.is_following(change.agent, one.follower) for one in addresses)
    letter = replace(letter, text=hidden(letter.text), followed=is_followed)
    hooks.owe(change, letter)
    _mail(change, letter, addresses)


def _mail(change: Change, letter: Letter, addresses: list[e.ReturnAddress], but_for: str = "") -> None:
    """What comes of a message on a channel goes back to its thread. A reply then goes nowhere else."""
    channels = _channels(change)
    threads = [(address.channel, address.thread) for address in addresses if address.channel in channels]
    has_been_heard = letter.event == "reply" and (letter.followed or threads)
    is_for_the_parent = change.settings.agent.parent and letter.event in ("brief", "reply")
    if not (has_been_heard or is_for_the_parent):
        answered = {name for name, _ in threads}
        wanting = (name for name, settings in channels.items() if _wants(change.agent, settings, letter))
        threads += [(name, "") for name in wanting if name not in answered and name != but_for]
    for name, thread in threads:
        change.record(e.Mailed(channel=name, letter=replace(letter, thread=thread)))


def _channels(view: View) -> dict[str, ChannelSettings]:
    """`view.settings` will not do, since a slip in agent.toml takes all of them back to their defaults."""
    try:
        return config.read_home_config(view.agent.home).channels
    except HolonError:
        from holon.home.postboxes import channels_of

        return channels_of(view.agent.home)


def _wants(agent: Agent, settings: ChannelSettings, letter: Letter) -> bool:
    events: set[EventKind] = {letter.event, "failure"} if letter.outcome == "failed" else {letter.event}
    return not events.isdisjoint(settings.events) and config.is_carried(agent, settings)
