"""Running a turn: one step after another, by whichever engine the settings name."""

from contextlib import suppress

from msgspec.structs import replace

from holon.core.entries import Paused
from holon.core.errors import HolonError, explain
from holon.core.settings import Settings
from holon.home import config, ephemeral
from holon.runtime import parking
from holon.runtime.run import Run, TurnTaken
from holon.runtime.signals import Interrupted
from holon.work import children, workspaces

MOST_CRASHES = 3


def run_until_over(run: Run) -> None:
    """Until the turn has ended or is paused, whether by one of its steps or by the operator."""
    with suppress(TurnTaken):
        while run.has_turn:
            if run.turn.setbacks.crashes >= MOST_CRASHES:
                _park_after_crashes(run)
            elif run.signals.leaving or ephemeral.is_abandoned(run.agent):
                with run.changing() as change:
                    change.record(Paused(reason="the runner was told to leave"))
            else:
                _step(run)


def _park_after_crashes(run: Run) -> None:
    name = run.agent.name
    remedy = f"see what it last did with `holon tail --agent {name}`, then type `holon agent start {name}`"
    with run.changing() as change:
        parking.park(change, f"the turn crashed {MOST_CRASHES} times in a row", remedy)


def _step(run: Run) -> None:
    try:
        settings = _settings_for(run)
        if settings.agent.command:
            from holon.runtime.command_engine import step
        else:
            from holon.runtime.model_engine import step
        children.tend(run.store)
        workspaces.prepare(run.store)
        step(run, settings)
    except Interrupted:
        run.store.view()
    except HolonError as error:  # no model, no key, or settings that cannot be read
        with run.changing() as change:
            parking.park(change, str(error))
    except OSError as error:
        with run.changing() as change:
            parking.retry_later(change, explain(error))


def _settings_for(run: Run) -> Settings:
    """The agent's, with the model of a job that has its own. For `holon run --model`, no other will do."""
    settings, job = config.read_settings(run.agent), run.turn.job
    if not (job and job.model):
        return settings
    timer = run.store.timers.get(job.timer)  # its model may have been mended since it fired
    model = timer.model if timer and timer.model else job.model
    fallback = settings.agent.fallback if job.timer else []
    return replace(settings, agent=replace(settings.agent, model=model, fallback=fallback, command=[]))
