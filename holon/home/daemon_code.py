"""Which code the daemon runs, as it says itself."""

import msgspec

from holon.home.layout import Home
from holon.system import durable, installation, locks


class Statement(msgspec.Struct):
    pid: int
    stamp: int
    trouble: str = ""  # why it cannot take up the code that is installed now


def state(home: Home, statement: Statement) -> None:
    durable.write_cache(home.daemon_code, msgspec.json.encode(statement))


def warning(home: Home) -> str | None:
    """If a daemon runs other code than this process does."""
    if not (pid := locks.holder(home.daemon_lock)):
        return None
    try:
        said = msgspec.json.decode(home.daemon_code.read_bytes(), type=Statement)
    except (OSError, msgspec.MsgspecError, UnicodeError):
        said = None
    if said and said.pid == pid and said.trouble:
        return f"the daemon, pid {pid}, still runs the old code, since {said.trouble}; mend the installation"
    if said and said.pid == pid and said.stamp == installation.stamp():
        return None
    return f"the daemon, pid {pid}, runs another version of Holon than this command; type `holon daemon restart`"
