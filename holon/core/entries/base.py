"""What every entry has."""

from datetime import UTC, datetime

from msgspec import Struct


def _snake_case(name: str) -> str:
    return "".join(f"_{letter.lower()}" if letter.isupper() else letter for letter in name).lstrip("_")


class Base(Struct, kw_only=True, omit_defaults=True, tag=_snake_case):
    seq: int = 0
    at: datetime = datetime.fromtimestamp(0, UTC)
    more: bool = False  # the next line belongs to the same change, which counts whole or not at all
