"""A channel's folder under the home's state/: its outbox, and how far sending and receiving have come.

The outbox holds a file for each letter. Only the holder of `sending.lock` writes `sending.json`, and likewise for
receiving, so a poll that hangs holds up no letter.
"""

import zlib
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import TypeVar

import msgspec
from msgspec import Struct

from holon.core.channel_settings import ChannelSettings
from holon.core.echoes import Echo
from holon.core.errors import HolonError
from holon.core.letters import Letter
from holon.home import config
from holon.home.layout import Home, tilde
from holon.system import clock, durable
from holon.system.listings import names_in

T = TypeVar("T")
P = TypeVar("P", bound="Progress")


class Progress(Struct, kw_only=True, omit_defaults=True):
    done: list[str] = []  # the latest letters or incoming messages, so that none is dealt with twice
    failures: int = 0  # in a row
    failure: str = ""
    retry_at: datetime | None = None
    is_told_to_wait: bool = False  # by the service
    active_at: datetime | None = None  # when it last sent a question, or had a message


class Parcel(Struct, kw_only=True, omit_defaults=True):
    """A letter or a digest that is being sent, or has been."""

    agent: str = ""
    notice: str = ""  # that it asks about
    seq: int = 0  # at which that was raised
    ticket: str = ""
    is_approval: bool = False
    thread: str = ""  # in which the agent has said it
    parts: list[str] = []  # that have gone out, by the names that the service has given them


class Sending(Progress, kw_only=True):
    parcels: dict[str, Parcel] = {}
    in_doubt: set[str] = set()  # letters that may have gone out, though nothing says that they have
    news_sent_at: list[datetime] = []  # lately; these are what a flood consists of


class Receiving(Progress, kw_only=True):
    cursor: str = ""
    since: datetime | None = None  # what is older than this is not for Holon
    ignored: str = ""  # the latest message that was ignored, and why
    echo: Echo = Echo()


class Postbox:
    def __init__(self, home: Home, name: str) -> None:
        self.home = home
        self.name = name
        self.folder = home.state / "channels" / name
        self.outbox = self.folder / "outbox"
        self.sending_lock = self.folder / "sending.lock"
        self.receiving_lock = self.folder / "receiving.lock"
        self.reported = self.folder / "reported"  # names the agent whose journal says that the channel fails
        self._set_up = self.folder / "set-up.json"

    def make(self) -> None:
        self.home.make_state_folder()
        durable.make_folder(self.outbox)

    def note_set_up(self) -> None:
        """Keep the time of the last edit of config.toml, once. After a further edit, that would be too late."""
        if not self._set_up.exists():
            edited_at = datetime.fromtimestamp(self.home.config.stat().st_mtime, UTC)
            self.make()
            with self.home.lock("channels"):
                durable.replace(self._set_up, msgspec.json.encode(edited_at))

    def set_up_at(self) -> datetime | None:
        with suppress(HolonError):
            return _load(self._set_up, datetime)
        return None

    def put(self, letter: Letter, key: str = "") -> None:
        """A letter is sent once for each `key`. The default one tells an agent from a later one of the same name."""
        stamp = f"{round(letter.at.timestamp() * 1e6):017}.{letter.seq:012}"
        key = key or f"{stamp}.{zlib.crc32(letter.agent.encode()):08x}"
        self.make()
        durable.replace(self.outbox / f"{stamp}+{key}", msgspec.json.encode(letter))

    def waiting(self) -> list[Path]:
        return [self.outbox / name for name in sorted(names_in(str(self.outbox)))]

    def has_had(self, key: str) -> bool:
        return key in map(key_of, self.waiting()) or key in self.sending().done

    def letter_in(self, file: Path) -> Letter | None:
        """None if it has been sent meanwhile. One that cannot be read becomes a letter that says so."""
        try:
            return _load(file, Letter)
        except HolonError:
            text = "A letter in this channel's outbox could not be read; `holon status` shows what needs you."
            return Letter(agent="", seq=0, at=clock.now(), event="failure", kind="response", text=text)

    def sending(self) -> Sending:
        return _progress_in(self.folder / "sending.json", Sending)

    def receiving(self) -> Receiving:
        return _progress_in(self.folder / "receiving.json", Receiving)

    def save(self, progress: Sending | Receiving) -> None:
        name = "sending.json" if isinstance(progress, Sending) else "receiving.json"
        durable.replace(self.folder / name, msgspec.json.encode(progress))


def key_of(file: Path) -> str:
    return file.name.partition("+")[2]


def channels_of(home: Home) -> dict[str, ChannelSettings]:
    """While config.toml is broken, the channels that it last had, since they must carry that very news."""
    try:
        return config.read_home_config(home).channels
    except HolonError:
        with suppress(HolonError):
            return _load(home.saved_channels, dict[str, ChannelSettings]) or {}
    return {}


def save_settings(home: Home) -> dict[str, ChannelSettings]:
    """Gives the channels, and keeps a copy of them for `channels_of`."""
    channels, saved = channels_of(home), home.saved_channels
    data = msgspec.json.encode(channels)
    with suppress(OSError):
        note_set_up(home, channels)
    with suppress(OSError):
        if not channels:
            saved.unlink(missing_ok=True)
        elif not saved.exists() or saved.read_bytes() != data:
            home.make_state_folder()
            with home.lock("channels"):
                durable.replace(saved, data)
    return channels


def note_set_up(home: Home, channels: Iterable[str]) -> None:
    for name in channels:
        Postbox(home, name).note_set_up()


def _progress_in(path: Path, kind: type[P]) -> P:
    """Starting afresh is safe, since each agent's journal knows which messages it has had."""
    with suppress(HolonError):
        return _load(path, kind) or kind()
    return kind()


def _load(path: Path, kind: type[T]) -> T | None:
    try:
        return msgspec.json.decode(path.read_bytes(), type=kind)
    except FileNotFoundError:
        return None
    except (msgspec.MsgspecError, UnicodeError) as error:
        raise HolonError(f"{tilde(path)} is damaged ({error}); delete it") from None
