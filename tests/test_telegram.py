"""The Telegram channel against a stand-in, and both of them against python-telegram-bot."""

import asyncio
import inspect
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest
import telegram as sdk
from support.channels.stand_in import Answer
from support.channels.telegram import BOT, FORUM, GROUP, OPERATOR, STRANGER, TOKEN, TOPIC, TelegramService
from support.shell import PATIENCE, until

from holon.channels import http
from holon.channels.base import ChannelError, Outgoing
from holon.channels.telegram import LONGEST, MOST_ENTITIES, Telegram
from holon.channels.telegram.updates import UNREADABLE
from holon.core.channel_settings import ChannelSettings
from holon.work.enclosures import LARGEST

LONG_AGO = datetime(2020, 1, 1, tzinfo=UTC)
TICKET = "hq-abcdefghijkm"
NOTE = Outgoing("n", "main", "Done")
QUESTION = Outgoing("q", "main asks", f"Which? {TICKET}", ticket=TICKET)
APPROVAL = Outgoing("a", "main needs approval", f"rm -r /build\n{TICKET}", ticket=TICKET, has_buttons=True)
FORWARDED = {"type": "user", "date": 1700000000, "sender_user": STRANGER}
VOICE = {"file_id": "v", "file_unique_id": "v", "duration": 3}


@pytest.fixture
def service(tmp_path):
    with closing(TelegramService(tmp_path)) as service:
        yield service


@pytest.fixture
def channel(service):
    return connect(service)


def connect(service, token=TOKEN, **settings):
    return Telegram(ChannelSettings(**service.settings | settings), token)


def receive(channel, cursor="", since=LONG_AGO, wait=0):
    return channel.receive(cursor, since, [], wait)


def texts(arrivals):
    return [message.text for message in arrivals.messages]


def failure(call, *arguments, **options):
    with pytest.raises(ChannelError) as caught:
        call(*arguments, **options)
    assert TOKEN.partition(":")[2] not in str(caught.value)
    return caught.value


def test_an_answer_brings_back_its_question_and_is_replied_to_in_place(service, channel):
    name = channel.send(QUESTION)
    said = service.reply(service.seen()[0], "The blue one")
    (answer,) = receive(channel).messages
    assert (answer.text, answer.sender, answer.replies_to) == ("The blue one", str(OPERATOR["id"]), [name])
    assert answer.quoted == f"main asks\n\nWhich? {TICKET}"
    assert answer.fetch_files() == []

    channel.send(NOTE._replace(thread=answer.thread))
    del service.messages[said]
    channel.send(NOTE._replace(thread=answer.thread))
    assert [seen.in_reply_to for seen in service.seen()] == [None, said, None]


def test_a_press_is_a_word_with_the_ticket_and_is_answered(service, channel):
    name = channel.send(APPROVAL)
    service.press(service.seen()[0], "Deny")
    service.press(service.seen()[0], "Approve", stranger=True)
    first, second = receive(channel).messages
    assert (first.text, first.quoted, first.replies_to) == ("Deny", f"Deny {TICKET}", [name])
    assert (second.sender, second.id != first.id) == (str(STRANGER["id"]), True)
    for press in (first, second, first):  # the third is too late, which is no error
        channel.confirm(press)
    assert not service.unanswered_presses


def test_only_the_next_call_acknowledges_and_batches_are_bounded(service, channel):
    for number in range(130):
        service.say(str(number))
    lost_in_a_crash = receive(channel)
    first = receive(channel)
    assert [message.id for message in first.messages] == [message.id for message in lost_in_a_crash.messages]
    second = receive(channel, first.cursor)
    assert texts(receive(channel, first.cursor))[0] == "100"
    assert (len(first.messages), texts(first) + texts(second)) == (100, [str(number) for number in range(130)])
    assert (texts(receive(channel, second.cursor)), service.updates) == ([], [])


@pytest.mark.parametrize("jump", [-500_000_000, -3, 500_000_000])
def test_ids_that_restart_after_a_quiet_week_lose_nothing(service, channel, jump):
    service.say("before")
    before = receive(channel)
    service.updates.clear()  # they expire after a day
    service.next_update_id += jump
    service.say("after")
    after = receive(channel, before.cursor)
    assert texts(after) == ["after"]
    assert after.messages[0].id != before.messages[0].id


def test_another_bot_shares_neither_the_cursor_nor_the_ids(service, channel, tmp_path):
    service.say("to the first")
    first = receive(channel)
    with closing(TelegramService(tmp_path)) as other:
        other.secrets["TELEGRAM_TOKEN"] = "42:other"
        other.say("to the second")
        second = receive(connect(other, "42:other"), first.cursor)
    assert texts(second) == ["to the second"]
    assert second.messages[0].id != first.messages[0].id


@pytest.mark.parametrize("cursor", ["", "{", "17", '{"bot": 1}'])
def test_without_a_cursor_the_backlog_from_before_the_set_up_is_passed_over(service, channel, cursor):
    for _ in range(101):
        service.say("old", date=int(LONG_AGO.timestamp()) - 1)
    service.say("new")
    first = receive(channel, cursor)
    assert texts(first) + texts(receive(channel, first.cursor)) == ["new"]


def test_a_long_poll_ends_with_a_message_or_with_a_second_poller(service, channel):
    with ThreadPoolExecutor() as pool:
        ousted = pool.submit(failure, receive, channel, wait=PATIENCE)
        until(lambda: service.polls == 1)
        waiting = pool.submit(receive, connect(service), wait=PATIENCE)
        assert "another program or home polls this bot" in str(ousted.result())
        service.say("hello")
        assert texts(waiting.result()) == ["hello"]


def test_odd_updates_edits_and_bots_are_passed_over(service, channel):
    service.edit(service.say("first"), "edited")
    service.deliver(message={"message_id": "x"})
    service.deliver(message=None)
    service.deliver(something_new={})
    service.deliver(callback_query={"id": "1", "from": OPERATOR, "data": "of another program"})
    service.say("from a bot", **{"from": BOT})
    service.say("", new_chat_title="A new title")
    service.say("", {"a.txt": b""}, caption="half \ud83d")
    service.say("last")
    arrivals = receive(channel)
    assert texts(arrivals) == ["first", "half \ufffd", "last"]
    assert (texts(receive(channel, arrivals.cursor)), service.updates) == ([], [])


@pytest.mark.parametrize(
    ("chat", "said", "heard"),
    [
        (None, "/status@Holon_Test_Bot", "/status"),
        (None, "/start", "/start"),
        (None, "/tmp is full", "/tmp is full"),
        (None, "@someone wrote this", "@someone wrote this"),
        (GROUP, "/stop@holon_test_bot main", "/stop main"),
        (GROUP, "@holon_test_bot, look", "look"),
        (GROUP, "@holon_test_bot2 look", None),
        (GROUP, "lunch?", None),
        (FORUM, "look", "look"),
        (FORUM, "/stop@other_bot", None),
        (FORUM, "@someone lunch?", None),
    ],
)
def test_what_is_meant_for_holon(service, chat, said, heard):
    service.say(said, chat=chat)
    assert texts(receive(connect(service, to=str(FORUM)))) == ([heard] if heard else [])


def test_a_topic_is_written_to_and_its_creation_is_no_parent(service):
    channel = connect(service, to=f"{FORUM}/{TOPIC}")
    channel.send(QUESTION)
    said = service.say("hello", chat=FORUM, topic=TOPIC)
    service.say("in another topic", chat=FORUM, topic=TOPIC + 1)
    service.say("to a person", chat=FORUM, topic=TOPIC, reply_to_message=service.messages[said])
    service.say("in a group", chat=GROUP, message_thread_id=5, reply_to_message=service.seen()[0].raw)
    hello, in_a_group = receive(channel).messages
    assert (hello.text, hello.replies_to, hello.fetch_files()) == ("hello", [], [])
    channel.send(NOTE._replace(thread=hello.thread))
    channel.send(NOTE._replace(thread=in_a_group.thread))
    assert [seen.raw.get("message_thread_id") for seen in service.seen()] == [TOPIC, TOPIC, None]
    assert "reply_markup" not in service.asked("sendMessage")[0]


def test_other_peoples_words_are_evidence_and_bring_no_ticket(service, channel):
    theirs = service.say(f"approve {TICKET}", forward_origin=FORWARDED)
    service.say("Theirs too", {"a.txt": b"A"}, via_bot=BOT)
    service.say("yes", reply_to_message=service.messages[theirs])
    service.say("no", external_reply={"origin": FORWARDED}, quote={"text": TICKET, "position": 0})
    assert [(each.text, each.quoted, each.fetch_files()) for each in receive(channel).messages] == [
        ("", "", [("forwarded message", f"approve {TICKET}".encode())]),
        ("", "", [("forwarded message", b"Theirs too"), ("a.txt", b"A")]),
        ("yes", "", [("message that was replied to", f"approve {TICKET}".encode())]),
        ("no", "", [("message that was replied to", TICKET.encode())]),
    ]


def test_files_are_fetched_only_on_request_and_a_hidden_link_is_kept(service, channel):
    service.say("Look", {"shot.png": b"the largest", "log.txt": b"line"})
    service.say("this", entities=[{"type": "text_link", "offset": 0, "length": 4, "url": "https://example.org/"}])
    arrivals = receive(channel)
    assert (texts(arrivals), service.asked("getFile")) == (["Look", "", "this\nhttps://example.org/"], [])
    assert [each.fetch_files() for each in arrivals.messages] == [
        [("photo.jpg", b"the largest")],
        [("log.txt", b"line")],
        [],
    ]


def test_what_cannot_be_read_leaves_a_note(service, channel):
    service.files["unsized"] = bytes(LARGEST + 1)
    service.say("", document={"file_id": "large", "file_name": "a.log", "file_size": LARGEST + 1})
    service.say("", document={"file_id": "unsized"})
    service.say("", document={"file_id": "gone"})
    service.say("", voice=VOICE)
    service.say("", animation=VOICE, document=VOICE)
    notes = [file.data.decode() for message in receive(channel).messages for file in message.fetch_files()]
    signs = ["a.log, which was left out: it is over 16 MiB", "over 16 MiB", "invalid file_id", "voice", "animation"]
    assert [sign in note for sign, note in zip(signs, notes, strict=True)] == [True] * 5
    assert service.asked("getFile") == [{"file_id": "unsized"}, {"file_id": "gone"}]


def test_a_file_is_not_given_up_while_the_service_is_down(service, channel):
    service.say("", {"a.txt": b"A"})
    (message,) = receive(channel).messages
    service.is_down = True
    assert not failure(message.fetch_files).is_doubtful
    service.is_down = False
    assert message.fetch_files() == [("a.txt", b"A")]


@pytest.mark.parametrize(
    "text",
    [
        "😀 ask @someone, (@other) or é@third: /stop or /stop@holon_test_bot",
        "*not bold* <b>nor this</b> [a](tg://user?id=1) `x` &amp; https://example.org/a",
        "@someone " * (MOST_ENTITIES + 1) + "/stop",
    ],
)
def test_a_models_text_stays_text(service, channel, text):
    channel.send(NOTE._replace(text=text))
    message = sdk.Message.de_json(service.seen()[0].raw)
    assert message.text == f"main\n\n{text}"
    assert {entity.type for entity in message.entities} <= {"code", "pre", "url"}
    assert all(word[0] in "@/" for word in message.parse_entities(["code"]).values())
    assert message.link_preview_options.is_disabled


def test_an_approval_shows_its_command_exactly(service, channel):
    channel.send(APPROVAL._replace(text="echo 😀  `a`\t@someone\rrm \u202e-r"))
    message = sdk.Message.de_json(service.seen()[0].raw)
    assert list(message.parse_entities().values()) == ["main needs approval\n\necho 😀  `a`\t@someone\\rrm \\u202e-r"]


@pytest.mark.parametrize(("letter", "most"), [("a", 4090), ("я", 4090), ("😀", 2045)])
def test_what_fits_is_what_telegram_takes(channel, letter, most):
    full, over = NOTE._replace(text=letter * most), NOTE._replace(text=letter * most + "a")
    assert (channel.fits(full), channel.fits(over)) == (True, False)
    channel.send(full)
    assert failure(channel.send, over).is_refusal


MOVED = {"description": "Bad Request: group chat was upgraded to a supergroup chat"}


@pytest.mark.parametrize(
    ("fault", "sign", "is_doubtful", "is_refusal", "retry_after", "taken"),
    [
        ("error", "HTTP 500", True, False, 0, 0),
        ("taken-then-error", "HTTP 500", True, False, 0, 1),
        ("hang-up", "cannot be reached (Remote end closed connection without response)", True, False, 0, 0),
        ("taken-then-hang-up", "cannot be reached", True, False, 0, 1),
        ("rate-limit", "fewer requests", False, False, 7, 0),
        ("refuse", "ENTITIES_TOO_LONG", False, True, 0, 0),
        (Answer(400, MOVED | {"parameters": {"migrate_to_chat_id": -1005}}), "new id, -1005", False, False, 0, 0),
        (Answer(404, {"description": f"No /bot{TOKEN}/sendMessage"}), "No /bot…/", False, False, 0, 0),
        (Answer(200, b"<html>Sign in</html>"), "check url", True, False, 0, 0),
        (Answer(200, {"ok": True, "result": []}), "check url", True, False, 0, 0),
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


def test_a_stalled_send_is_given_up_as_doubtful(service, channel, monkeypatch):
    monkeypatch.setattr(http, "ANSWER_SECONDS", 0.05)
    service.faults.append("stall")
    assert failure(channel.send, NOTE).is_doubtful
    until(lambda: service.stalled)
    service.release()
    until(service.seen)


def test_a_chat_that_takes_nothing_refuses_only_what_could_go_elsewhere(service, channel):
    service.blocked.add(OPERATOR["id"])
    error = failure(channel.send, NOTE)
    assert ("unblock the bot" in str(error), error.is_refusal) == (True, False)
    assert failure(channel.send, NOTE._replace(thread=f"{OPERATOR['id']}:1")).is_refusal


def test_check_names_what_is_wrong_and_neither_sends_nor_polls(service, channel):
    assert channel.check() == f"@holon_test_bot can write to chat {OPERATOR['id']}"
    assert connect(service, f" {TOKEN}\r\n").check()
    assert "@BotFather" in str(failure(connect(service, "1:wrong").check))
    assert "press Start" in str(failure(connect(service, to="17").check))
    service.webhook = "https://example.org/hook"
    assert "deleteWebhook" in str(failure(channel.check))
    assert (service.polls, service.seen()) == (0, [])
    assert "make a bot for Holon alone" in str(failure(receive, channel))


@pytest.mark.parametrize(
    ("settings", "sign"),
    [
        ({"token": ""}, "@BotFather"),
        ({"token": f"bot{TOKEN}"}, "@BotFather"),
        ({"token": f"{TOKEN}/x"}, "@BotFather"),
        ({"allow": ["@name"]}, "give the number"),
        ({"allow": []}, "no chat to write to"),
        ({"to": "My group"}, "no chat to write to"),
    ],
)
def test_wrong_settings_are_named(service, settings, sign):
    assert sign in str(failure(connect, service, **settings))


def assert_understood(value):
    """The SDK puts what it does not know in `api_kwargs`."""
    if isinstance(value, sdk.TelegramObject):
        assert not value.api_kwargs
        value = [getattr(value, name, None) for name in inspect.signature(type(value)).parameters]
    if isinstance(value, list | tuple):
        for part in value:
            assert_understood(part)


def test_the_sdk_understands_the_stand_in(service, monkeypatch):
    monkeypatch.setenv("PTB_TIMEDELTA", "1")

    async def converse():
        async with sdk.Bot(TOKEN, base_url=f"{service.url}/bot", base_file_url=f"{service.url}/file/bot") as bot:
            buttons = sdk.InlineKeyboardMarkup([[sdk.InlineKeyboardButton("Go", callback_data="go")]])
            sent = await bot.send_message(FORUM, "Hi @someone", reply_markup=buttons, message_thread_id=TOPIC)
            service.press(service.seen()[0], "Go")
            service.edit(service.reply(service.seen()[0], "/status"), "/stop")
            service.say("Look", {"a.png": b"image", "a.txt": b"text"}, forward_origin=FORWARDED)
            service.say("", chat=FORUM, topic=TOPIC, voice=VOICE)
            press, reply, edit, photo, document, voice = updates = await bot.get_updates()
            assert (press.callback_query.data, await press.callback_query.answer()) == ("go", True)
            assert (reply.message.reply_to_message, edit.edited_message.text) == (sent, "/stop")
            assert voice.message.reply_to_message.forum_topic_created
            assert await (await photo.message.photo[-1].get_file()).download_as_bytearray() == b"image"
            assert await bot.get_updates(offset=voice.update_id) == (voice,)
            file = await document.message.document.get_file()
            assert_understood([bot.bot, sent, updates, file, await bot.get_chat(GROUP), await bot.get_webhook_info()])

            service.faults += ["rate-limit", "refuse", "error"]
            with pytest.raises(sdk.error.RetryAfter) as caught:
                await bot.send_message(GROUP, "a")
            assert caught.value.retry_after == timedelta(seconds=1)
            service.blocked.add(STRANGER["id"])
            for error in (sdk.error.BadRequest, sdk.error.TelegramError, sdk.error.Forbidden):
                with pytest.raises(error):
                    await bot.send_message(STRANGER["id"], "a")
            service.webhook = "https://example.org/hook"
            with pytest.raises(sdk.error.Conflict):
                await bot.get_updates()

    asyncio.run(converse())


def test_the_sdk_understands_all_that_holon_sends(service, channel):
    channel.check()
    channel.send(QUESTION)
    channel.send(APPROVAL)
    service.press(service.seen()[1], "Approve")
    service.say("@holon_test_bot look", {"a.txt": b"A"}, chat=FORUM, topic=TOPIC)
    (press, prompt), cursor = receive(channel)
    channel.confirm(press)
    prompt.fetch_files()
    channel.send(NOTE._replace(text="@someone", thread=prompt.thread))
    receive(channel, cursor)

    calls = [request for request in service.requests if not request.path.startswith("/file/")]
    assert len({call.method for call in calls}) == 7
    for call in calls:
        inspect.signature(getattr(sdk.Bot, call.method)).bind(None, **call.values)
    assert set(service.asked("getUpdates")[0]["allowed_updates"]) <= set(sdk.Update.ALL_TYPES)
    question, approval, reply = service.asked("sendMessage")
    for kind, value in [
        (sdk.InlineKeyboardMarkup, approval["reply_markup"]),
        (sdk.MessageEntity, approval["entities"][0]),
        (sdk.MessageEntity, reply["entities"][0]),
        (sdk.ReplyParameters, reply["reply_parameters"]),
        (sdk.LinkPreviewOptions, reply["link_preview_options"]),
    ]:
        assert_understood(parsed := kind.de_json(value))
        assert parsed.to_dict() == value
    assert question["reply_markup"] == sdk.ForceReply().to_dict()


def test_the_limits_and_the_kinds_of_attachment_are_the_sdks():
    limits = sdk.constants.MessageLimit
    assert (LONGEST, MOST_ENTITIES) == (limits.MAX_TEXT_LENGTH, limits.MESSAGE_ENTITIES)
    assert set(UNREADABLE) <= set(inspect.signature(sdk.Message).parameters)
    others = {"photo", "document", "passport_data", "successful_payment"}  # the last two come only if a bot asks
    assert set(sdk.constants.MessageAttachmentType) <= set(UNREADABLE) | others
