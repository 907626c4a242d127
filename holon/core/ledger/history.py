"""What a model is shown again with each request."""

from msgspec.structs import replace

from holon.core import entries as e


def fold(history: list[e.History], entry: e.Entry, turn_id: int) -> None:
    match entry:
        case e.Delivered(text=""):  # a script was given the messages, and no model
            pass
        case e.Delivered() | e.Reply() | e.ToolResult():
            history.append(entry)
        case e.Compacted():
            history[: replaced_by(entry, history)] = [e.Delivered(messages=[], text=entry.text)]
            while len(history) > 1 and isinstance(history[1], e.ToolResult):  # after a gap, `kept` may be off
                del history[1]
        case e.Declined():
            drop(history, 0 if entry.clears_history else turn_id, entry.seq)


def replaced_by(compacted: e.Compacted, history: list[e.History]) -> int:
    """How many of the oldest entries. After a gap in the journal, the history may be shorter than what is kept."""
    return max(len(history) - compacted.kept, 0)


def drop(history: list[e.History], first: int, last: int) -> None:
    """By their `seq`. Signed reasoning holds only behind what it was written behind, so later replies lose theirs."""
    later = [replace(one, native=None) if isinstance(one, e.Reply) else one for one in history if one.seq > last]
    history[:] = [one for one in history if one.seq < first] + later
