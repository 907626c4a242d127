"""What every entry has."""

from datetime import UTC, datetime

from msgspec import Struct

_LOWERED = {code: f"_{chr(code).lower()}" for code in range(ord("A"), ord("Z") + 1)}


def _snake_case(name: str) -> str:
    return name.translate(_LOWERED).lstrip("_")


class Base(Struct, kw_only=True, omit_defaults=True, tag=_snake_case):
    seq: int = 0
    at: datetime = datetime.fromtimestamp(0, UTC)
    more: bool = False  # the next line belongs to the same change, which counts whole or not at all
