"""The modes of files that are more private than the user's others. git does not keep them, and undo needs them."""

import json
import stat
from contextlib import suppress

from holon.system import durable
from holon.system.trees.store import TreeStore


def remember(store: TreeStore, modes: dict[str, int]) -> None:
    """`modes` is by the whole path. A file that has since been deleted keeps its entry."""
    usual = (store.folder / "HEAD").stat().st_mode & 0o044  # as the umask has it
    before = private(store)
    after = {path: mode for path, mode in before.items() if path not in modes}
    after |= {path: stat.S_IMODE(mode) for path, mode in modes.items() if usual & ~mode}
    if after != before:
        durable.write(store.folder / "modes.json", json.dumps(after).encode())


def private(store: TreeStore) -> dict[str, int]:
    with suppress(OSError, ValueError):
        return dict(json.loads((store.folder / "modes.json").read_bytes()))
    return {}
