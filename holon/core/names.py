"""What may name an agent, a variable or a header, and the ids that Holon generates."""

import os
import re
import unicodedata
from collections.abc import Collection

from holon.core.callback_tokens import hidden
from holon.core.errors import InvalidError, not_found

_SUFFIX_ALPHABET = "0123456789abcdefghjkmnpqrstvwxyz"
_SUFFIX_LENGTH = 5
_SLUG_LENGTH = 28


def is_name(name: str) -> bool:
    return re.fullmatch(r"\w[\w .-]{0,63}", name) is not None and not name.endswith(" ")


def is_variable_name(name: str) -> bool:
    return re.fullmatch(r"[A-Za-z_]\w*", name) is not None


def is_header_name(name: str) -> bool:
    return re.fullmatch(r"[A-Za-z0-9_-]+", name) is not None


def check_name(kind: str, name: str) -> str:
    if not is_name(name):
        raise InvalidError(
            f"{name!r} cannot name {kind}; use up to 64 letters, digits, '.', '_' and '-', starting with a letter"
        )
    return name


def new_id(about: str) -> str:
    """A slug for people to read, and a random suffix so that two clones of a home do not collide."""
    plain = unicodedata.normalize("NFKD", hidden(about[:200])).encode("ascii", "ignore").decode().lower()
    slug = "-".join(re.findall(r"[a-z0-9]+", plain)[:4])
    if len(slug) > _SLUG_LENGTH:
        slug = slug[: _SLUG_LENGTH + 1].rsplit("-", 1)[0][:_SLUG_LENGTH]
    suffix = "".join(_SUFFIX_ALPHABET[byte % 32] for byte in os.urandom(_SUFFIX_LENGTH))
    return f"{slug}-{suffix}" if slug else suffix


def has_generated_ending(name: str) -> bool:
    return re.fullmatch(rf"(.*-)?[{_SUFFIX_ALPHABET}]{{{_SUFFIX_LENGTH}}}", name) is not None


def is_generated(name: str, about: str) -> bool:
    """Whether `new_id(about)` could have made it."""
    return has_generated_ending(name) and name[:-_SUFFIX_LENGTH] == new_id(about)[:-_SUFFIX_LENGTH]


def ephemeral_name(slot: int, about: str) -> str:
    """For an agent that lasts for one job. No other agent can have such a name."""
    return f"+job{slot}-{new_id(about)}"


def slot_in(name: str) -> int | None:
    """None unless it is an ephemeral agent's name."""
    found = re.fullmatch(r"\+job([1-9][0-9]{0,8})-[a-z0-9-]+", name) if name.startswith("+") else None
    return int(found[1]) if found else None


def resolve_id(kind: str, wanted: str, known: Collection[str], remedy: str) -> str:
    """The id that `wanted` is, or is the only beginning of."""
    if wanted in known:
        return wanted
    matches = sorted(name for name in known if wanted and name.startswith(wanted))
    if len(matches) > 1:
        raise InvalidError(f"{wanted!r} begins {len(matches)} ids ({', '.join(matches[:3])}); type more of it")
    if not matches:
        raise not_found(kind, wanted, known, remedy)
    return matches[0]


def idempotency_key(operation: str, key: str | None) -> str | None:
    """A `--key`, kept apart from other operations' keys and from Holon's own."""
    return f"key:{operation}:{key}" if key else None
