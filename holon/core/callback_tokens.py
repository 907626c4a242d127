"""Callback tokens. They have a prefix of their own, so that one can be found and hidden in any text."""

import os
import re
from typing import Any, TypeVar, cast

T = TypeVar("T")


def new_token() -> str:
    return f"hcb_{os.urandom(20).hex()}"


def digest(token: str) -> str:
    from hashlib import sha256

    return sha256(token.encode(errors="replace")).hexdigest()


def hidden(value: T) -> T:
    """Text, or plain values that hold text, without any token, whole or cut short."""
    given: Any = value
    if isinstance(given, str):
        return cast(T, re.sub(r"hcb_[0-9a-f]{4,}", "[token hidden]", given) if "hcb_" in given else given)
    if isinstance(given, list):
        return cast(T, [hidden(element) for element in given])
    if isinstance(given, dict):
        return cast(T, {hidden(key): hidden(element) for key, element in given.items()})
    return value
