"""Real mail servers on loopback ports: Dovecot for Holon's mailbox, and aiosmtpd for what Holon sends."""

import asyncio
import email
import email.policy
import grp
import imaplib
import os
import pwd
import shutil
import signal
import socket
import ssl
import subprocess
import tempfile
from contextlib import contextmanager, suppress
from email.message import EmailMessage
from email.utils import formatdate, make_msgid
from pathlib import Path

import trustme
from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult

from support import services
from support.channels.base import Seen, Service
from support.shell import PATIENCE, until

PROGRAM = Path("/usr/sbin/dovecot")
HOLON, OPERATOR, STRANGER = "holon@example.org", "operator@example.com", "stranger@example.net"
PASSWORD = "made-up-password"
VERIFIER = "mx.example.org"

# All of it runs as one unprivileged user, and a wrong password costs no time.
DOVECOT = """\
base_dir = {folder}/run
state_dir = {folder}/state
log_path = {folder}/log
protocols = imap
listen = 127.0.0.1
default_login_user = {user}
default_internal_user = {user}
default_internal_group = {group}
first_valid_uid = 1
ssl_cert = <{folder}/server.pem
ssl_key = <{folder}/server.pem
auth_failure_delay = 0
mail_location = maildir:~/mail
mail_fsync = never
passdb {{
  driver = passwd-file
  args = {folder}/passwords
}}
userdb {{
  driver = static
  args = uid={user} gid={group} home={folder}/home
}}
service anvil {{
  chroot =
  unix_listener anvil-auth-penalty {{
    mode = 0
  }}
}}
service imap-login {{
  chroot =
  inet_listener imap {{
    port = {imap}
  }}
  inet_listener imaps {{
    port = {imaps}
  }}
}}
"""


def mail_from(sender, text, subject=None, **headers):
    mail = EmailMessage()
    mail["From"], mail["To"] = f"Someone <{sender}>", HOLON
    mail["Date"], mail["Message-ID"] = formatdate(), make_msgid(domain="example.com")
    if subject:
        mail["Subject"] = subject
    for name, value in headers.items():
        mail[name.replace("_", "-")] = value
    mail.set_content(text)
    return mail


class EmailService(Service):
    """SMTP is offered as `smtp` with STARTTLS, as `smtps`, and as a `relay` with neither TLS nor a login."""

    def __init__(self, folder):
        services.require(PROGRAM.exists(), "Dovecot: install dovecot-imapd")
        self._reservations = {name: socket.socket() for name in ("smtp", "smtps", "relay", "imap", "imaps")}
        for reservation in self._reservations.values():  # never listening, so that a port stays ours across a restart
            reservation.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            reservation.bind(("127.0.0.1", 0))
        self.ports = {name: reservation.getsockname()[1] for name, reservation in self._reservations.items()}
        authority, ca_file = trustme.CA(), Path(folder) / "mail-ca.pem"
        ca_file.parent.mkdir(parents=True, exist_ok=True)
        authority.cert_pem.write_to_path(ca_file)
        self._certificate = authority.issue_cert("127.0.0.1")
        self.settings = {
            "kind": "email",
            "url": self.url("smtp"),
            "imap_url": self.url("imaps"),
            "ca_file": str(ca_file),
            "address": HOLON,
            "token_env": "MAIL_PASSWORD",
            "allow": [OPERATOR],
            "authenticated_by": VERIFIER,
        }
        self.secrets = {"MAIL_PASSWORD": PASSWORD}
        self.password = PASSWORD
        self.envelopes = []
        self.answers = {}  # by SMTP command, in place of the usual; "stall" takes the mail and says nothing
        self._account = pwd.getpwnam("nobody") if os.getuid() == 0 else pwd.getpwuid(os.getuid())
        self.folder = Path(tempfile.mkdtemp(prefix="dovecot"))  # a test's own folder is closed to that account
        self._smtp_servers, self._dovecot = [], None
        self.start()

    def url(self, name):
        return f"{'smtp' if name == 'relay' else name}://127.0.0.1:{self.ports[name]}"

    def start(self):
        self._start_dovecot()
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self._certificate.configure_cert(tls)
        for name, options in {
            "smtp": {"tls_context": tls, "require_starttls": True, "auth_required": True},
            "smtps": {"ssl_context": tls, "auth_require_tls": False},
            "relay": {},
        }.items():
            options |= {"authenticator": self._authenticate, "server_hostname": VERIFIER, "ready_timeout": PATIENCE}
            self._smtp_servers.append(Controller(self, "127.0.0.1", self.ports[name], **options))
            self._smtp_servers[-1].start()
        until(self._dovecot_answers, "Dovecot to start")

    def _start_dovecot(self):
        user, group = self._account.pw_name, grp.getgrgid(self._account.pw_gid).gr_name
        config = self.folder / "dovecot.conf"
        config.write_text(DOVECOT.format(folder=self.folder, user=user, group=group, **self.ports))
        (self.folder / "passwords").write_text(f"{HOLON}:{{PLAIN}}{self.password}\n")
        self._certificate.private_key_and_cert_chain_pem.write_to_path(self.folder / "server.pem")
        for path in self.folder, *self.folder.iterdir():
            shutil.chown(path, user, group)
        (self.folder / "run" / "master.pid").unlink(missing_ok=True)
        account = {"user": user, "group": group, "extra_groups": []} if os.getuid() == 0 else {}
        command = [PROGRAM, "-F", "-c", config]
        self._dovecot = subprocess.Popen(command, env={}, cwd=self.folder, process_group=0, **account)

    def _dovecot_answers(self):
        assert self._dovecot.poll() is None, (self.folder / "log").read_text()
        with suppress(OSError), self.imap():
            return True
        return False

    def signal_dovecot(self, number):
        os.killpg(self._dovecot.pid, number)

    def stop(self):
        while self._smtp_servers:
            self._smtp_servers.pop().stop()
        if self._dovecot.poll() is None:
            self.signal_dovecot(signal.SIGKILL)
            self._dovecot.wait()
        until(lambda: not self._is_listening("imap") and not self._is_listening("imaps"), "Dovecot to end")

    def _is_listening(self, name):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.ports[name])) == 0

    def close(self):
        self.stop()
        for reservation in self._reservations.values():
            reservation.close()
        shutil.rmtree(self.folder, ignore_errors=True)

    def _authenticate(self, server, session, envelope, mechanism, login):
        return AuthResult(success=tuple(login) == (HOLON.encode(), self.password.encode()), handled=False)

    async def handle_RCPT(self, server, session, envelope, address, options):
        envelope.rcpt_tos.append(address)
        return self.answers.get("RCPT", "250 OK")

    async def handle_DATA(self, server, session, envelope):
        answer = self.answers.get("DATA", "250 OK")
        if answer in ("250 OK", "stall"):
            self.envelopes.append(envelope)
        if answer == "stall":
            await asyncio.Event().wait()
        return answer

    @contextmanager
    def imap(self):
        with imaplib.IMAP4("127.0.0.1", self.ports["imap"], timeout=PATIENCE) as imap:
            imap.authenticate("PLAIN", lambda _: f"\0{HOLON}\0{self.password}".encode())
            yield imap

    def deliver(self, *mails, verdict="pass", mailbox="INBOX", arrived=None):
        """As the receiving server would, with its verdict on top. Nothing here checks a signature."""
        with self.imap() as imap:
            for mail in mails:
                results = f"Authentication-Results: {VERIFIER};\r\n dmarc={verdict} header.from=example.com\r\n"
                status, said = imap.append(mailbox, None, arrived, results.encode() + bytes(mail))
                assert status == "OK", said

    def seen(self):
        mails = [email.message_from_bytes(each.content, policy=email.policy.default) for each in self.envelopes]
        return [
            Seen(
                f"{mail['Subject']}\n{mail.get_content()}".replace("\r\n", "\n").strip(), [], mail["In-Reply-To"], mail
            )
            for mail in mails
        ]

    def say(self, text, files=None, *, stranger=False):
        mail = mail_from(STRANGER if stranger else OPERATOR, text, "A word")
        for name, data in (files or {}).items():
            mail.add_attachment(data, "application", "octet-stream", filename=name)
        self.deliver(mail)
        return mail["Message-ID"]

    def reply(self, seen, text, *, stranger=False):
        quoted = "".join(f"> {line}\n" for line in seen.raw.get_content().splitlines())
        mail = mail_from(
            STRANGER if stranger else OPERATOR,
            f"{text}\n\nOn Mon, 5 Jan 2026 at 09:00, Holon <{HOLON}> wrote:\n{quoted}",
            f"Re: {seen.raw['Subject'].removeprefix('Re: ')}",
            In_Reply_To=seen.raw["Message-ID"],
            References=f"{seen.raw['References'] or ''} {seen.raw['Message-ID']}".strip(),
        )
        self.deliver(mail)
        return mail["Message-ID"]
