"""What each file of a folder said when it was last parsed. It is parsed again only when its stamp has changed.

For a large folder a wake keeps that in the cache, so that the next process parses only what is new.
"""

import os
import time
import zlib
from collections.abc import Iterable
from pathlib import Path
from typing import Generic, NamedTuple, TypeVar

import msgspec

from holon.core.errors import HolonError
from holon.core.items import WorkItem
from holon.core.timers import Timer
from holon.home import documents
from holon.home.documents import Problem, UnreadableError
from holon.system import durable, installation
from holon.system.listings import COARSEST_CLOCK, Stamp, stamp

D = TypeVar("D", WorkItem, Timer)

CHECKSUM_BYTES = 4


class Reading(NamedTuple, Generic[D]):
    stamp: Stamp
    record: D | None
    problems: list[Problem]


class Readings(Generic[D]):
    """The readings of one folder, by file name.

    A file is settled if it was read so long after its last change that a further change must alter its stamp.
    """

    def __init__(self, directory: Path, record_type: type[D], cache: Path) -> None:
        self.directory = directory
        self.record_type: type[D] = record_type
        self.cache = cache
        self.ended: dict[str, Stamp] = {}  # the files whose record is no longer open
        self._readings: dict[str, Reading[D]] = {}
        self._unsettled: set[str] = set()
        self._is_loaded = False
        self._has_news = False  # for the cache

    def of(self, file: str) -> Reading[D]:
        path = f"{self.directory}/{file}"
        try:
            current = stamp(os.stat(path))
        except OSError:  # a link that leads nowhere is a problem to report
            current = stamp(os.lstat(path))
        if (known := self._readings.get(file)) is None or known.stamp != current:
            known = self._readings[file] = self._parse(file, current)
        return known

    def _parse(self, file: str, current: Stamp) -> Reading[D]:
        *_, changed_ns = current
        if changed_ns / 1e9 < time.time() - COARSEST_CLOCK:
            self._unsettled.discard(file)
            self._has_news |= self.ended.get(file) != current
        else:
            self._unsettled.add(file)
        self.ended.pop(file, None)
        try:
            record, warnings = documents.read(self.directory / file, self.record_type, strict=False)
        except UnreadableError as error:
            return Reading(current, None, error.problems)
        if not record.is_open:
            self.ended[file] = current
        return Reading(current, record, warnings if record.is_open else [])

    def load(self) -> None:
        """Once. A cache that is damaged, or that another Holon wrote, is passed over."""
        if self._is_loaded:
            return
        self._is_loaded = True
        try:
            data = self.cache.read_bytes()
            if data[:CHECKSUM_BYTES] == self._checksum(data[CHECKSUM_BYTES:]):
                kind = tuple[dict[str, tuple[Stamp, self.record_type]], dict[str, Stamp]]  # type: ignore[name-defined]
                records, ended = msgspec.json.decode(data[CHECKSUM_BYTES:], type=kind)
                self._readings = {file: Reading(*kept, []) for file, kept in records.items()} | self._readings
                self.ended = ended | self.ended
        except (OSError, msgspec.MsgspecError, HolonError):  # a record checks itself, and a time zone may have gone
            return

    def save(self, present: Iterable[str]) -> None:
        """Those of the `present` files that are settled, and have no problem."""
        if not (self._is_loaded and self._has_news):
            return
        records, ended = {}, {}
        for file in present:
            if file in self._unsettled:
                continue
            if file in self.ended:
                ended[file] = self.ended[file]
            elif (known := self._readings.get(file)) and known.record and not known.problems:
                records[file] = (known.stamp, known.record)
        data = msgspec.json.encode((records, ended))
        durable.write_cache(self.cache, self._checksum(data) + data)
        self._has_news = False

    def _checksum(self, data: bytes) -> bytes:
        reader = ascii((installation.quick_stamp(), self.record_type.__struct_fields__)).encode()
        return zlib.crc32(data, zlib.crc32(reader)).to_bytes(CHECKSUM_BYTES)
