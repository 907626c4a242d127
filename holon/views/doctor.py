"""Checks of a home's set-up. They change nothing, and each finding that is not "ok" holds its remedy."""

import os
from collections.abc import Callable, Iterator
from contextlib import suppress

from holon.admin import damage
from holon.core.errors import DamageError, HolonError, explain
from holon.core.findings import Finding, Level
from holon.core.model_choice import ignored_url_variable
from holon.core.models import Model
from holon.core.search import service_of
from holon.home import address, config, strays
from holon.home.layout import DEFAULT_AGENT, Agent, Home, as_typed, tilde
from holon.home.store import Store, View
from holon.views import problems
from holon.views.models import in_use, without_price
from holon.work import workspaces

Probe = Callable[[Model], Finding]
ServerProbe = Callable[[View, str], list[Finding]]


def examine(home: Home, from_above: list[Finding], probe: Probe, server_probe: ServerProbe) -> list[Finding]:
    """The drivers, channels, providers and MCP client check themselves, so that part is passed in."""
    agents = home.all_agents() or [home.agent(DEFAULT_AGENT)]
    return [
        *from_above,
        *callback_findings(home),
        *_file_findings(home),
        *model_findings(home, probe),
        *_model_warnings(home, agents),
        *_search_findings(home),
        *(finding for agent in agents for finding in _agent_findings(agent)),
        *(finding for agent in agents for finding in _server_findings(agent, server_probe)),
    ]


def callback_findings(home: Home) -> Iterator[Finding]:
    try:
        warning = address.reach_warning(home)
    except HolonError as error:
        yield Finding("warning", "callbacks", str(error))
        return
    yield Finding("warning" if warning else "ok", "callbacks", warning or address.public_url(home))
    listening = address.listening(home)
    if listening is None and not home.handed_over.exists():
        yield Finding("warning", "listener", "nothing is listening for callbacks; `holon daemon start` starts a server")
    elif listening and listening.trouble:
        yield Finding("problem", "listener", listening.trouble)


def key_findings(home: Home) -> list[Finding]:
    """Keys that a service would not have."""
    found = [*map(_key_finding, home.all_agents()), _search_key_finding(home)]
    return list(dict.fromkeys(filter(None, found)))


def model_findings(home: Home, probe: Probe) -> Iterator[Finding]:
    models: dict[str, Model] = {}
    for agent in home.all_agents() or [home.agent(DEFAULT_AGENT)]:
        with suppress(HolonError):  # the agent's own findings tell of this
            if not (settings := config.read_settings(agent)).agent.command:
                models |= {repr(model): model for model in config.read_models(agent, settings)}
    for model in models.values():
        try:
            yield probe(config.with_key(home, model))
        except HolonError as error:
            yield Finding("problem", "model", f"{model!r} has no key: {error}")


def _model_warnings(home: Home, agents: list[Agent]) -> list[Finding]:
    warnings = []
    for agent in agents:
        with suppress(HolonError, OSError):  # the agent's own findings tell of this
            view = Store(agent).view()
            warnings += without_price(view)
            for model in in_use(view):
                if variable := ignored_url_variable(view.settings, config.read_variables(home), model):
                    remedy = f"to send the key there, type `holon config set providers.{model.provider}.base_url URL`"
                    warnings.append(f"{variable} is set, but {model!r} is asked at {model.base_url}; {remedy}")
    return [Finding("warning", "model", warning) for warning in dict.fromkeys(warnings)]


def _search_findings(home: Home) -> Iterator[Finding]:
    """The service is not asked, since a search may cost money."""
    try:
        search, variables = config.read_home_config(home).search, config.read_variables(home)
    except HolonError:
        return  # the findings on files tell of this
    if search:
        try:
            service = service_of(search, variables, tilde(home.path))
            yield Finding("ok", "search", f"set to {service.kind} at {service.url}")
        except HolonError as error:
            yield Finding("problem", "search", str(error))


def _search_key_finding(home: Home) -> Finding | None:
    with suppress(HolonError):  # the findings on files tell of this
        search = config.read_home_config(home).search
        if search and os.environ.get(name := search.key_variable) and not config.read_secrets(home).get(name):
            return Finding(
                "problem", "keys", f"{name} is only in this shell's environment; put it in {tilde(home.secrets)}"
            )
    return None


def _file_findings(home: Home) -> Iterator[Finding]:
    agents = home.all_agents()
    for path in (home.agents, home.secrets, home.run, *(agent.state for agent in agents)):
        if path.exists() and path.stat().st_mode & 0o077:
            yield Finding(
                "problem", "permissions", f"other users can read {tilde(path)}; type `chmod go-rwx {as_typed(path)}`"
            )
    idle_hooks = [hook for folder in (home.hooks, *(one.hooks for one in agents)) for hook in strays.idle_hooks(folder)]
    for hook in idle_hooks:
        level: Level = "problem" if hook.path.name in strays.HOOKS else "warning"
        yield Finding(level, "hooks", f"{tilde(hook.path)} {hook.message.removeprefix('this hook ')}")
    others = (problem for problem in problems.of_home(home, []) if problem not in idle_hooks)
    yield from (Finding("problem", "files", str(problem)) for problem in others)


def _key_finding(agent: Agent) -> Finding | None:
    try:
        settings = config.read_settings(agent)
        if settings.agent.command or not (model := config.read_model(agent, settings)).key:
            return None
        if model.key in config.read_secrets(agent.home).values():
            return None
    except HolonError:
        return None  # the agent's own findings tell of this
    text = f"the key for {model!r} is only in this shell's environment; put it in {tilde(agent.home.secrets)}"
    return Finding("problem", "keys", text)


def _server_findings(agent: Agent, probe: ServerProbe) -> Iterator[Finding]:
    with suppress(HolonError, OSError):  # the agent's own findings tell of this
        settings = config.read_settings(agent)
        if config.runs_here(settings) and not settings.agent.parent:  # a child has its parent's servers
            for name in settings.agent.mcp:
                yield from probe(Store(agent).view(), name)


def _agent_findings(agent: Agent) -> Iterator[Finding]:
    topic = f"agent {agent.name}"
    try:
        if damaged := damage.in_agent(agent):
            yield from (Finding("problem", topic, str(DamageError(found))) for found in damaged)
            return
        view = Store(agent).view()
        if sandbox := workspaces.sandbox(view, workspaces.of_agent(view)):
            sandbox.try_out()
            yield Finding("ok", topic, f"its sandbox starts, {'with' if sandbox.network else 'without'} a network")
        found = problems.in_words(view, with_servers=False)  # those are tried afresh
        of_hooks = {str(hook) for folder in (agent.hooks, agent.home.hooks) for hook in strays.idle_hooks(folder)}
        found = [problem for problem in found if problem not in of_hooks]  # which have findings of their own
        yield from (Finding("problem", topic, problem) for problem in found)
        if view.ledger.control.parked:
            yield Finding("problem", topic, f"parked: {view.ledger.control.parked}")
        elif not found:
            yield Finding("ok", topic, f"runs on {config.read_engine(agent)}")
            for name in [] if view.settings.agent.command else view.settings.fallback:
                yield Finding("ok", topic, f"falls back on {config.read_model(agent, view.settings, name)!r}")
    except (HolonError, OSError) as error:
        yield Finding("problem", topic, explain(error))
