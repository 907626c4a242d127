"""What a model is shown again with each request."""

from holon.core import entries as e


def fold(history: list[e.History], entry: e.Entry) -> None:
    match entry:
        case e.Delivered(text=""):  # a script was given the messages, and no model
            pass
        case e.Delivered() | e.Reply() | e.ToolResult():
            history.append(entry)
        case e.Compacted():
            history[: len(history) - entry.kept] = [e.Delivered(messages=[], text=entry.text)]
