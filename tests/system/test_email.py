"""The email channel against real SMTP and IMAP servers."""

import signal
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import UTC, datetime, timedelta
from email.utils import formatdate
from threading import Event

import pytest
from support.channels.email import HOLON, OPERATOR, PASSWORD, STRANGER, EmailService, mail_from
from support.shell import PATIENCE

from holon.channels.base import ChannelError, Outgoing
from holon.channels.email import BATCH, Email, imap, smtp
from holon.core.channel_settings import ChannelSettings
from holon.core.tickets import ticket_in
from holon.work.enclosures import LARGEST

TICKET = "hq-abcdefghijkm"
NOTE = Outgoing("n1", "main has finished", "All is well.")
QUESTION = Outgoing("q1", "main asks", f"Which one? [{TICKET}]", ticket=TICKET)
EARLIER = datetime.now(UTC) - timedelta(hours=2)
DAY = 24 * 3600


@pytest.fixture
def mail(tmp_path):
    with closing(EmailService(tmp_path)) as service:
        yield service


def channel(mail, token=PASSWORD, **settings):
    return Email(ChannelSettings(**mail.settings | settings), token)


def receive(mail, cursor="", wait=0, **settings):
    return channel(mail, **settings).receive(cursor, EARLIER, [], wait)


def texts(arrivals):
    return [message.text for message in arrivals.messages]


def failure(attempt, complaint):
    with pytest.raises(ChannelError, match=complaint) as caught:
        attempt()
    assert PASSWORD not in str(caught.value)
    return caught.value


def renumber(mail):
    """Dovecot rebuilds a mailbox that has lost its indexes, with a new UIDVALIDITY."""
    mail.stop()
    for path in (mail.folder / "home" / "mail").glob("dovecot*"):
        if "uidvalidity" not in path.name:
            path.unlink()
    mail.start()


def test_a_reply_brings_the_ticket_back_and_its_thread_goes_on(mail):
    name = channel(mail).send(QUESTION)
    answer = mail.reply(mail.seen()[0], "The blue one")
    first = receive(mail)
    [got] = first.messages
    assert (got.sender, got.is_authenticated, got.text) == (OPERATOR, True, "The blue one")
    assert (ticket_in(got.quoted), got.replies_to, got.fetch_files()) == (TICKET, [name], [])

    channel(mail).send(NOTE._replace(thread=got.thread))
    note = mail.seen()[1]
    assert (note.in_reply_to, note.raw["References"].split()) == (answer, [name, answer])
    assert note.raw["Subject"] == "Re: main asks"
    mail.reply(note, f"One more thing\n> an old question [{TICKET}]")
    [later] = receive(mail, first.cursor).messages
    assert (later.text, ticket_in(later.quoted)) == ("One more thing", "")


def test_text_arrives_as_it_is_and_each_try_has_the_same_id(mail):
    text = f"é 日本 <b>x</b>\n.\nFrom here\n{'x' * 2000} \nBcc: {STRANGER}"
    for title in f"=?utf-8?q?a=0ABcc:_{STRANGER}?=", f"é {'long ' * 20}\r\nBcc: {STRANGER}":
        channel(mail).send(Outgoing("n1", title, text))
        seen = mail.seen()[-1]
        assert seen.text == f"{' '.join(title.split())}\n{text}"
        assert (seen.raw["Bcc"], seen.raw["Auto-Submitted"]) == (None, "auto-generated")
    assert [envelope.rcpt_tos for envelope in mail.envelopes] == [[OPERATOR]] * 2
    assert len({seen.raw["Message-ID"] for seen in mail.seen()}) == 1


def test_a_reply_goes_to_the_allowed_sender_and_never_to_reply_to(mail):
    second = "second@example.com"
    mail.deliver(mail_from(second, "hello", Reply_To=STRANGER))
    [got] = receive(mail, allow=[OPERATOR, second]).messages
    channel(mail, allow=[OPERATOR, second]).send(NOTE._replace(thread=got.thread))
    channel(mail).send(NOTE._replace(thread=got.thread))
    assert [envelope.rcpt_tos for envelope in mail.envelopes] == [[second], [OPERATOR]]


def test_forgeries_are_not_authenticated_and_automatic_mail_is_passed_over(mail):
    name = channel(mail).send(QUESTION)
    forged = mail_from(OPERATOR, "forged", Authentication_Results="mx.example.org; dmarc=pass header.from=example.com")
    away = mail_from(OPERATOR, "I am away", f"Re: [{TICKET}]", In_Reply_To=name, Auto_Submitted="auto-replied")
    mail.deliver(forged, verdict="fail")
    mail.deliver(away, mail.envelopes[0].content, mail_from(STRANGER, "never fetched"))
    got = [(m.sender, m.is_authenticated, m.text) for m in receive(mail, allow=[OPERATOR, HOLON]).messages]
    assert got == [(OPERATOR, False, "forged"), (STRANGER, False, "")]


def test_history_is_left_and_no_mail_is_changed(mail):
    mail.deliver(mail_from(OPERATOR, "last week"), arrived=time.time() - 7 * DAY)
    mail.deliver(mail_from(OPERATOR, "just before"), arrived=EARLIER.timestamp() - 5)
    imported = mail_from(OPERATOR, "imported today")
    imported.replace_header("Date", formatdate(time.time() - 7 * DAY))
    mail.deliver(imported, mail_from(OPERATOR, "new"))
    first = receive(mail)
    assert texts(first) == ["new"]
    assert receive(mail, first.cursor) == ([], first.cursor)
    mail.deliver(mail_from(OPERATOR, "moved in from the archive"), arrived=time.time() - 7 * DAY)
    imported.set_content("from a wrong clock")
    mail.deliver(imported)
    assert texts(receive(mail, first.cursor)) == ["from a wrong clock"]
    with mail.imap() as client:
        assert client.status("INBOX", "(MESSAGES UNSEEN)")[1] == [b"INBOX (MESSAGES 6 UNSEEN 6)"]


def test_a_new_uidvalidity_loses_nothing_and_gives_no_mail_a_new_id(mail):
    mail.deliver(*(mail_from(OPERATOR, text) for text in ("gone", "gone too", "old")), arrived=time.time() - 3600)
    mail.say("recent")
    first = receive(mail)
    with mail.imap() as client:
        client.select()
        client.store("1:2", "+FLAGS", r"\Deleted")
        client.expunge()
    mail.say("unread")
    renumber(mail)
    second = receive(mail, first.cursor)
    assert texts(second) == ["recent", "unread"]
    assert second.messages[0].id == first.messages[-1].id != second.messages[1].id
    assert texts(receive(mail, second.cursor)) == []


def test_a_wait_ends_with_a_mail_or_with_its_time_or_with_the_server(mail, monkeypatch):
    cursor = receive(mail).cursor
    assert receive(mail, cursor, wait=0.1) == ([], cursor)
    is_waiting, await_mail = Event(), imap.Mailbox.await_mail
    monkeypatch.setattr(imap.Mailbox, "await_mail", lambda *given: is_waiting.set() or await_mail(*given))
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(receive, mail, cursor, wait=PATIENCE * 2)
        assert is_waiting.wait(PATIENCE)
        mail.say("one")
        first = waiting.result(PATIENCE)
        is_waiting.clear()
        waiting = pool.submit(receive, mail, first.cursor, wait=PATIENCE * 2)
        assert is_waiting.wait(PATIENCE)
        mail.stop()
        failure(lambda: waiting.result(PATIENCE), "cannot be reached")
    mail.start()
    mail.say("two")
    assert (texts(first), texts(receive(mail, first.cursor))) == (["one"], ["two"])


def test_a_flood_comes_in_batches_past_malformed_mail(mail):
    head = f"From: {OPERATOR}\r\n".encode()
    nested = b"".join(b"Content-Type: multipart/mixed; boundary=%d\r\n\r\n--%d\r\n" % (n, n) for n in range(990))
    mail.deliver(b"\xff\xfe no headers", b"From: <<<@\r\n\r\nx", head + nested, head + b"X: y\r\n" * 50_000)
    mail.deliver(*(mail_from(OPERATOR, str(number)) for number in range(BATCH)))
    first = receive(mail)
    assert len(first.messages) == BATCH
    assert b"too many lines or parts" in first.messages[0].fetch_files()[0].data
    assert texts(first) + texts(receive(mail, first.cursor)) == ["", "", *map(str, range(BATCH))]


def test_a_huge_file_becomes_a_note(mail):
    mail.say("look", {"notes.txt": b"some notes", "huge.txt": b"x" * (LARGEST + 4 * 2**20)})
    mail.say("next")
    first = receive(mail)
    [got] = first.messages
    notes, huge = got.fetch_files()
    assert (got.text, notes, huge.name) == ("look", ("notes.txt", b"some notes"), "huge.txt (left out)")
    assert b"16 MiB" in huge.data
    assert texts(receive(mail, first.cursor)) == ["next"]


def test_another_mailbox_can_be_named(mail):
    with mail.imap() as client:
        client.create('"F&APw-r &- Holon"')
    mail.say("in the inbox")
    mail.deliver(mail_from(OPERATOR, "filed"), mailbox='"F&APw-r &- Holon"')
    assert texts(receive(mail, receive(mail).cursor, imap_url=mail.url("imaps") + "/Für & Holon")) == ["filed"]
    failure(channel(mail, imap_url=mail.url("imaps") + "/Other").check, "cannot open Other")


def test_each_way_of_connecting(mail):
    for settings in [
        {"url": mail.url("smtp"), "imap_url": mail.url("imap")},
        {"url": mail.url("smtps"), "imap_url": mail.url("imaps")},
        {"url": mail.url("relay"), "imap_url": mail.url("imap"), "ca_file": None},
    ]:
        assert "INBOX on 127.0.0.1 can be read" in channel(mail, **settings).check()
        channel(mail, **settings).send(NOTE)
    assert len(mail.envelopes) == 3


def test_tls_is_required_and_verified(mail):
    failure(channel(mail, url=mail.url("relay")).check, "offers no STARTTLS")
    failure(channel(mail, url=mail.url("smtps"), ca_file=None).check, "not trusted")
    failure(channel(mail, url=mail.url("smtp").replace("127.0.0.1", "localhost")).check, "not trusted")
    failure(channel(mail, url=mail.url("smtp").replace("smtp", "smtps")).check, "scheme and port")
    failure(channel(mail, ca_file="~/none.pem").check, "mend ca_file")
    failure(lambda: receive(mail, ca_file=None), "not trusted")
    failure(lambda: receive(mail, imap_url=mail.url("imap").replace("127.0.0.1", "localhost")), "not trusted")


@pytest.mark.parametrize("password", ['a "quoted\\ one', "pässwört"])
def test_any_password_works_and_a_wrong_one_is_named(mail, password):
    mail.stop()
    mail.password = password
    mail.start()
    assert "can be read" in channel(mail, password).check()
    assert not failure(lambda: channel(mail).send(NOTE), "refuses the login.*MAIL_PASSWORD").is_doubtful
    failure(lambda: receive(mail), "refuses the login.*MAIL_PASSWORD")


def test_failures_to_send_are_told_apart(mail, monkeypatch):
    for answers, complaint, is_refusal, is_doubtful in [
        ({"RCPT": "550 No such user"}, f"refuses mail to {OPERATOR}", False, False),
        ({"DATA": "451 Try later"}, "puts off the mail", False, False),
        ({"DATA": "554 Spam"}, "refuses the mail .554 Spam", True, False),
        ({"DATA": "stall"}, "timed out", False, True),
    ]:
        mail.answers = answers
        if is_doubtful:
            monkeypatch.setattr(smtp, "ANSWER_SECONDS", 2)
        error = failure(lambda: channel(mail).send(NOTE), complaint)
        assert (error.is_refusal, error.is_doubtful) == (is_refusal, is_doubtful)
    mail.stop()
    assert not failure(lambda: channel(mail).send(NOTE), "cannot be reached").is_doubtful


def test_a_stalled_mailbox_is_given_up(mail, monkeypatch):
    monkeypatch.setattr(imap, "ANSWER_SECONDS", 0.2)
    mail.signal_dovecot(signal.SIGSTOP)
    failure(lambda: receive(mail), "timed out")
