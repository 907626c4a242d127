"""What a table [channels.NAME] in config.toml may say."""

import re
from fnmatch import fnmatchcase
from typing import Literal, get_args

from msgspec import field

from holon.core.errors import InvalidError
from holon.core.names import is_name, is_variable_name
from holon.core.records import Record, to_values

ChannelKind = Literal["ntfy", "email", "telegram", "slack"]
EventKind = Literal["brief", "question", "reply", "failure"]
EVENTS: tuple[EventKind, ...] = get_args(EventKind)

_EMAIL_KEYS = ("address", "user", "imap_url", "authenticated_by")


class ChannelSettings(Record, frozen=True, kw_only=True):
    other_spellings = dict.fromkeys(
        ("token", "password"), "git tracks this file, so put the secret in secrets.env, and its name in token_env"
    )

    kind: ChannelKind
    url: str = ""  # the service's own by default; for email, the SMTP server
    token_env: str = ""
    ca_file: str | None = None
    allow: list[str] = []  # who speaks as the operator
    to: str = ""
    agents: list[str] = field(default_factory=lambda: ["*"])
    agent: str = "main"  # who gets a message that names no agent
    events: list[EventKind] = field(default_factory=lambda: list(EVENTS))
    address: str = ""  # Holon's own
    user: str = ""  # for logging in, if that is not the address
    imap_url: str = ""
    authenticated_by: str = ""  # the mail server whose Authentication-Results are believed

    @property
    def recipient(self) -> str:
        return self.to or next(iter(self.allow), "")

    def carries(self, agent: str) -> bool:
        return any(fnmatchcase(agent, pattern) for pattern in self.agents)

    def allows(self, sender: str) -> bool:
        return sender.lower() in (allowed.lower() for allowed in self.allow)


def check_channels(channels: dict[str, ChannelSettings]) -> None:
    for name, settings in channels.items():
        if not is_name(name):
            raise InvalidError(f"channels: {name!r} cannot name a channel; use letters, digits and '-'", "channels")
        if wrong := _first_wrong_key(settings):
            key, complaint = wrong
            raise InvalidError(f"channels.{name}.{key} {complaint}", f"channels.{name}.{key}")


def _first_wrong_key(settings: ChannelSettings) -> tuple[str, str] | None:
    for key in to_values(settings):
        if key in _EMAIL_KEYS and settings.kind != "email":
            return key, "is only for email; remove it"
    if settings.token_env and not is_variable_name(settings.token_env):
        return "token_env", "is not the name of a variable; put the secret in secrets.env, and its name here"
    schemes = {"url": "smtp", "imap_url": "imap"} if settings.kind == "email" else {"url": "http"}
    for key, scheme in schemes.items():
        if (url := getattr(settings, key)) and not re.fullmatch(rf"{scheme}s?://[^\s?#@/]+(/[^?#]*)?", url):
            return key, f'is not a plain URL; write it like "{scheme}s://example.org", with no query and no password'
    if "*" in settings.allow or "" in settings.allow:
        return "allow", "takes no wildcard and no empty name; name each sender"
    if not is_name(settings.agent):
        return "agent", "cannot name an agent; use letters, digits and '-'"
    return None
