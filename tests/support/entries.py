"""Journal entries in few words, and the ledger that they add up to."""

from copy import deepcopy
from datetime import UTC, datetime, timedelta

from holon.core import entries as e
from holon.core.ledger import Ledger

START = datetime(2030, 1, 1, tzinfo=UTC)


def minute(number):
    return START + timedelta(minutes=number)


def add(ledger, entry):
    """Entry number N is made at minute N. It is copied, since a ledger changes the entries that it keeps."""
    entry = deepcopy(entry)
    entry.seq = ledger.seq + 1
    entry.at = max(entry.at, minute(entry.seq))
    ledger.add(entry)
    return entry


def after(*entries):
    ledger = Ledger()
    for entry in entries:
        add(ledger, entry)
    return ledger


def message(name, origin="operator", **keys):
    return e.Message(id=name, origin=origin, **{"text": f"said {name}"} | keys)


def delivered(*names):
    return e.Delivered(messages=list(names), text="shown")


def reply(*calls, **keys):
    return e.Reply(model="p/m", calls=[e.ToolCall(name, "Tool") for name in calls], **keys)


def result(name):
    return e.ToolResult(call=name, name="Tool", result={})


def created(name, kind="work_item"):
    return e.Created(kind=kind, id=name, values={"objective": "Job"})


def changed(name, was=None, **values):
    return e.Changed(kind="work_item", id=name, values=values, was=was or {})


def finished(name):
    return e.Seen(kind="work_item", id=name)


def task(name, **keys):
    return e.TaskStarted(id=name, summary="S", argv=["true"], workdir="/", output_bytes=9, **keys)


def callback(name, **keys):
    return e.CallbackCreated(id=name, digest="d", mode="wake_only", summary="S", **keys)
