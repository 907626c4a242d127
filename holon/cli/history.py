import sys
import time
from collections.abc import Callable, Iterator
from itertools import islice

import click
import msgspec

from holon.cli import options, output
from holon.cli.options import Command
from holon.core import entries as e
from holon.core.narration import is_conversation, narrate
from holon.core.records import Values
from holon.core.text import one_line
from holon.core.times import format_instant, to_the_second
from holon.home.journal import Journal
from holon.home.store import Store
from holon.ops import reports


@click.command(cls=Command)
@click.option("--limit", "-n", type=click.IntRange(0), default=20, show_default=True, help="How many entries.")
@click.option("--follow", "-f", is_flag=True, help="Go on printing as things happen; with --json, one object a line.")
def tail(limit: int, follow: bool) -> None:
    """Show the latest events, one a line."""
    store = _chosen_store()
    _print_all(_latest(store, limit, lambda entry: True), _print_line, as_array=not follow)
    journal = Journal(store.agent.journal, store.journal.position)
    while follow:
        _print_all([entry for entry in journal.read() if narrate(entry)], _print_line, as_array=False)
        time.sleep(0.1)


@click.command(cls=Command)
@click.option("--limit", "-n", type=click.IntRange(0), help="Only the latest entries.")
def transcript(limit: int | None) -> None:
    """Show the conversation in full."""
    entries = _latest(_chosen_store(), limit, is_conversation)
    _print_all(list(_without_echoes(entries)), _print_block, as_array=True)


def _chosen_store() -> Store:
    if options.named_agent() is None and (name := reports.last_active(options.the_home())):
        output.note(f"agent: {name}")
        store = options.the_store(name)
    else:
        store = options.the_store()
    store.view()
    return store


def _latest(store: Store, limit: int | None, wanted: Callable[[e.Entry], bool]) -> list[e.Entry]:
    newest = (entry for entry in store.journal.newest_first() if entry.seq <= store.ledger.seq)
    return list(islice((entry for entry in newest if wanted(entry) and narrate(entry)), limit))[::-1]


def _without_echoes(entries: list[e.Entry]) -> Iterator[e.Entry]:
    """A turn's end is worth showing only if it says what the model has not."""
    said = ""
    for entry in entries:
        if isinstance(entry, e.Reply):
            said = entry.text or said
        if not isinstance(entry, e.TurnEnded) or entry.aborted or entry.reply not in ("", said):
            yield entry


def _print_all(entries: list[e.Entry], print_one: Callable[[e.Entry], None], *, as_array: bool) -> None:
    if options.wants_json() and as_array:
        output.out_json([_as_values(entry) for entry in entries])
        return
    for entry in entries:
        if options.wants_json():
            output.out_json(_as_values(entry), indent=None)
        else:
            print_one(entry)


def _as_values(entry: e.Entry) -> Values:
    stored = msgspec.to_builtins(entry)
    label, text = narrate(entry) or ("", "")
    details = {key: value for key, value in stored.items() if key not in ("seq", "at", "type", "more", "native")}
    at = format_instant(entry.at)
    return {"id": entry.seq, "at": at, "type": stored["type"], "label": label, "text": text, "data": details}


def _print_line(entry: e.Entry) -> None:
    label, text = narrate(entry) or ("", "")
    if sys.stdout.isatty():
        start = f"{entry.at.astimezone():%b %d %H:%M:%S}  {label:<9}  "
        output.out(start + one_line(text, max(output.terminal_width() - len(start), 40)))
    else:
        output.out(f"{to_the_second(entry.at)}\t{label}\t{one_line(text, 1000)}")


def _print_block(entry: e.Entry) -> None:
    label, text = narrate(entry) or ("", "")
    body = "\n".join(f"  {line}".rstrip() for line in text.rstrip().split("\n"))
    output.out(f"{label} at {entry.at.astimezone():%Y-%m-%d %H:%M:%S}\n{body}\n")
