"""Handing a mail to the SMTP server."""

import smtplib
from base64 import b64encode
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress

from holon.channels.base import ANSWER_SECONDS, ChannelError
from holon.channels.email.servers import Server


def send(server: Server, recipient: str, mail: bytes) -> None:
    with _session(server, recipient) as smtp:
        try:
            code, said = smtp.data(mail)
        except smtplib.SMTPDataError as error:
            raise _refusal(server, "the mail", error.smtp_code, error.smtp_error, is_of_this_mail=True) from None
        except OSError as error:
            raise server.unreachable(error, is_doubtful=True) from None
        if code != 250:
            raise _refusal(server, "the mail", code, said, is_of_this_mail=True)


def check(server: Server, recipient: str) -> None:
    with _session(server, recipient):
        pass


@contextmanager
def _session(server: Server, recipient: str) -> Iterator[smtplib.SMTP]:
    """It lacks only the mail itself."""
    sender = server.settings.address
    try:
        with closing(_connect(server, sender.rpartition("@")[2])) as smtp:
            _log_in(smtp, server)
            code, said = smtp.mail(sender)
            if code != 250:
                raise _refusal(server, f"mail from {sender}", code, said, is_of_this_mail=False)
            code, said = smtp.rcpt(recipient)
            if code not in (250, 251):
                is_unusual = recipient.lower() != server.settings.recipient.lower()
                raise _refusal(server, f"mail to {recipient}", code, said, is_of_this_mail=is_unusual)
            yield smtp
            with suppress(OSError):  # the mail is taken, whether or not the server says goodbye
                smtp.quit()
    except OSError as error:
        raise server.unreachable(error) from None


def _connect(server: Server, own_name: str) -> smtplib.SMTP:
    if server.starts_with_tls:
        return smtplib.SMTP_SSL(server.host, server.port, own_name, timeout=ANSWER_SECONDS, context=server.tls())
    return smtplib.SMTP(server.host, server.port, own_name, timeout=ANSWER_SECONDS)


def _log_in(smtp: smtplib.SMTP, server: Server) -> None:
    smtp.ehlo_or_helo_if_needed()
    if server.needs_starttls:
        if not smtp.has_extn("starttls"):
            raise server.lacks_starttls()
        smtp.starttls(context=server.tls())
        smtp.ehlo()
    if not server.password or not smtp.has_extn("auth"):  # a local relay may need no login, though IMAP does
        return
    if server.plain_login.isascii():
        try:
            smtp.login(server.user, server.password)
        except smtplib.SMTPAuthenticationError as error:
            raise server.refuses_login(error.smtp_error) from None
    else:
        code, said = smtp.docmd("AUTH", f"PLAIN {b64encode(server.plain_login).decode()}")
        if code != 235:
            raise server.refuses_login(said)


def _refusal(server: Server, what: str, code: int, said: object, *, is_of_this_mail: bool) -> ChannelError:
    cause = f"{code} {server.words(said)}"
    if code < 500:
        return ChannelError(f"{server.url} puts off {what} ({cause})", is_doubtful=code < 400 and is_of_this_mail)
    remedy = "" if is_of_this_mail else "; check the address, and that token_env names the password"
    return ChannelError(f"{server.url} refuses {what} ({cause}){remedy}", is_refusal=is_of_this_mail)
