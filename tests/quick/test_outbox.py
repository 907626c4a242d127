"""The rules of the outbox, and the words that come back."""

from datetime import timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.entries import START, add, after

from holon.channels import wording
from holon.channels.telegram import Telegram
from holon.core import entries as e
from holon.core.batches import DIGEST_EVERY, next_batch
from holon.core.channel_settings import ChannelSettings
from holon.core.crashes import has_crashed
from holon.core.errors import InvalidError
from holon.core.letters import Letter
from holon.core.notices import Notice
from holon.core.records import build
from holon.core.settings import HomeConfig
from holon.core.tickets import new_ticket, ticket_in
from holon.core.verdicts import verdict_in

TELEGRAM = Telegram(ChannelSettings(kind="telegram", allow=["1"]), "1:x")
TICKET = new_ticket()


def letter(kind="reply", text="Hello.", seq=1, **keys):
    return Letter(agent="main", seq=seq, at=START, event="reply", kind=kind, text=text, **keys)


NEWS, QUESTION, THREADED = letter(), letter("question"), letter(thread="t")


@pytest.mark.parametrize(
    ("letters", "sent_lately", "positions", "waits"),
    [
        ([NEWS] * 10, 0, [0], False),
        ([NEWS] * 11, 0, [*range(11)], False),
        ([NEWS, QUESTION, THREADED] * 11, 0, [*range(0, 33, 3)], False),
        ([QUESTION] * 11, 10, [0], False),
        ([THREADED, NEWS], 10, [0], False),
        ([NEWS] * 2, 9, [0], False),
        ([NEWS] * 2, 10, [0, 1], True),
        ([NEWS, NEWS, QUESTION], 10, [0, 1], False),
    ],
)
def test_only_a_flood_of_news_is_folded_or_held_back(letters, sent_lately, positions, waits):
    assert next_batch(letters, [START] * sent_lately, START) == (positions, START + DIGEST_EVERY * waits)


@pytest.mark.parametrize("hours", [1, -1])
def test_a_flood_is_over_when_time_has_passed_or_the_clock_is_set_back(hours):
    now = START + timedelta(hours=hours)
    assert next_batch([NEWS] * 2, [START] * 10, now) == ([0], now)


@given(st.lists(st.sampled_from(["word ", "🙂", "\n", "Z" * 900, "Z" * 3000, f" {new_ticket()} "]), max_size=40))
def test_every_part_of_a_question_fits_and_has_only_its_own_ticket(pieces):
    text = "Well?" + "".join(pieces)
    parts = wording.parts_of(TELEGRAM, [letter("question", text)], "id", TICKET)
    assert 0 < len(parts) == len({part.id for part in parts}) <= wording.MOST_PARTS
    for part in parts:
        assert TELEGRAM.fits(part._replace(text=wording.REPEAT + part.text))
        assert (ticket_in(part.text), part.text.count("hq-")) == (TICKET, 1)
    whole = "".join(part.text for part in parts)
    assert "Cut short" in whole or [whole.count(sign) for sign in "🙂Z"] == [text.count(sign) for sign in "🙂Z"]


def test_a_command_can_be_approved_only_if_it_is_shown_whole():
    [whole] = wording.parts_of(TELEGRAM, [letter("approval", "ls \u202e\r")], "id", TICKET)
    assert (whole.has_buttons, r"ls \u202e\r" in whole.text, ticket_in(whole.text)) == (True, True, TICKET)
    parts = wording.parts_of(
        TELEGRAM, [letter("approval", "ls" + " " * 5000 + "; rm x", remedy="holon approve")], "id", TICKET
    )
    assert "holon approve" in parts[0].text
    assert not any(part.has_buttons or part.ticket or ticket_in(part.text) for part in parts)


@pytest.mark.parametrize(
    ("text", "verdict"),
    [
        *[
            (word, (True, ""))
            for word in ("Approve", "approved.", " yes! ", "OK", "👍", "/approve", "Approve\n\nSent from a phone")
        ],
        *[(word, (False, "")) for word in ("Deny", "no", "N.", "👎")],
        ("deny not on main", (False, "not on main")),
        ("No, use staging", (False, "use staging")),
        *[
            (word, None)
            for word in ("yes, but later", "yes\nbut later", "no problem", "not sure", "approve?", "do not approve", "")
        ],
    ],
)
def test_only_a_plain_word_settles_an_approval(text, verdict):
    assert verdict_in(text) == verdict


PYTHON = 'Traceback (most recent call last):\n  File "c.py", line 1, in <module>\n    x\n'


@pytest.mark.parametrize(
    ("printed", "is_crash"),
    [
        (PYTHON + "KeyError: 'x'\n", True),
        (PYTHON + "requests.exceptions.ConnectionError: no route\nto host\n", True),
        (PYTHON + "AssertionError\n", True),
        ('  File "c.py", line 1\n    def\n       ^\nSyntaxError: invalid syntax\n', True),
        ("ReferenceError: x is not defined\n    at [eval]:1:1\n\nNode.js v20.11.1\n", True),
        ("c.rb:1:in `<main>': undefined local variable or method `x' (NameError)\n", True),
        ("./check: line 3: HOST: unbound variable\n", True),
        ("", False),
        ("cat: green: No such file or directory\n", False),
        ("0 lines with Traceback\n", False),
        ("FAILED test_a.py::test_b - AssertionError\n1 failed in 0.1s\n", False),
    ],
)
def test_a_crash_is_told_from_a_no(printed, is_crash):
    assert has_crashed(printed) == is_crash


def test_a_hook_that_is_down_backs_off_and_is_given_up_on_after_days():
    ledger, hook, waits = after(e.HookOwed(owner="home", letter=letter())), "home/on-reply", []
    for _ in range(8):
        add(ledger, e.HookStarted(hook=hook, task="t", letters=[1]))
        assert [ledger.owed_to_hooks[hook].hopeless(START + timedelta(days=days)) for days in (2, 4)] == [[], [1]]
        ended = add(ledger, e.HookEnded(hook=hook, failure="failed"))
        queue = ledger.owed_to_hooks[hook]
        waits.append(((queue.retry_at - ended.at).total_seconds(), queue.keeps_failing))
    assert waits == [(1, False), (10, False), *((seconds, True) for seconds in (60, 300, 900, 3600, 3600, 3600))]


def test_good_news_does_not_push_out_a_failure():
    kinds = ["failure", *["brief"] * 300]
    notices = [Notice(id=str(number), kind=kind, text="", remedy="", since=START) for number, kind in enumerate(kinds)]
    standing = after(*(e.Raised(notice=notice) for notice in notices)).notices.standing
    assert (len(standing), "0" in standing, "300" in standing) == (200, True, True)


@pytest.mark.parametrize(
    ("settings", "complaint"),
    [
        ({"token": "123:abc"}, "put the secret in secrets.env"),
        ({"token_env": "123:abc"}, "not the name of a variable"),
        ({"allow": ["*"]}, "no wildcard"),
        ({"url": "https://me:secret@example.org"}, "no password"),
        ({"imap_url": "imaps://example.org"}, "only for email"),
        ({"events": ["questions"]}, "question"),
    ],
)
def test_a_slip_in_a_channels_settings_is_named(settings, complaint):
    with pytest.raises(InvalidError, match=complaint) as error:
        build(HomeConfig, {"channels": {"chat": {"kind": "telegram", **settings}}})
    assert "123:abc" not in str(error.value) and "secret@" not in str(error.value)


@pytest.mark.parametrize(
    ("letters", "path"),
    [
        ([letter("question", notice="n-1")], "agents/main/notices/n-1"),
        ([letter("approval", notice="n-2")], "agents/main/notices/n-2"),
        ([letter("failure", "x" * 20_000, notice="n-3")], "agents/main/notices/n-3"),
        ([letter("brief", work_item="a b#c")], "agents/main/items/a%20b%23c"),
        ([letter("failure"), letter("reply")], ""),
        ([letter("reply")], None),
    ],
)
def test_a_notice_links_to_its_page_if_there_is_a_public_url(letters, path):
    for part in wording.parts_of(TELEGRAM, letters, "id", TICKET, "https://example.org/holon/"):
        links = [line for line in part.text.splitlines() if "/ui/" in line]
        assert links == ([] if path is None else [f"https://example.org/holon/ui/{path}"])
    assert "/ui/" not in wording.parts_of(TELEGRAM, letters, "id", TICKET)[0].text
