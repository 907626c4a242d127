"""The built-in loop. A step does one thing and journals it, so a turn goes on from any step after a crash."""

from holon.core import replies
from holon.core.actors import Actor
from holon.core.entries import Reply, ToolCall, ToolResult, Unanswered
from holon.core.ledger.turn import Turn
from holon.core.masking import masked
from holon.core.models import Model
from holon.core.settings import Settings
from holon.home import config, inbox, live
from holon.home.store import Change
from holon.providers.failures import ModelError
from holon.runtime import asking, briefings, budget, circling, context, fallback, framing, shares, upkeep
from holon.runtime.run import Run
from holon.runtime.window import Window
from holon.system import clock, durable
from holon.tools import toolbox
from holon.tools.base import Call
from holon.work import checkpoints, items, messages, turns

MOST_UNFIT_REPLIES = 3


def step(run: Run, settings: Settings) -> None:
    if run.turn.state == "calling":
        _act(run, run.turn.step.calls[0])
    elif run.turn.state == "ending":
        checkpoints.bring_up_to_date(run.store, turn_is_over=True)
        with run.changing() as change:
            turns.end(change, run.turn.ending.reply)
    else:
        _ask(run, settings)


def _act(run: Run, call: ToolCall) -> None:
    key, room = run.turn.step.key_of(call), run.turn.step.result_room
    actor = Actor("agent", run.agent.name)
    circumstances = Call(
        run.store,
        actor,
        key,
        changing=run.changing,
        sleep=run.signals.sleep,
        precondition=items.require_not_called_off,
        room=room,
        is_the_models=True,
    )
    result = {"error": call.problem} if call.problem else toolbox.call_tool(call.name, call.arguments, circumstances)
    with run.changing() as change:
        name = f"result-{run.turn.step.seq}-{call.id}.txt"
        result = framing.fitted_result(run.agent, name, masked(change.provider_keys, result), room)
        change.record(ToolResult(call=call.id, name=call.name, result=result))


def _ask(run: Run, settings: Settings) -> None:
    models = config.read_models(run.agent, settings)
    model = fallback.choose(run.store.ledger, models, clock.now())
    window = None
    try:
        if prepared := _prepare(run, asking.made_ready(run, model), settings):
            window, fits = prepared
            if fits:
                _take_step(run, window, models, settings)
            else:
                _compact(run, window, models, settings)
    except ModelError as error:
        with run.changing() as change:
            if error.usage:
                budget.charge(change, run.turn, Unanswered(model=repr(model), usage=error.usage), model, settings)
            fallback.after_failure(change, models, model, error, window.size(change.ledger.history) if window else 0)


def _prepare(run: Run, model: Model, settings: Settings) -> tuple[Window, bool] | None:
    """Deliver the news, if it fits the window; the flag says whether. None if no request is to be made."""
    toolbox.refresh_servers(run.store, settings.agent, run.signals.sleep)
    tools = toolbox.descriptions(run.agent, settings.agent, run.signals.sleep)
    inbox.empty(run.agent)
    durable.require_room(run.agent.state)
    checkpoints.after_checks(run.store)
    circling.look_at_files_if_in_doubt(run)
    surroundings = briefings.bearings_if_due(run.last_change or run.store.view(), run.turn)
    with run.changing() as change:
        if budget.park_if_spent(change, settings):
            return None
        upkeep.catch_up(change, run.awake_since)
        window = Window(change, model, tools)
        if thinned := window.thinning(run.turn):
            change.record(thinned)
        delivery = context.delivery(change, run.turn, window, surroundings)
        # With only a summary left there is nothing more to drop, and the server has the last word.
        fits = window.holds(delivery) or (run.turn.step.compactions > 1 or not change.ledger.history)
        if fits and delivery:
            change.record(delivery)
        if fits and circling.intervene(change):
            return None
    return window, fits


def _take_step(run: Run, window: Window, models: list[Model], settings: Settings) -> None:
    with live.showing(run.agent, run.store.ledger.seq) as show:
        reply = asking.ask(run, window.model, window.prompt(), show)
    reply.result_room = shares.RESULTS.of(window.room) // max(len(reply.calls), 1)
    with run.changing() as change:
        budget.charge(change, run.turn, reply, window.model, settings)
        if replies.why_unfit(reply):
            _ask_again_or_give_up(change, run.turn, models, window.model, reply)


def _ask_again_or_give_up(change: Change, turn: Turn, models: list[Model], model: Model, reply: Reply) -> None:
    unfit, count = replies.why_unfit(reply), turn.setbacks.unfit_replies
    if not reply.calls:  # whose results would say it
        was_too_long = reply.cut_off and reply.stopped_by != replies.STRAY_CALL
        advice = "Give all of it again, shorter, and think less." if was_too_long else "Reply in words, or call a tool."
        text = f"Your last reply {unfit}, and has reached nobody. {advice}"
        messages.post(change, "runtime", text, source=turns.ASKING_AGAIN, job=turn.job)
    if count >= MOST_UNFIT_REPLIES:
        remedy = "raise max_output_tokens, or try another model" if reply.cut_off else "try another model"
        error = ModelError(f"the reply of {model!r} {unfit}, {count} times in a row", "lasting", remedy)
        fallback.after_failure(change, models, model, error)


def _compact(run: Run, window: Window, models: list[Model], settings: Settings) -> None:
    """With the model's summary if one can be had. If that is not enough, the next step comes here to drop the rest."""
    if failed := fallback.first_choice_to_retry(run.store.ledger, models, window.model):
        with run.changing() as change:
            fallback.retry(change, failed)
        return
    summary: Reply | None = None
    if not (run.turn.step.overflows or run.turn.step.compactions):
        try:
            summary = asking.ask(run, window.model, window.summary_prompt())
        except ModelError as error:
            if not fallback.may_do_without_summary(run.turn, error):
                raise
    with run.changing() as change:
        compaction = window.compaction(summary, keep_nothing=run.turn.step.compactions > 0)
        budget.charge(change, run.turn, compaction, window.model, settings)
