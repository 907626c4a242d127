"""The built-in loop. A step does one thing and journals it, so a turn goes on from any step after a crash."""

from datetime import datetime, time, timedelta

from holon.core.entries import Delivered, ToolCall, ToolResult
from holon.core.settings import Settings
from holon.home import config, inbox
from holon.home.store import Change
from holon.ops import turns
from holon.providers import client
from holon.providers.base import ModelError, Prompt
from holon.runtime import context, parking, upkeep
from holon.runtime.run import Run
from holon.tools import toolbox
from holon.tools.base import Call


def step(run: Run, settings: Settings) -> None:
    if run.turn.calls:
        _act(run, run.turn.calls[0])
    elif run.turn.ending:
        with run.changing() as change:
            turns.end(change, run.turn.reply)
    else:
        _ask(run, settings)


def _act(run: Run, call: ToolCall) -> None:
    circumstances = Call(run.store, run.turn.key_of(call), run.changing, run.signals.sleep)
    result = {"error": call.problem} if call.problem else toolbox.call_tool(call.name, call.arguments, circumstances)
    with run.changing() as change:
        change.record(ToolResult(call=call.id, name=call.name, result=result))


def _ask(run: Run, settings: Settings) -> None:
    model = config.read_model(run.agent, settings)
    inbox.empty(run.agent)
    with run.changing() as change:
        if _park_at_limit(run, change, settings):
            return
        upkeep.catch_up(change, run.awake_since)
        _deliver(run, change)
    tools = toolbox.descriptions(run.agent, settings.agent, run.signals.sleep)
    prompt = Prompt(context.system_prompt(change), tools, run.store.ledger.history)
    try:
        with run.signals.breakable():
            reply = client.ask(model, prompt)
    except ModelError as error:
        with run.changing() as change:
            if error.passing:
                parking.retry_later(change, str(error), error.retry_after)
            else:
                remedy = f"mend the key or the settings, or type `holon agent start {run.agent.name}` to try again"
                parking.park(change, str(error), remedy)
        return
    with run.changing() as change:
        change.record(reply)


def _deliver(run: Run, change: Change) -> None:
    new = turns.deliverable(change)
    if new or not run.turn.told:
        shown = new if run.turn.told else run.turn.messages + new  # a command engine may have begun the turn
        change.record(Delivered(messages=[message.id for message in new], text=context.delivery(change, shown)))


def _park_at_limit(run: Run, change: Change, settings: Settings) -> bool:
    if run.turn.steps >= (steps := settings.limit("steps_per_turn")):
        remedy = f"`holon agent start {run.agent.name}` grants as many again"
        parking.park(change, f"the turn has taken {steps} steps (limits.steps_per_turn)", remedy)
    elif change.ledger.tokens_on(change.now) >= (tokens := settings.limit("tokens_per_day")):
        midnight = datetime.combine(change.now.date() + timedelta(days=1), time(), change.now.tzinfo)
        remedy = "it goes on at midnight UTC, or when you raise the limit"
        parking.park(change, f"today's {tokens:,} tokens are spent (limits.tokens_per_day)", remedy, midnight)
    return change.ledger.parked is not None
