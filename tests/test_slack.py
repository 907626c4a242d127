"""The Slack channel against a stand-in, and both of them against slack-sdk."""

import inspect
import json
from collections import Counter
from contextlib import closing
from datetime import UTC, datetime

import pytest
from slack_sdk import WebClient
from slack_sdk.errors import SlackApiError
from slack_sdk.http_retry.builtin_handlers import RateLimitErrorRetryHandler
from slack_sdk.models import blocks as sdk
from support.channels.slack import BOT, CHANNEL, DIRECT, OPERATOR, STRANGER, TOKEN, UNJOINED, SlackService
from support.channels.stand_in import Answer

from holon.channels import slack
from holon.channels.base import ChannelError, Outgoing, Threads
from holon.channels.slack import Slack
from holon.core.channel_settings import ChannelSettings
from holon.work.enclosures import LARGEST

LONG_AGO = datetime(2020, 1, 1, tzinfo=UTC)
TICKET = "hq-abcdefghijkm"
NOTE = Outgoing("n", "main", "Done")
QUESTION = Outgoing("q", "main asks", f"A & B? {TICKET}", ticket=TICKET)
APPROVAL = Outgoing("a", "main needs approval", f"make >log\n{TICKET}", ticket=TICKET, has_buttons=True)


@pytest.fixture
def service(tmp_path):
    with closing(SlackService(tmp_path)) as service:
        yield service


@pytest.fixture
def channel(service):
    return connect(service)


class Time:
    """Passes only in the channel's sleeps. `events` are what happens meanwhile, by the second."""

    def __init__(self):
        self.now = 0
        self.events = {}

    def monotonic(self):
        return self.now

    def sleep(self, seconds):
        self.now += seconds
        for second in [second for second in self.events if second <= self.now]:
            self.events.pop(second)()


@pytest.fixture
def time(monkeypatch):
    monkeypatch.setattr(slack, "time", time := Time())
    return time


def connect(service, token=TOKEN, **settings):
    return Slack(ChannelSettings(**service.settings | settings), token)


def receive(channel, cursor="", asking=(), wait=0, since=LONG_AGO, recent=()):
    return channel.receive(cursor, since, Threads(asking, [*asking, *recent]), wait)


def progress_in(cursor):
    """Without the place in the older history, which goes round and round."""
    return cursor and json.loads(cursor) | {"older": ""}


def texts(arrivals):
    return [message.text for message in arrivals.messages]


def drain(service, cursor="", asking=()):
    """The batches of polls, each from a new process as under cron, until one changes nothing; and the last cursor."""
    batches = []
    while progress_in((arrivals := receive(connect(service), cursor, asking)).cursor) != progress_in(cursor):
        batches.append(texts(arrivals))
        cursor = arrivals.cursor
    assert not arrivals.messages
    return batches, cursor


def joined(batches):
    return [text for batch in batches for text in batch]


def bury(service, count):
    for _ in range(count):
        service.say("noise", bot_id="B0OTHER")


def failure(call, *arguments, **options):
    with pytest.raises(ChannelError) as caught:
        call(*arguments, **options)
    assert TOKEN not in str(caught.value)
    return caught.value


def test_a_reply_in_a_questions_thread_brings_back_that_question(service, channel):
    name = channel.send(QUESTION)
    channel.send(APPROVAL)
    root = service.reply(service.seen()[0], "Hm")
    (first,), cursor = receive(channel)
    assert (first.text, first.sender, first.replies_to) == ("Hm", OPERATOR, [name])
    hint = channel.send(NOTE._replace(thread=first.thread))
    service.reply(service.seen()[-1], "A")
    (second,) = receive(channel, cursor).messages
    assert (service.seen()[-1].in_reply_to, second.replies_to) == (root, [hint, name])
    assert first.quoted == second.quoted == f"main asks\n\nA & B? {TICKET}"


def test_a_prompts_thread_goes_on_but_a_question_starts_its_own(service, channel):
    root = service.say(f"Do it {TICKET}")
    (prompt,), cursor = receive(channel)
    name = channel.send(NOTE._replace(thread=prompt.thread))
    channel.send(QUESTION._replace(thread=prompt.thread))
    service.reply(service.seen()[0], "And more")
    (more,) = receive(channel, cursor).messages
    assert (more.thread, more.replies_to, more.quoted) == (prompt.thread, [name], "")
    assert [seen.in_reply_to for seen in service.seen()] == [root, None]


def test_only_the_next_cursor_acknowledges_and_an_edit_is_not_new(service, channel):
    root = service.say("one")
    service.say("two", thread_ts=root)
    service.say("three")
    service.say("four", thread_ts=root, subtype="thread_broadcast")
    lost_in_a_crash, arrivals = receive(channel), receive(channel)
    assert texts(lost_in_a_crash) == texts(arrivals) == ["one", "two", "three", "four"]
    assert len({message.id for message in lost_in_a_crash.messages + arrivals.messages}) == 4
    service.channels[DIRECT][root] |= {"text": "edited", "edited": {"user": OPERATOR}}
    polls = service.polls
    assert receive(channel, arrivals.cursor) == ([], arrivals.cursor)
    assert service.polls == polls + 1


@pytest.mark.parametrize(("count", "longest_page"), [(100, 999), (101, 999), (199, 999), (450, 999), (120, 15)])
def test_a_backlog_comes_whole_in_order_and_in_bounded_batches(service, count, longest_page):
    service.longest_page = longest_page
    for number in range(count):
        service.say(str(number))
    batches, _ = drain(service)
    assert joined(batches) == [str(number) for number in range(count)]
    assert max(map(len, batches)) <= 100


def test_many_threads_and_a_long_one_come_once_and_the_cursor_stays_small(service, channel):
    name = channel.send(QUESTION)
    roots = [service.say(f"root {number}") for number in range(130)]
    for root in roots:
        service.say(f"in {root}", thread_ts=root)
    for number in range(250):
        service.say(str(number), thread_ts=roots[-1])
    batches, cursor = drain(service, asking=[name])
    assert (len(joined(batches)), len(set(joined(batches))), len(cursor) < 3000) == (510, 510, True)

    service.say("late", thread_ts=roots[0], subtype="thread_broadcast")
    service.say("later", thread_ts=roots[-1])
    assert drain(service, cursor, [name])[0] == [["late", "later"]]


def test_an_old_questions_answer_survives_the_dropping_of_marks(service, channel, time):
    old = [channel.send(QUESTION) for _ in range(3)]
    bury(service, 100)
    _, cursor = drain(service)
    for seen in service.seen():
        service.reply(seen, "answer")
    for _ in range(101):
        service.say("reply", thread_ts=service.say("root"))
    heard = []
    for _ in range(30):  # each a paced look, which reads one old thread at most, and none while there is news
        arrivals = receive(channel, cursor, old, wait=0.1)
        heard, cursor = heard + texts(arrivals), arrivals.cursor
    assert Counter(heard) == {"answer": 3, "root": 101, "reply": 101}


def test_answers_are_found_however_old_their_questions_are(service, channel):
    names = [channel.send(QUESTION) for _ in range(8)]
    bury(service, 250)
    _, cursor = drain(service)
    service.delete(service.seen()[0].raw["ts"])
    for seen in service.seen()[1:]:
        service.reply(seen, "yes")
    arrivals = receive(connect(service), cursor, ["C0EARLIER:1.0:1.0", *names])
    assert [message.replies_to for message in arrivals.messages] == [[name] for name in names[1:]]


@pytest.mark.parametrize(("buried_under", "delay"), [(0, 1.3), (14, 1.3), (40, 1.3), (98, 1.3), (150, 5.2)])
def test_a_waiting_poll_notices_an_answer_soon_within_the_rate_limit(service, channel, time, buried_under, delay):
    others = [channel.send(NOTE) for _ in range(3)]
    names = [channel.send(QUESTION), channel.send(QUESTION)][::-1]
    bury(service, buried_under)
    _, cursor = drain(service)
    service.requests.clear()
    time.events[60.1] = lambda: service.reply(service.seen()[-2], "yes")
    while not (arrivals := receive(connect(service), cursor, names, wait=25, recent=others)).messages:
        assert (progress_in(arrivals.cursor), time.now < 90) == (progress_in(cursor), True)
    assert time.now - 60.1 <= delay
    assert max(Counter(request.method for request in service.requests).values()) <= 1 + time.now * 50 / 60


@pytest.mark.parametrize("wait", [0, 0.1])
def test_a_reply_in_a_thread_that_nothing_names_is_found_once_however_old(service, time, wait):
    roots = [service.say("root") for _ in range(12)]
    theirs = service.say("root", stranger=True)
    bury(service, 350)
    _, cursor = drain(service)
    for root in (*roots, theirs):
        service.say(f"in {root}", thread_ts=root)
    heard = []
    for _ in range(9):  # three times round the three older pages
        arrivals = receive(connect(service), cursor, wait=wait)
        heard, cursor = heard + texts(arrivals), arrivals.cursor
    assert sorted(heard) == [f"in {root}" for root in roots]


def test_a_poll_asks_for_old_threads_once_however_many_batches_it_takes(service, channel):
    names = [channel.send(NOTE) for _ in range(20)]
    bury(service, 250)
    _, cursor = drain(service)
    service.requests.clear()
    cursor = receive(channel, cursor, recent=names).cursor
    assert receive(channel, cursor, recent=names).cursor == cursor
    assert (len(service.asked("conversations.replies")), len(service.asked("conversations.history"))) == (8, 3)


def test_what_was_said_in_a_channel_before_it_became_holons_is_no_prompt(service, channel, clock):
    cursor = receive(channel).cursor
    service.say("to a colleague", channel=CHANNEL)
    clock.advance(days=1)
    name = connect(service, to=CHANNEL).send(QUESTION)
    service.reply(service.seen()[0], "answer")
    clock.advance(hours=1)
    service.say("prompt", channel=CHANNEL)
    assert texts(receive(connect(service, to=CHANNEL), cursor, [name])) == ["answer", "prompt"]


@pytest.mark.parametrize("cursor", ["", "{", '{"channel": "C0EARLIER", "top": "9", "floor": "9"}'])
def test_without_a_cursor_that_fits_only_what_came_since_counts(service, channel, cursor):
    root = service.say("old")
    since = datetime.fromtimestamp(float(service.say("old reply", thread_ts=root)), UTC)
    service.say("new reply", thread_ts=root)
    service.say("new")
    assert texts(receive(channel, cursor, since=since)) == ["new reply", "new"]


def test_bots_odd_messages_and_talk_between_people_are_passed_over(service):
    channel = connect(service, to=CHANNEL)
    channel.send(NOTE)

    def say(text, **fields):
        return service.say(text, channel=CHANNEL, is_raw=True, **fields)

    say("by an app in the operator's name", bot_id="B0OTHER")
    say("has joined", subtype="channel_join")
    say("odd", attachments="not a list")
    say(f"<@{STRANGER}> lunch?")
    theirs = say("a stranger's", stranger=True)
    say("to the stranger", thread_ts=theirs)
    say("to the stranger and the channel", thread_ts=theirs, subtype="thread_broadcast")
    say("under a deleted prompt", thread_ts=(deleted := say("deleted")))
    service.delete(deleted, CHANNEL)
    say(f"<@{BOT}>: half \ud83d")
    assert [(message.sender, message.text) for message in receive(channel).messages] == [
        (STRANGER, "a stranger's"),
        (OPERATOR, "under a deleted prompt"),
        (OPERATOR, "half \ufffd"),
    ]


@pytest.mark.parametrize(
    ("sent", "typed"),
    [
        ("a &amp;&amp; b &lt;c&gt; &amp;lt; &copy;", "a && b <c> &lt; &copy;"),
        ("<https://example.org/?a=1&amp;b=2>", "https://example.org/?a=1&b=2"),
        ("edit <http://setup.py|setup.py> for <mailto:a@example.org|a@example.org>", "edit setup.py for a@example.org"),
        ("<https://example.org/a|this page>", "this page (https://example.org/a)"),
        ("<@U0X> in <#C0X|general> <#C0Y|> <!here> <!subteam^S0|@ops>", "@U0X in #general #C0Y @here @ops"),
    ],
)
def test_a_message_reads_as_it_was_typed(service, channel, sent, typed):
    service.say(sent, is_raw=True)
    assert texts(receive(channel)) == [typed]


def test_files_and_shared_messages_are_fetched_only_on_request(service, channel):
    shared = {"is_share": True, "text": f"approve &amp; {TICKET}", "files": [service.file("b.txt", b"B")]}
    service.say("Look", {"a.png": b"A"}, attachments=[shared, {"text": "A link's preview"}])
    (message,) = receive(channel).messages
    assert (message.text, message.quoted, service.asked("file")) == ("Look", "", [])
    words = f"approve & {TICKET}".encode()
    assert message.fetch_files() == [("a.png", b"A"), ("shared message", words), ("b.txt", b"B")]
    service.scopes.remove("files:read")
    assert b"give the app the scope files:read" in message.fetch_files()[0].data
    service.is_down = True
    failure(message.fetch_files)


def test_what_cannot_be_read_leaves_a_note_and_the_token_goes_nowhere_else(service, channel, tmp_path):
    with closing(SlackService(tmp_path)) as elsewhere:
        files = {
            "over 16 MiB": service.file("a.log", b"") | {"size": LARGEST + 1},
            "only text and images": service.file("clip.m4a", b""),
            "not kept in Slack": elsewhere.file("sheet", b""),
            "is not kept": {"url_private": f"{service.url}@{elsewhere.url.removeprefix('http://')}/files-pri/file"},
            "deleted": {"mode": "tombstone", "name": None},
            "HTTP 404": {"url_private": f"{service.url}/files-pri/gone"},
        }
        service.channels[DIRECT][service.say("")]["files"] = list(files.values())
        notes = [file.data.decode() for file in receive(channel).messages[0].fetch_files()]
    assert [sign in note for sign, note in zip(files, notes, strict=True)] == [True] * 6
    assert (elsewhere.requests, service.asked("file")) == ([], [])


def test_a_models_text_stays_text_and_a_command_is_exact(service, channel):
    text = "<!channel> <@U0X> @here *a* :smile: <https://example.org|b> &amp; ```"
    channel.send(NOTE._replace(text=text))
    channel.send(APPROVAL._replace(text=f"{text}\r"[::-1]))
    note, approval = service.seen()
    assert (note.text, approval.text) == (f"main\n\n{text}", f"main needs approval\n\n\\r{text[::-1]}")
    assert "<" not in note.raw["text"] + approval.raw["text"]
    assert {note.raw[key] for key in ("mrkdwn", "link_names", "unfurl_links", "unfurl_media")} == {"false"}
    assert approval.raw["blocks"][0]["elements"][0]["type"] == "rich_text_preformatted"


@pytest.mark.parametrize(("letter", "most"), [("a", 3994), ("я", 1997), ("&", 798)])
def test_what_fits(channel, letter, most):
    assert [channel.fits(NOTE._replace(text=letter * count)) for count in (most, most + 1)] == [True, False]


def says(error):
    return Answer(200, {"ok": False, "error": error})


@pytest.mark.parametrize(
    ("fault", "sign", "is_doubtful", "is_refusal", "retry_after", "taken"),
    [
        ("error", "HTTP 500", True, False, 0, 0),
        ("taken-then-error", "HTTP 500", True, False, 0, 1),
        ("hang-up", "cannot be reached", True, False, 0, 0),
        ("rate-limit", "fewer calls", False, False, 7, 0),
        (Answer(429, b"", {"Retry-After": "soon"}), "fewer calls", False, False, 30, 0),
        ("refuse", "invalid_blocks", False, True, 0, 0),
        (says("restricted_action_thread_locked"), "thread_locked", False, True, 0, 0),
        (says("fatal_error"), "fatal_error", True, False, 0, 0),
        (says("is_archived"), "change `to`", False, False, 0, 0),
        (says(f"no {TOKEN}"), "no …", False, False, 0, 0),
        (Answer(200, b"<html>Sign in</html>"), "check url", True, False, 0, 0),
    ],
)
def test_a_failed_send_says_what_may_be_done(
    service, channel, fault, sign, is_doubtful, is_refusal, retry_after, taken
):
    service.faults.append(fault)
    service.retry_after = 7
    error = failure(channel.send, NOTE)
    assert sign in str(error)
    assert (error.is_doubtful, error.is_refusal, error.retry_after) == (is_doubtful, is_refusal, retry_after)
    assert len(service.seen()) == taken


def test_a_thread_in_a_channel_that_was_left_is_refused_but_not_for_a_wrong_token(service, channel):
    reply = NOTE._replace(thread=f"{UNJOINED}:1.0")
    assert failure(channel.send, reply).is_refusal
    assert not failure(connect(service, "xoxb-wrong").send, reply).is_refusal


@pytest.mark.parametrize("fault", ["error", "hang-up", "rate-limit", says("internal_error")])
def test_a_poll_that_fails_halfway_loses_nothing(service, channel, fault):
    _, cursor = receive(channel)
    service.say("two", thread_ts=service.say("one"))
    service.poll_faults += [None, fault]
    failure(receive, channel, cursor)
    assert texts(receive(channel, cursor)) == ["one", "two"]


def test_check_names_what_is_wrong_and_sends_nothing(service, channel):
    assert channel.check() == f"@holon in Workspace can read and write {DIRECT}"
    assert "Bot User OAuth Token" in str(failure(connect(service, "xoxb-wrong").check))
    assert "/invite" in str(failure(connect(service, to=UNJOINED).check))
    assert "member id" in str(failure(connect(service, allow=["U0NOBODY"]).check))
    for scope in ("im:history", "im:write", "files:read", "chat:write"):
        service.scopes.remove(scope)
        assert f"add the bot scope {scope}" in str(failure(connect(service).check))
    assert service.seen() == []


@pytest.mark.parametrize(
    ("settings", "sign"),
    [
        ({"token": ""}, "xoxb-"),
        ({"token": "xoxp-of-a-user"}, "xoxb-"),
        ({"token": f"{TOKEN}\nX: y"}, "xoxb-"),
        ({"allow": ["@name"]}, "not a member id"),
        ({"allow": []}, "nowhere to write to"),
        ({"to": "#general"}, "a channel's id"),
    ],
)
def test_wrong_settings_are_named(service, settings, sign):
    assert sign in str(failure(connect, service, **settings))


def test_the_sdk_understands_the_stand_in(service):
    client = WebClient(TOKEN, base_url=f"{service.url}/api/", retry_handlers=[])
    assert client.auth_test()["user_id"] == BOT
    direct = client.conversations_open(users=[OPERATOR])["channel"]["id"]
    root = client.chat_postMessage(channel=direct, text="root")["ts"]
    replies = [service.say(str(number), thread_ts=root) for number in range(3)]
    others = [service.say(str(number)) for number in range(4)]

    def listed(pages):
        return [message["ts"] for page in pages for message in page["messages"]]

    assert listed(client.conversations_history(channel=direct, limit=2)) == [*others[::-1], root]
    assert listed(client.conversations_history(channel=direct, latest=others[0], inclusive=True)) == [others[0], root]
    assert listed(client.conversations_replies(channel=direct, ts=root, oldest=replies[0])) == [root, *replies[1:]]

    service.faults += ["rate-limit", "refuse", None]
    for status, error in [(429, "ratelimited"), (200, "invalid_blocks"), (200, "not_in_channel")]:
        with pytest.raises(SlackApiError) as caught:
            client.chat_postMessage(channel=UNJOINED, text="a")
        assert (caught.value.response.status_code, caught.value.response["error"]) == (status, error)
    service.retry_after = 0
    service.faults.append("rate-limit")
    client.retry_handlers.append(RateLimitErrorRetryHandler())
    assert client.chat_postMessage(channel=direct, text="after a wait")["ok"]


def test_the_sdk_understands_all_that_holon_sends(service, channel):
    channel.send(APPROVAL)
    for _ in range(101):
        service.reply(service.seen()[0], "a")
    bury(service, 100)
    channel.send(NOTE._replace(thread=receive(channel).messages[0].thread))
    service.longest_page = 40
    receive(channel)

    keys = {(request.method, key) for request in service.requests for key in request.values}
    assert {"thread_ts", "latest", "oldest", "cursor", "users"} <= {key for _, key in keys}
    for method, key in keys:  # not by binding, since every method also takes **kwargs
        assert key in inspect.signature(getattr(WebClient, method.replace(".", "_"))).parameters
    kinds = (sdk.RichTextPreformattedElement, sdk.RichTextSectionElement)
    for values, seen, kind in zip(service.asked("chat.postMessage"), service.seen(), kinds, strict=True):
        block = sdk.RichTextBlock(elements=[kind(elements=[sdk.RichTextElementParts.Text(text=seen.text)])])
        assert json.loads(values["blocks"]) == [block.to_dict()]
