"""Where a mail server is, and how to reach it safely."""

import os
import ssl
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

from holon.channels.base import ChannelError
from holon.core.channel_settings import ChannelSettings
from holon.core.text import one_line

_PORTS = {"smtp": 587, "smtps": 465, "imap": 143, "imaps": 993}
_LOOPBACK = ("127.0.0.1", "localhost", "::1")


class Server(NamedTuple):
    url: str
    host: str
    port: int
    path: str
    starts_with_tls: bool
    needs_starttls: bool
    settings: ChannelSettings
    password: str

    @classmethod
    def at(cls, url: str, settings: ChannelSettings, password: str) -> "Server":
        try:
            parts = urlsplit(url)
            host, port = (parts.hostname or "").encode("idna").decode(), parts.port or _PORTS[parts.scheme]
        except (ValueError, KeyError):
            raise ChannelError(f"{url} is not a mail server's URL; mend it in config.toml") from None
        has_tls = parts.scheme.endswith("s")
        may_be_plain = host in _LOOPBACK and not settings.ca_file
        path = unquote(parts.path).strip("/")
        return cls(url, host, port, path, has_tls, not has_tls and not may_be_plain, settings, password)

    def __repr__(self) -> str:
        return self.url  # without the password

    @property
    def user(self) -> str:
        return self.settings.user or self.settings.address

    @property
    def plain_login(self) -> bytes:
        """For the mechanism PLAIN, which alone is sure to take more than ASCII."""
        return f"\0{self.user}\0{self.password}".encode(errors="surrogateescape")

    def tls(self) -> ssl.SSLContext:
        ca_file = self.settings.ca_file
        try:
            return ssl.create_default_context(cafile=ca_file and os.path.expanduser(ca_file))
        except OSError as error:
            raise ChannelError(f"{ca_file} cannot be read as certificates ({error.strerror}); mend ca_file") from None

    def words(self, said: object) -> str:
        """What the server said, fit for an error."""
        text = said.decode(errors="replace") if isinstance(said, bytes) else str(said)
        return one_line(text.replace(self.password, "…") if self.password else text, 200)

    def unreachable(self, error: Exception, *, is_doubtful: bool = False) -> ChannelError:
        if isinstance(error, ssl.SSLCertVerificationError):
            remedy = "check the host's name, or for a private CA, set ca_file"
            return ChannelError(f"{self.url} has a certificate that is not trusted ({error.verify_message}); {remedy}")
        remedy = "" if is_doubtful else "; if that lasts, check the URL's scheme and port"
        return ChannelError(f"{self.url} cannot be reached ({self.words(error)}){remedy}", is_doubtful=is_doubtful)

    def lacks_starttls(self) -> ChannelError:
        scheme = self.url.partition(":")[0]
        return ChannelError(f"{self.url} offers no STARTTLS, so nothing was sent to it; try {scheme}s://")

    def refuses_login(self, said: object) -> ChannelError:
        secret = self.settings.token_env or "the password that token_env should name"
        remedy = f"check user, and {secret} in secrets.env; many providers want an app password"
        return ChannelError(f"{self.url} refuses the login of {self.user} ({self.words(said)}); {remedy}")
