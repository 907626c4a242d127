"""The ntfy channel against a real server."""

import json
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest
from support.channels.ntfy import PASSWORD, TOKENS, NtfyService
from support.shell import PATIENCE, suspend, until

from holon.channels import http
from holon.channels.base import ChannelError, Outgoing
from holon.channels.ntfy import BATCH, MOST_BYTES, Ntfy
from holon.core.channel_settings import ChannelSettings
from holon.work.enclosures import LARGEST

TICKET = "hq-abcdefghijkm"
NOTE = Outgoing("n1", "main has finished", "All is well.")
APPROVAL = Outgoing("a1", "main asks", f"rm -r build [{TICKET}]", is_urgent=True, ticket=TICKET, has_buttons=True)
EARLIER = datetime.now(UTC) - timedelta(minutes=1)


@pytest.fixture
def ntfy(tmp_path):
    with closing(NtfyService(tmp_path)) as service:
        yield service


def channel(ntfy, token=TOKENS["holon"], **settings):
    return Ntfy(ChannelSettings(**ntfy.settings | settings), token)


def receive(ntfy, cursor="", wait=0, since=EARLIER, **settings):
    return channel(ntfy, **settings).receive(cursor, since, [], wait)


def texts(arrivals):
    return [message.text for message in arrivals.messages]


def restart(ntfy, **options):
    ntfy.stop()
    ntfy.options |= options
    ntfy.start()


def test_text_arrives_as_it_is(ntfy):
    text = '**bold** ![x](http://127.0.0.1/x.png) {{.a}} \\n "é" 日本\n\nX-Click: here'
    title = "=?UTF-8?B?aGk=?= é&click=x\r\nX-Email: a@example.org"
    name = channel(ntfy).send(Outgoing("n1", title, text))
    [raw] = ntfy.messages()
    assert (raw["id"], raw["message"], raw["title"]) == (name, text, title.replace("\r\n", " "))
    assert not {"click", "attachment", "actions", "content_type"} & set(raw)


def test_the_longest_message_that_fits_is_not_made_a_file(ntfy):
    longest = Outgoing("n1", "", "é" * (MOST_BYTES // 2))
    assert channel(ntfy).fits(longest)
    assert not channel(ntfy).fits(longest._replace(title="x"))
    channel(ntfy).send(longest)
    assert ntfy.messages()[0]["message"] == longest.text


def test_one_topic_serves_both_ways(ntfy):
    channel(ntfy).send(NOTE)
    name = ntfy.say("thanks")
    arrivals = receive(ntfy)
    assert [(m.id, m.sender, m.text) for m in arrivals.messages] == [(name, "agents", "thanks")]
    assert receive(ntfy, arrivals.cursor) == ([], arrivals.cursor)


def test_only_a_locked_topic_is_authenticated_and_asking_publishes_nothing(ntfy):
    allow = ["agents", "buttons", "open-1"]
    for topic in allow:
        ntfy.publish(topic, "hello", "operator")
    arrivals = receive(ntfy, allow=allow)
    assert {m.sender: m.is_authenticated for m in arrivals.messages} == {
        "agents": True,
        "buttons": False,
        "open-1": False,
    }
    assert channel(ntfy, allow=allow).check().count("no prompts") == 2
    assert [len(ntfy.messages(topic)) for topic in allow] == [1, 1, 1]


def test_a_server_without_accounts_authenticates_nobody(ntfy):
    restart(ntfy, auth_file="", auth_users=[], auth_tokens=[], auth_access=[], auth_default_access="read-write")
    ntfy.say("hello")
    assert [message.is_authenticated for message in receive(ntfy).messages] == [False]


def test_buttons_work_without_the_token(ntfy):
    channel(ntfy).send(APPROVAL)
    [seen] = ntfy.seen()
    assert (seen.buttons, seen.raw["priority"]) == (["Approve", "Deny"], 4)
    assert "tk_" not in json.dumps(seen.raw)
    ntfy.press(seen, "Deny")
    assert texts(receive(ntfy)) == [f"Deny {TICKET}"]


def test_there_are_no_buttons_where_they_could_not_work(ntfy):
    channel(ntfy, allow=["agents"]).send(APPROVAL)
    channel(ntfy, allow=[], to="agents").send(APPROVAL)
    assert [seen.buttons for seen in ntfy.seen()] == [[], []]


def test_a_wait_ends_with_a_message_or_with_its_time(ntfy):
    ntfy.say("old")
    cursor = receive(ntfy).cursor
    assert receive(ntfy, cursor, wait=0.2) == ([], cursor)
    restart(ntfy, log_level="trace")
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(receive, ntfy, cursor, wait=PATIENCE * 2)
        until(lambda: (ntfy.folder / "log").read_text().count("connection opened") == 2)
        ntfy.say("new")
        arrivals = waiting.result(PATIENCE)
    assert texts(arrivals) == ["new"]
    assert texts(receive(ntfy, arrivals.cursor)) == []


def test_what_came_before_the_channel_is_left(ntfy):
    ntfy.say("old")
    assert texts(receive(ntfy, since=datetime.now(UTC) + timedelta(seconds=2))) == []


@pytest.mark.parametrize("cache", ["cache.db", "empty.db"])
def test_a_restart_loses_and_repeats_nothing_even_if_the_server_forgets(ntfy, cache):
    ntfy.say("one")
    cursor = receive(ntfy).cursor
    restart(ntfy, cache_file=str(ntfy.folder / cache))
    ntfy.say("two")
    assert texts(receive(ntfy, cursor)) == ["two"]


def test_a_slow_upload_is_not_overtaken(ntfy):
    with socket.create_connection(("127.0.0.1", int(ntfy.url.rpartition(":")[2]))) as upload:
        upload.sendall(b"PUT /buttons?f=a.txt&m=slow HTTP/1.1\r\nHost: x\r\nContent-Length: 9000\r\n\r\n" + b"x" * 8000)
        until(lambda: list((ntfy.folder / "files").iterdir()))
        begun = int(time.time())
        until(lambda: time.time() > begun + 1.1, "a later second")
        ntfy.say("quick")
        first = receive(ntfy)
        upload.sendall(b"x" * 1000)
        until(lambda: ntfy.messages("buttons"))
    assert (texts(first), texts(receive(ntfy, first.cursor))) == (["quick"], ["slow"])


def test_a_flood_comes_in_batches_past_a_huge_message(ntfy):
    ntfy.say("x")
    ntfy.publish("buttons", "huge", Title="x" * 600_000)
    names = [ntfy.say(str(number), stranger=number % 2) for number in range(BATCH + 30)]
    first = receive(ntfy)
    second = receive(ntfy, first.cursor)
    assert len(first.messages) == BATCH
    assert sorted(m.id for m in first.messages + second.messages if m.text != "x") == sorted(names)
    assert texts(receive(ntfy, second.cursor)) == []


def test_files_come_only_from_the_server(ntfy):
    with socket.create_server(("127.0.0.1", 0)) as elsewhere:
        link = f"http://127.0.0.1:{elsewhere.getsockname()[1]}/file/abcdefghijkl.txt"
        ntfy.say("look", {"notes.txt": b"some notes"})
        ntfy.say("large", {"large.txt": b"x" * (LARGEST + 1)})
        expired = ntfy.say("expired", {"old.txt": b"old"})
        (ntfy.folder / "files" / expired).unlink()
        ntfy.publish("agents", "link", "operator", Attach=link)
        files = {message.text: message.fetch_files() for message in receive(ntfy).messages}
        elsewhere.setblocking(False)
        with pytest.raises(BlockingIOError):
            elsewhere.accept()
    assert files["look"] == [("notes.txt", b"some notes")]
    assert b"over 16 MiB" in files["large"][0].data
    assert b"no longer" in files["expired"][0].data
    assert link.encode() in files["link"][0].data


def test_a_password_serves_as_well_as_a_token(ntfy):
    assert "agents takes answers and prompts" in channel(ntfy, f"holon:{PASSWORD}").check()


def test_wrong_settings_are_named(ntfy):
    for token, settings, complaint in [
        ("tk_" + "x" * 29, {}, "does not accept the token; mend NTFY_TOKEN"),
        ("", {}, "wants a login"),
        (TOKENS["holon"], {"allow": ["theirs"]}, "denies access"),
        (TOKENS["holon"], {"url": f"{ntfy.url}/agents/x"}, "without a topic"),
    ]:
        wrong = channel(ntfy, token, **settings)
        for attempt in wrong.check, lambda c=wrong: c.send(NOTE), lambda c=wrong: c.receive("", EARLIER, [], 0):
            with pytest.raises(ChannelError, match=complaint) as caught:
                attempt()
            assert "tk_" not in str(caught.value)
            assert not caught.value.is_doubtful
    with pytest.raises(ChannelError, match="denies access"):
        channel(ntfy, to="buttons").check()


def test_a_limit_is_a_pause_and_never_costs_a_message_its_authentication(ntfy):
    ntfy.say("hello")
    restart(ntfy, visitor_request_limit_burst=1, visitor_request_limit_replenish="1h")
    with pytest.raises(ChannelError, match="pause") as caught:
        receive(ntfy)
    assert caught.value.retry_after


def test_a_send_is_doubtful_if_the_server_stalls_but_not_if_it_is_down(ntfy, monkeypatch):
    monkeypatch.setattr(http, "ANSWER_SECONDS", 0.2)
    suspend(ntfy.process.pid)
    for message, is_doubtful in (NOTE, True), (APPROVAL, False):  # the approval gets no further than its buttons
        with pytest.raises(ChannelError, match="cannot be reached") as caught:
            channel(ntfy).send(message)
        assert caught.value.is_doubtful == is_doubtful
    with pytest.raises(ChannelError, match="cannot be reached"):
        receive(ntfy, wait=1)
    ntfy.stop()
    with pytest.raises(ChannelError, match="cannot be reached") as caught:
        channel(ntfy).send(NOTE)
    assert not caught.value.is_doubtful
