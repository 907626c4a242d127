"""Letters as messages that fit a service."""

from bisect import bisect_left
from collections.abc import Sequence

from holon.channels.base import Channel, Outgoing
from holon.core import page_paths
from holon.core.briefs import summary_in
from holon.core.letters import Letter
from holon.core.notices import command
from holon.core.text import one_line, printable, verbatim
from holon.core.tickets import without_tickets

MOST_PARTS = 4
LONGEST_PART = 100_000  # characters, whatever the service takes
REPEAT = "(This may be a repeat.)\n"

_TITLES = {
    "question": "{agent} asks",
    "approval": "{agent} asks for approval",
    "blocked": "{agent} is blocked",
    "failure": "{agent} has a problem",
    "warning": "A warning from {agent}",
    "reply": "{agent}",
    "response": "Holon",
}


def title_of(letter: Letter) -> str:
    if letter.kind == "brief":
        proof = {True: ", verified", False: ", not verified", None: ""}[letter.verified]
        return f"{letter.agent}: {letter.work_item} {letter.outcome}{proof}"
    return _TITLES[letter.kind].format(agent=letter.agent)


def parts_of(
    channel: Channel, letters: Sequence[Letter], name: str, ticket: str, public_url: str = ""
) -> list[Outgoing]:
    """Each leaves room for `REPEAT`. Several letters are a digest."""
    first, link = letters[0], _link(public_url, letters)
    is_urgent = any(letter.event in ("question", "failure") or letter.outcome == "failed" for letter in letters)
    blank = Outgoing(name, title_of(first), "", is_urgent, first.thread, ticket)
    if len(letters) > 1:
        digest = blank._replace(title=f"{len(letters)} pieces of news")
        return _split(channel, digest, _digest(letters), link, "`holon status` and `holon tail`")
    if first.kind == "approval":
        return _approval(channel, blank, first, link)
    text, rest = _plain(first.text), f"`{command('transcript', first.agent)}`"
    if first.asks:
        return _split(
            channel, blank, text, f"{link}\n\n{channel.HOW_TO_ANSWER} with your answer. [{ticket}]", "`holon status`"
        )
    return _split(channel, blank, f"{text}\n\n{first.remedy}".rstrip(), link, rest)


def instead_of(refused: Outgoing, cause: str) -> Outgoing:
    text = f"The service has refused this message ({one_line(cause, 300)}). `holon status` and `holon tail` show it."
    return Outgoing(f"{refused.id}.refused", refused.title, text, refused.is_urgent)


def _link(public_url: str, letters: Sequence[Letter]) -> str:
    """To the web page. Only notices have one, since a reply is whole in itself."""
    if not public_url or all(letter.kind in ("reply", "response") for letter in letters):
        return ""
    path = page_paths.of_letter(letters[0]) if len(letters) == 1 else ""
    return f"\n\n{public_url.rstrip('/')}{page_paths.ROOT}{path}"


def _approval(channel: Channel, blank: Outgoing, letter: Letter, link: str) -> list[Outgoing]:
    """Only a command that is shown whole can be approved from here."""
    how = f'{link}\n\n{channel.HOW_TO_ANSWER} with "approve" or "deny". [{blank.ticket}]'
    whole = blank._replace(text=verbatim(letter.text) + how, has_buttons=True)
    if _fits(channel, whole):
        return [whole]
    advice = f"The command is too long to show whole, so settle it at a terminal:\n{letter.remedy}"
    text = f"{advice}\n\n{_plain(verbatim(letter.text))}"
    return _split(channel, blank._replace(ticket=""), text, link, "`holon status`")


def _digest(letters: Sequence[Letter]) -> str:
    """Failures come first, since the end may be cut off."""
    ordered = sorted(letters, key=lambda letter: letter.event != "failure" and letter.outcome != "failed")
    lines = [
        f"- {title_of(letter)}: {one_line(summary_in(letter.text) if letter.kind == 'brief' else letter.text, 160)}"
        for letter in ordered
    ]
    return _plain("\n".join(lines))


def _plain(text: str) -> str:
    """A ticket in a model's words would turn a reply to them into an answer to something else."""
    return without_tickets(printable(text))


def _split(channel: Channel, blank: Outgoing, text: str, ending: str, where_the_rest_is: str) -> list[Outgoing]:
    """Each part has the `ending`, so that a reply to any of them counts."""
    parts: list[Outgoing] = []
    while text or not parts:
        number = len(parts) + 1
        part = blank._replace(id=f"{blank.id}.{number}", title=f"{blank.title} (continued)") if parts else blank
        if number == MOST_PARTS and _room(channel, part, text, ending) < len(text):
            ending = f"\n\n[Cut short here. For the rest, see {where_the_rest_is}.]{ending}"
        room = _room(channel, part, text, ending)
        if room < len(text) and (line_end := text.rfind("\n", room // 2, room)) > 0:
            room = line_end + 1
        parts.append(part._replace(text=text[:room].rstrip("\n") + ending))
        text = text[room:] if number < MOST_PARTS else ""
    return parts


def _room(channel: Channel, part: Outgoing, text: str, ending: str) -> int:
    lengths = range(1, min(len(text), LONGEST_PART) + 1)
    return bisect_left(lengths, True, key=lambda length: not _fits(channel, part._replace(text=text[:length] + ending)))


def _fits(channel: Channel, part: Outgoing) -> bool:
    return len(part.text) <= LONGEST_PART + 1000 and channel.fits(part._replace(text=REPEAT + part.text))
