"""The version of what a home stores, which `format` in config.toml gives.

Format 2 only adds to format 1: kinds of journal entry, keys, and folders under state/. So a home is migrated by
one atomic write of that number, which must be on disk before anything that an earlier Holon would misread.
"""

from contextlib import suppress

from holon.core.errors import HolonError, explain
from holon.core.records import Record
from holon.core.versions import FIRST_FORMAT, FORMAT
from holon.home import documents
from holon.home.documents import UnreadableError
from holon.home.layout import Home, tilde
from holon.system import durable


class _Format(Record, frozen=True, kw_only=True):
    format: int = FIRST_FORMAT


def check(home: Home) -> None:
    """Refuse a home that a later Holon has written, whatever else its config.toml holds."""
    if (found := _format_of(home)) not in (None, FIRST_FORMAT, FORMAT):
        raise HolonError(
            f"{tilde(home.config)} says format {found}, and this Holon reads format {FORMAT}; upgrade Holon"
        )


def migrate(home: Home) -> None:
    """Before a write. A config.toml that cannot be read stays as it is, and no turn runs until it is mended."""
    if _format_of(home) != FIRST_FORMAT:
        return
    from holon.home import postboxes

    postboxes.note_set_up(home, postboxes.channels_of(home))
    with home.lock("setup"):
        try:
            if home.config.exists():
                documents.change(home.config, _Format, {"format": FORMAT}, was={"format": FIRST_FORMAT})
            else:
                documents.create(home.config, {"format": FORMAT})
        except PermissionError as error:
            raise HolonError(f"{explain(error)}; put the line `format = {FORMAT}` at the top of that file") from None


def _format_of(home: Home) -> int | None:
    if _is_plainly_current(home):
        return FORMAT
    from holon.home import config

    with suppress(UnreadableError):
        return config.read_home_config(home).format
    with suppress(FileNotFoundError, UnreadableError):
        return documents.read(home.config, _Format, strict=False)[0].format
    return None


def _is_plainly_current(home: Home) -> bool:
    """Whether the line that Holon writes stands above any table. This spares `status` and `tick` the TOML parser."""
    try:
        top = durable.read_regular(home.config, documents.LARGEST).partition(b"[")[0]
    except (HolonError, OSError):
        return False
    return f"format = {FORMAT}".encode() in top.splitlines()
