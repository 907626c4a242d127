"""The MCP servers that could not be used when they were last tried."""

from holon.core import entries as e


def fold(failed: dict[str, e.ServerFailed], entry: e.Entry) -> None:
    match entry:
        case e.ServerFailed():
            failed[entry.server] = entry
        case e.ServerRecovered():
            failed.pop(entry.server, None)
