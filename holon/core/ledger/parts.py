"""What the parts of the ledger share."""

from collections.abc import Iterable
from typing import Protocol, TypeVar

from msgspec import Struct

from holon.core.entries import Renamed

T = TypeVar("T")


class Part(Struct):
    """A record in the ledger. A snapshot is thrown away when the fields of any such record change."""


class BelongsToItem(Protocol):
    work_item: str


def remember(table: dict[str, T], key: str, value: T, most: int) -> None:
    """Add to a table that forgets its oldest row when it has more than `most`."""
    table[key] = value
    if len(table) > most:
        del table[next(iter(table))]


def remember_as_newest(table: dict[str, T], key: str, value: T, most: int) -> None:
    """Unlike `remember`, it moves a row that is there already to the end, so that it is forgotten last."""
    table.pop(key, None)
    remember(table, key, value, most)


def rename_key(table: dict[str, T], entry: Renamed) -> None:
    if entry.old in table:
        table[entry.new] = table.pop(entry.old)


def rename_owner(belongings: Iterable[BelongsToItem], entry: Renamed) -> None:
    for belonging in belongings:
        if belonging.work_item == entry.old:
            belonging.work_item = entry.new
