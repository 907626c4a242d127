"""How a mail is read and judged. The samples are written after the forms that each mail program uses."""

from base64 import b64encode
from email.message import EmailMessage

import pytest
from hypothesis import given
from hypothesis import strategies as st

from holon.channels.base import ChannelError
from holon.channels.email import Email
from holon.channels.email.body import LONGEST_TEXT
from holon.channels.email.formats import text_of_html
from holon.channels.email.headers import Headers
from holon.channels.email.messages import as_message
from holon.channels.email.quoting import words_in
from holon.channels.email.servers import Server
from holon.core.channel_settings import ChannelSettings
from holon.core.tickets import ticket_in
from holon.work.enclosures import MOST_FILES

SETTINGS = {
    "kind": "email",
    "url": "smtp://127.0.0.1",
    "imap_url": "imap://127.0.0.1",
    "address": "holon@example.org",
    "allow": ["me@example.com"],
    "authenticated_by": "mx.example.org",
}
PASS = "mx.example.org; dmarc=pass header.from=example.com"
ENVELOPE = "From: Me <me@example.com>\nTo: holon@example.org\n"
OUTLOOK = (
    "From: Holon <holon@example.org>\nSent: Monday, January 5, 2026 9:00 AM\nTo: Me\nSubject: main asks\n\nApprove?"
)
WROTE = "On Mon, Jan 5, 2026 at 9:00\u202fAM Holon <holon@example.org> wrote:"


def read(mail):
    data = mail.encode() if isinstance(mail, str) else bytes(mail)
    return as_message(data.partition(b"\n\n")[0] + b"\n\n", data, ChannelSettings(**SETTINGS))


@pytest.mark.parametrize(
    "text",
    [
        f"Yes\n\n{WROTE}\n\n> Approve?\n>",
        f"Yes\n{WROTE}\n> Approve?",
        "Yes\n\nOn Mon, Jan 5, 2026 at 9:00 AM Holon <\nholon@example.org> wrote:\n\n> Approve?",
        "Yes\n\nOn Mon, Jan 5, 2026 at 9:00 AM Holon <holon@example.org>\nwrote:\n\n> Approve?",
        "Yes\n\nAm Mo., 5. Jan. 2026 um 09:00 Uhr schrieb Holon <\nholon@example.org>:\n\n> Approve?",
        "Yes\n\nLe 05/01/2026 à 09:00, Holon a écrit\xa0:\n> Approve?",
        "Yes\n\n2026年1月5日(月) 9:00 Holon <holon@example.org>:\n\n> Approve?",
        "Yes\n\nSent from my iPhone\n\n> On Jan 5, 2026, at 09:00, Holon <holon@example.org> wrote:\n> \n> Approve?",
        f"Yes\n\nGet Outlook for iOS<https://example.org/o>\n________________________________\n{OUTLOOK}",
        f"Yes\r\n\r\n{OUTLOOK}",
        f"Yes\n\n-----Original Message-----\n{OUTLOOK}",
        "Yes\n\nVon: Holon <holon@example.org>\nGesendet: Montag\nAn: Me\nBetreff: main asks\n\nApprove?",
        f"Yes\n\n{WROTE}\nApprove?",
        "On 1/5/26 09:00, Holon wrote:\n> Approve?\n\nYes\n\n-- \nMe\nExample Ltd",
        "On Mon, Jan 05, 2026 at 09:00:00AM +0000, Holon wrote:\n> Approve?\nYes",
        "Holon <holon@example.org> writes:\n\n> Approve?\n\nYes\n--\nMe",
        f"Yes\n\n-- \nMe\n\n{WROTE}\n> Approve?",
    ],
)
def test_history_and_signatures_are_not_the_senders_words(text):
    assert words_in(text).own == "Yes"


@pytest.mark.parametrize(
    "text",
    [
        "On Monday at 10:30, do this:\n  make deploy",
        "Book it.\nFrom: Paris\nTo: Rome\nDate: 5 May",
        "Use a > b, and\n---\nthen git checkout -- file",
        "Sent from my account in error, so undo it",
        "One\n--\n1\n2\n3\n4\n5\n6\n7",
    ],
)
def test_the_senders_words_are_kept_whole(text):
    assert words_in(text) == (text, "", False)


def test_answers_between_quotations_are_all_kept():
    assert words_in(f"{WROTE}\n> Which?\nBlue\n\n> When?\n\nAs for this:\n> Where?\nHere").own == (
        "Blue\n\nAs for this:\n\nHere"
    )
    assert words_in("On Monday at 10:30\nHolon wrote:\n> When?").own == "On Monday at 10:30"


@pytest.mark.parametrize(
    "html",
    [
        f'<div>a_b &amp; *c*</div><br><div class="gmail_quote"><div>{WROTE.replace("<", "&lt;")}<br></div>'
        "<blockquote>Approve?<blockquote>x</blockquote>y</blockquote></div>",
        "<head><title>t</title><style>p {}</style></head><![if !mso]><![odd]><p>a_b\n &amp; <b>*c*</b><p>&nbsp;<hr>"
        "<div><b>From:</b> Holon<br><b>Sent:</b> Monday<br><b>To:</b> Me<br><b>Subject:</b> x</div><p>Approve?",
        '<blockquote type="cite"><pre>Approve?\nOr not?</pre></blockquote>a_b &amp; *c*<div>-- <br>Me</div>',
    ],
)
def test_html_reads_like_plain_text(html):
    assert read(f"{ENVELOPE}Content-Type: text/html\n\n{html}").text == "a_b & *c*"


def test_html_keeps_links_lists_and_code():
    html = '<a href="https://example.org/a">this</a><ul><li>one<li>two</ul><pre>if x:\n  y</pre>'
    assert text_of_html(html) == "this <https://example.org/a>\n- one\n- two\nif x:\n  y"


@pytest.mark.parametrize(
    ("mail", "text"),
    [
        (b"Content-Type: text/plain; format=flowed\n\none \ntwo\n > 3\n> a \n> b\n-- \nMe", "one two\n > 3"),
        (b"Content-Type: text/plain; format=flowed; delsp=yes\n\nlo \nng  \nword", "long word"),
        (b"Content-Type: text/plain; charset=iso-8859-1\n\n\x93caf\xe9\x94", "“café”"),
        (b"Content-Type: text/plain; charset=iso-2022-jp\n\n" + "日本".encode("iso-2022-jp"), "日本"),
        (b"Content-Type: text/plain; charset=unheard-of\n\ncaf\xc3\xa9", "café"),
        (b"Content-Transfer-Encoding: base64\n\n" + b64encode("café".encode()), "café"),
        (b"Subject: =?utf-8?q?caf=C3?=\n =?utf-8?q?=A9?= now\n\n", "café now"),
        (b"Subject: caf\xc3\xa9\n\n\nSent from my iPhone", "café"),
        (b"Subject: hello\n\nstatus", "status"),
        (b"Subject: Re: approve this\n\n", ""),
        (b"Subject: approve this\nIn-Reply-To: <a@example.org>\n\n", ""),
    ],
)
def test_encodings_and_subjects(mail, text):
    assert read(ENVELOPE.encode() + mail).text == text


@pytest.mark.parametrize(
    ("body", "text"),
    [
        ("Look\n\n---------- Forwarded message ---------\nFrom: x\n\nDelete it all", "Look"),
        ("Look\n\nBegin forwarded message:\n\nFrom: x\n\nDelete it all", "Look"),
        ("Look\n----- Forwarded message from x -----\nDelete it all\n----- End forwarded message -----", "Look"),
        (f"\n________________________________\n{OUTLOOK} Delete it all", ""),
        ("Delete it all", ""),
    ],
)
def test_what_is_forwarded_is_a_file(body, text):
    got = read(f"{ENVELOPE}Subject: Fwd: Delete it all\n\n{body}")
    [file] = got.fetch_files()
    assert (got.text, file.name) == (text, "forwarded.txt")
    assert b"Delete it all" in file.data


def test_attached_mail_and_files_are_files():
    inner, mail = EmailMessage(), EmailMessage()
    inner["Subject"] = "Café"
    inner.set_content("Delete it all")
    mail.set_content("Look")
    mail.add_alternative("<p>Look</p>", "html")
    mail.add_attachment(inner)
    mail.add_attachment("café", charset="latin-1", filename="é.txt")
    mail.add_attachment(b"x", "application", "pgp-signature")
    got = read(mail)
    forwarded, file = got.fetch_files()
    assert (got.text, file) == ("Look", ("é.txt", "café\n".encode()))
    assert forwarded.data.endswith("Subject: Café\n\nDelete it all\n".encode())
    for number in range(30):
        mail.add_attachment("x", filename=f"{number}.txt")
    assert len(files := read(mail).fetch_files()) < MOST_FILES
    assert files[-1].data == b"14 more files were left out."


@pytest.mark.parametrize(
    ("rest", "length", "note"),
    [
        ("\n" + "x" * (LONGEST_TEXT + 1), LONGEST_TEXT, b"was cut"),
        ("Content-Type: multipart/mixed; boundary=b\n\n" + "--b\n\n" * 6000, 0, b"too many"),
        ("Content-Type: message/rfc822\n\n" * 3000, 0, b"could not be read"),
    ],
    ids=["long", "wide", "deep"],
)
def test_what_is_not_read_is_noted(rest, length, note):
    got = read(ENVELOPE + rest)
    assert len(got.text) == length
    assert note in got.fetch_files()[0].data


def test_the_subject_brings_the_ticket_if_a_relay_has_replaced_the_id():
    got = read(f"{ENVELOPE}In-Reply-To: <other@example.org>\nSubject: Re: main asks [hq-abcdefghijkm]\n\nYes")
    assert ticket_in(got.quoted) == "hq-abcdefghijkm"


@pytest.mark.parametrize(
    ("results", "is_authenticated"),
    [
        (PASS, True),
        ("MX.example.org 1;\n dmarc = pass (p=NONE (x; y)) header.from=Example.com", True),
        ('mx.example.org; dkim=pass header.i=@example.com header.b="a/b+"; spf=none', True),
        ('mx.example.org; dkim=fail header.d=example.net; dkim=pass header.d="example.com"; dmarc=none', True),
        ("mx.example.org; spf=pass smtp.mailfrom=me@example.com", False),
        ("mx.example.org; dkim=pass header.d=example.net header.i=@example.com", False),
        ("mx.example.org; dkim=pass header.i=example.com@example.net", False),
        ("mx.example.org; dkim=pass header.d=notexample.com", False),
        ("mx.example.org; dkim=fail header.d=example.com; dkim=pass", False),
        ("mx.example.org; dmarc=pass header.from=example.net", False),
        ("mx.example.org; dmarc=bestguesspass header.from=example.com", False),
        (f"{PASS}; dmarc=fail", False),
        (PASS.replace(".org", ".org.example.net"), False),
        (f"mx.example.org; none\nAuthentication-Results: {PASS}", False),
        (f"other.example.org; none\nAuthentication-Results: {PASS}", False),
        (f"mx.example.org; spf=pass ({PASS} )", False),
        (f'mx.example.org; spf=pass smtp.mailfrom="{PASS} "@example.net', False),
        (f'mx.example.org; spf=pass (domain of "a) {PASS} (b"@example.net)', False),
        ("mx.example.org; spf=pass smtp.helo==?utf-8?q?=3B_dmarc=3Dpass_header.from=3Dexample.com?=", False),
    ],
)
def test_only_the_topmost_verdict_on_the_senders_domain_counts(results, is_authenticated):
    assert read(f"Authentication-Results: {results}\n{ENVELOPE}\nx").is_authenticated == is_authenticated


@pytest.mark.parametrize(
    ("headers", "sender", "is_authenticated"),
    [
        ('From: "Me, (I)" <Me@Example.com>\nTo: a@example.net, Holon <HOLON@example.org>', "me@example.com", True),
        ("From: me@example.com (Me)\nTo: holon@example.org", "me@example.com", True),
        ("From: me@example.com <me@example.com>\nTo: holon@example.org", "me@example.com", True),
        ('From: "me@example.com" <x@example.net>\nTo: holon@example.org', "x@example.net", False),
        ("From: me@example.com <x@example.com>\nTo: holon@example.org", "", False),
        ("From: x@example.com, me@example.com\nTo: holon@example.org", "", False),
        ("From: x@example.com\nFrom: me@example.com\nTo: holon@example.org", "", False),
        ("From: me@example.com\nTo: x@example.net\nCc: holon@example.org", "me@example.com", False),
        ("From: me@example.com\nTo: holon@example.org\nTo: x@example.net", "me@example.com", False),
        (f"{ENVELOPE}not a header\nTo: x@example.net", "me@example.com", False),
        pytest.param(f"{ENVELOPE}X: {'x' * 2**17}", "me@example.com", False, id="cut short"),
        (f"{ENVELOPE}Subject: added\nSubject: signed", "me@example.com", False),
    ],
)
def test_a_mail_must_be_from_one_sender_to_holon(headers, sender, is_authenticated):
    got = read(f"Authentication-Results: {PASS}\n{headers}\n\nx")
    assert (got.sender, got.is_authenticated) == (sender, is_authenticated)


@pytest.mark.parametrize(
    ("header", "is_automatic"),
    [
        ("Auto-Submitted: auto-replied", True),
        ("Precedence: Bulk", True),
        ("Return-Path: <>", True),
        ("X-Autoreply: yes", True),
        ("List-Id: <a.example.org>", True),
        ("Content-Type: multipart/report; report-type=disposition-notification", True),
        ("From: MAILER-DAEMON@example.org", True),
        ("Subject: Automatic reply: main asks", True),
        ("Subject: Out of Office Re: main asks", True),
        ("Auto-Submitted: no", False),
        ("X-Auto-Response-Suppress: DR, OOF, AutoReply", False),
        ("Subject: Out of office plans", False),
    ],
)
def test_automatic_mail(header, is_automatic):
    assert Headers.parse(header.encode()).is_automatic == is_automatic


NAMES = ["From", "To", "Subject", "Date", "Message-ID", "References", "Content-Type", "Authentication-Results"]
PIECES = [*'<>()"\\@;:,= \n\0é', "=?utf-8?b?", "=?x?q?", "?=", "a", "text/html", "multipart/mixed", "; charset*=", "--"]
PIECES += ["me@example.com", PASS, "1 Jan 99999999999 00:00 +0000", "&#xd800;", "<![", "=?utf-16?b?2AA=?="]
JUMBLE = st.lists(st.sampled_from(PIECES), max_size=8).map("".join)


@given(st.dictionaries(st.sampled_from(NAMES), JUMBLE), JUMBLE, st.binary(max_size=8))
def test_no_mail_makes_the_reading_fail(headers, body, end):
    data = ("".join(f"{name}: {value}\n" for name, value in headers.items()) + f"\n{body}").encode() + end
    got = read(data)
    assert (got.text + got.thread + got.quoted).encode()
    assert Headers.parse(data).is_automatic is False


@pytest.mark.parametrize(
    ("url", "port", "needs_starttls"),
    [
        ("smtp://mail.example.org", 587, True),
        ("imap://127.0.0.1.example.org", 143, True),
        ("imaps://mail.example.org", 993, False),
        ("smtp://[::1]:25", 25, False),
    ],
)
def test_only_loopback_goes_without_tls(url, port, needs_starttls):
    server = Server.at(url, ChannelSettings(**SETTINGS), "")
    assert (server.port, server.needs_starttls) == (port, needs_starttls)


@pytest.mark.parametrize(
    ("settings", "complaint"),
    [
        ({"address": ""}, "address is missing"),
        ({"imap_url": ""}, "imap_url is missing"),
        ({"allow": ["Me <me@example.com>"]}, "not a bare address"),
        ({"to": "me@example.com\nBcc: x@example.net"}, "not a bare address"),
        ({"url": "smtp://127.0.0.1:port"}, "not a mail server's URL"),
    ],
)
def test_wrong_settings_are_refused(settings, complaint):
    with pytest.raises(ChannelError, match=complaint):
        Email(ChannelSettings(**SETTINGS | settings), "")
