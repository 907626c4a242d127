"""The next request, worked out as a wake would, without journalling anything."""

from holon.core.entries import ToolResult, TurnStarted
from holon.core.errors import HolonError
from holon.home import config
from holon.home.store import Store
from holon.providers import client
from holon.providers.base import Request
from holon.runtime import briefings, context, fallback
from holon.runtime.window import Window
from holon.tools import toolbox
from holon.work import hand_edits, setup_edits, turns


def next_request(store: Store) -> tuple[Request, int, int]:
    """With its estimated tokens, and the window's."""
    settings = config.read_settings(store.agent)
    if settings.agent.command:
        raise HolonError(f"{store.agent.name} runs a command, and makes no model requests; choose another --agent")
    tools = toolbox.descriptions(store.agent, settings.agent)
    change = store.rehearsal()
    ledger = change.ledger
    hand_edits.notice(change)
    setup_edits.notice(change)
    if ledger.turn is None and not turns.begin(change):
        change.record(TurnStarted())
    assert ledger.turn
    for call in list(ledger.turn.step.calls):
        change.record(ToolResult(call=call.id, name=call.name, result={"status": "not known yet"}))
    model = fallback.choose(ledger, config.read_models(store.agent, settings), change.now)
    window = Window(change, model, tools)
    if thinned := window.thinning(ledger.turn):
        change.record(thinned)
    if not window.holds(context.delivery(change, ledger.turn, window, briefings.bearings_if_due(change, ledger.turn))):
        change.record(window.compaction())
    if delivery := context.delivery(change, ledger.turn, window, briefings.bearings_if_due(change, ledger.turn)):
        change.record(delivery)
    tokens = int(window.size(ledger.history) / window.bytes_per_token)
    return client.request(model, window.prompt()), tokens, model.context_tokens
