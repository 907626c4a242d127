"""A job for `holon run`: a prompt that gets a turn of its own, in a directory of its own."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from holon.admin import agents, ephemeral_agents
from holon.core.actors import Actor
from holon.core.briefs import Account
from holon.core.checks import require_command
from holon.core.entries import AgentWaits, Message, Withdrawn
from holon.core.errors import HolonError, InvalidError
from holon.core.jobs import Job
from holon.core.names import check_name, new_id
from holon.core.settings import Settings
from holon.home import config, templates
from holon.home.layout import DEFAULT_AGENT, Agent, Home
from holon.home.store import Change, Store
from holon.work import (
    callbacks,
    checkpoints,
    control,
    enclosures,
    items,
    messages,
    prompts,
    results,
    tasks,
    timers,
    workspaces,
)
from holon.work.changes import changing
from holon.work.enclosures import Upload

_FOR_ONE_JOB = (
    "You exist for this one job. Nobody can answer a question, and your tasks, timers and notes end with your reply."
)


class Request(NamedTuple):
    text: str
    workspace: Path | None = None
    verify: str = ""
    uploads: Sequence[Upload] = ()
    fresh: bool = False
    model: str = ""
    schema: str = ""  # as `core/fitting.py` has read it


def check(actor: Actor, request: Request) -> None:
    """Whatever can be refused without looking at the agent."""
    messages.check_text(request.text)
    enclosures.check(request.uploads)
    require_command(request.verify)
    if request.verify:
        actor.require_operator("give a job a check")
    if request.model:
        actor.require_operator("choose a job's model")
    workspaces.existing(request.workspace or Path.cwd())


def check_engine(agent: Agent, settings: Settings, request: Request) -> None:
    if not settings.agent.command:
        config.read_model(agent, settings, request.model)
    elif request.model:
        program = " ".join(settings.agent.command)
        raise InvalidError(f"the agent is a program ({program}), which Holon cannot give a model; leave out --model")


def agent_for(actor: Actor, home: Home, request: Request, name: str | None, template: str | None) -> Agent:
    """A new one, if there is a template. Nothing is written unless the job can run."""
    check(actor, request)
    if template:
        agent = Agent(home, check_name("an agent", name or new_id(template)))
        own = config.read_agent_config(templates.find(home, template))
        check_engine(agent, Settings(home=config.read_home_config(home), agent=own), request)
        return agents.create(actor, home, agent.name, template)
    agent = home.agent(DEFAULT_AGENT if name is None else name)
    if actor.name == agent.name:
        raise HolonError(f"agent {agent.name!r} would wait for itself; give another --agent")
    check_engine(agent, config.read_settings(agent), request)
    return agent


def submit(actor: Actor, agent: Agent, request: Request) -> tuple[Store, Message]:
    store = Store(agent, rings=False)  # so that the wake is ours, with this shell's keys
    with changing(store, actor, by_anyone=True) as change:
        job = Job(
            new_id("job"),
            str(workspaces.existing(request.workspace or workspaces.configured(agent) or Path.cwd())),
            model=request.model,
            fresh=request.fresh,
            verify=request.verify,
            schema=request.schema and results.keep_schema(agent, request.schema),
        )
        message = prompts.prompt(change, request.text, job=job, uploads=request.uploads)
        if agent.is_ephemeral:
            messages.post(change, "runtime", _FOR_ONE_JOB, job=job)
        if job.schema:
            results.ask_for(change, job)
    return store, message


class Ephemeral(NamedTuple):
    """A job that has been checked, and that is to get an agent of its own."""

    request: Request
    original: Agent | Path  # an agent or a template, whose settings and role it takes
    payer: str  # the name under which its requests count


def plan_ephemeral(actor: Actor, home: Home, request: Request, name: str | None, template: str | None) -> Ephemeral:
    """This writes nothing."""
    actor.require_operator("run an ephemeral job")
    check(actor, request)
    agent = home.agent(DEFAULT_AGENT if name is None or template else name)
    if not template and agent.stop_file.is_file():
        raise HolonError(f"{agent.name} is stopped; `holon agent start {agent.name}` lets it go on")
    is_like_an_agent = not template and agent.path.is_dir()
    folder = agent.path if is_like_an_agent else templates.find(home, template or templates.DEFAULT_TEMPLATE)
    own = config.read_agent_config(folder)
    check_engine(agent, Settings(home=config.read_home_config(home), agent=own), request)
    if is_like_an_agent:
        workspace = workspaces.existing(request.workspace or workspaces.configured(agent) or Path.cwd())
        return Ephemeral(request._replace(workspace=workspace), agent, agent.name)
    return Ephemeral(request, folder, f"+{template}" if template else agent.name)


def submit_ephemeral(actor: Actor, home: Home, slot: int, plan: Ephemeral) -> tuple[Store, Message]:
    """The caller holds the slot, and clears it afterwards."""
    return submit(actor, ephemeral_agents.create(home, slot, plan.original, plan.payer), plan.request)


def call_off(actor: Actor, agent: Agent, job: Job) -> None:
    """Whoever could submit the job may call it off, so this needs no operator."""
    store = Store(agent)
    store.view()
    checkpoints.bring_up_to_date(store)
    with changing(store, actor, by_anyone=True) as change:
        _take_back(change, job)


def drop_if_unbegun(actor: Actor, agent: Agent, job: Job) -> bool:
    """A job that failed at the outset would otherwise run later, beside the one with which the user tries again."""
    with changing(Store(agent), actor, by_anyone=True) as change:
        ledger = change.ledger
        is_unread = any(message.job == job and message.origin == "operator" for message in ledger.pending)
        is_unanswered = ledger.turn is not None and ledger.turn.job == job and not ledger.turn.has_acted
        started = [name for name, owner in ledger.job_of.items() if owner == job]
        is_unbegun = (is_unread or is_unanswered) and all(items.is_bare_job(change, name) for name in started)
        if is_unbegun:
            _take_back(change, job)
    return is_unbegun


def _take_back(change: Change, job: Job) -> None:
    """Call off a job, and everything that it has started."""
    ledger = change.ledger
    started = {name for name, owner in ledger.job_of.items() if owner == job}
    if ledger.turn and (ledger.turn.job == job or ledger.current in started):
        control.abort_turn(change)
    for name in started.intersection(ledger.open_items, change.items.records):
        items.finish(change, name, "cancelled", Account("The `holon run` that began it was called off."))
    for name in started & ledger.tasks.keys():
        tasks.stop(change, name, report=False)
    for name in filter(change.timers.get, started):
        timers.cancel(change, name)
    for name in started & ledger.callbacks.keys():
        callbacks.cancel(change, name)
    if unread := [message.id for message in ledger.pending if message.job == job]:
        change.record(Withdrawn(messages=unread))
    change.record(AgentWaits(job=job, dropped=True))
