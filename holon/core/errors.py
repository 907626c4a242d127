"""Errors that a person or a model can act on. Each message is one line: the cause, then the remedy."""

import errno
from collections.abc import Iterable


class HolonError(Exception):
    """An operation could not be done, and changed nothing."""


class NotFoundError(HolonError):
    """A name refers to nothing."""


class InvalidError(HolonError):
    """A value is wrong in itself. `key` or `line` says where it stands, when that is known."""

    def __init__(self, message: str, key: str = "", line: int = 0) -> None:
        super().__init__(message)
        self.key = key
        self.line = line


class DamageError(HolonError):
    """A file in an agent's state/ is not as Holon wrote it."""

    def __init__(self, what: object) -> None:
        super().__init__(f"{what}; type `holon repair`, which keeps all that is sound")


class StorageError(OSError):
    """The runtime could not keep its own records. That is no news for a model: the step is made again later."""


def closest(word: str, known: Iterable[str]) -> str | None:
    from difflib import get_close_matches

    return next(iter(get_close_matches(word, list(known), n=1, cutoff=0.72)), None)


def not_found(kind: str, name: str, known: Iterable[str], remedy: str) -> NotFoundError:
    likely = closest(name, known)
    return NotFoundError(f"no {kind} {name!r}; " + (f"did you mean {likely!r}?" if likely else remedy))


def explain(error: HolonError | OSError) -> str:
    if isinstance(error, HolonError) or not error.strerror:
        return str(error)
    cause = f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    return f"{cause}; make room, perhaps with `holon gc`" if error.errno in (errno.ENOSPC, errno.EDQUOT) else cause


def underlying(error: BaseException) -> BaseException:
    """What a library has wrapped in it, if anything. urllib3 gives a dropped connection as an argument."""
    return error.__cause__ or next((one for one in error.args if isinstance(one, BaseException)), error)
