"""Reading config.toml, agent.toml and secrets.env."""

import fnmatch
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache, reduce
from pathlib import Path

from msgspec.structs import replace

from holon.core import network
from holon.core.channel_settings import ChannelSettings
from holon.core.errors import HolonError, InvalidError
from holon.core.masking import keys_in, secrets_among
from holon.core.model_choice import choose_model, describe
from holon.core.models import Model
from holon.core.records import R
from holon.core.settings import AgentConfig, HomeConfig, Settings, under_parent
from holon.core.text import decode
from holon.home import documents, key_commands, known_models
from holon.home.documents import Problem, UnreadableError
from holon.home.layout import Agent, Home, as_typed
from holon.system import durable

_NO_HOME_CONFIG, _NO_AGENT_CONFIG = HomeConfig(), AgentConfig()  # made once, since a record checks itself

_SECRET_VALUE = r"""(?:"([^"]*)"|'([^']*)'|([^"'\s]\S*+))"""
# As in a shell, `A= #note` leaves A empty.
_SECRET_LINE = rf"(?:export\s+)?([A-Za-z_]\w*+)(?:=(?=\s++#)|\s*+=(?:\s*+{_SECRET_VALUE})?)(?:\s++#.*)?"
# Why a line of secrets.env cannot be read. A message must not quote the line.
_SLIPS_IN_SECRETS = {
    r"[^=]*=\s*[\u201c\u2018]": "the value is in curly quotes, as pasted text may be",
    r"""[^=]*=\s*(["'])(?!.*\1)""": "a quote is not closed on its line",
    r"""(export\s+)?\w+\s*=\s*[^"'\s]\S*\s""": "a value that holds a space needs quotes",
    r"\w+:": "there is a colon where = belongs",
    r"[^=]*$": "there is no =, so the name or the value is missing, or a long value was broken over two lines",
    r"(?!(export\s+)?[A-Za-z_]\w*\s*=)": "a name has only letters, digits and _",
}


def read_home_config(home: Home) -> HomeConfig:
    return _read(home.config, _NO_HOME_CONFIG)


def read_agent_config(folder: Path) -> AgentConfig:
    """From an agent's directory, or a template's."""
    if not (own := _own_config(folder)).parent:
        return own
    configs = list(_ancestry(folder).values())
    try:
        merged = reduce(lambda parent, child: under_parent(child, parent), reversed(configs))
        merged.check_sandbox()
    except InvalidError as error:
        raise UnreadableError(documents.problem_at(folder / "agent.toml", error.key, f"its parent's {error}")) from None
    return merged


def lineage(agent: Agent) -> list[Agent]:
    """The agent, its parent, and so on up."""
    return [Agent(agent.home, folder.name) for folder in _ancestry(agent.path)]


def _ancestry(folder: Path) -> dict[Path, AgentConfig]:
    configs: dict[Path, AgentConfig] = {}
    while True:
        configs[folder] = config = _own_config(folder)
        if not config.parent:
            return configs
        parent = folder.with_name(config.parent)
        if parent in configs or not parent.is_dir():
            message = (
                f"parent: {config.parent!r} is gone, or is its own descendant; remove the key, or delete this agent"
            )
            raise UnreadableError(documents.problem_at(folder / "agent.toml", "parent", message))
        folder = parent


def read_role(agent: Agent) -> str:
    return read_guidance(agent.role)


def read_guidance(path: Path) -> str:
    """A Markdown file for the model, or "" if there is none."""
    if not path.is_file():
        return ""
    with open(path, "rb") as file:
        size = min(os.fstat(file.fileno()).st_size, documents.LARGEST)  # `read` allocates all that it is asked for
        return decode(file.read(size)).replace("\r\n", "\n").strip()


def read_settings(agent: Agent) -> Settings:
    own = read_agent_config(agent.path)
    if agent.is_ephemeral:  # its checkpoints would be gone before anyone could use them
        own = replace(own, checkpoints=False)
    return Settings(home=read_home_config(agent.home), agent=own)


def _own_config(folder: Path) -> AgentConfig:
    return _read(_config_in(folder), _NO_AGENT_CONFIG)


@lru_cache(maxsize=16)  # making a Path takes longer than reading the file, which a step does a dozen times
def _config_in(folder: Path) -> Path:
    return folder / "agent.toml"


def _read(path: Path, defaults: R) -> R:
    try:
        return documents.read(path, type(defaults), strict=True)[0] if os.path.lexists(path) else defaults
    except FileNotFoundError:
        return defaults


def read_variables(home: Home) -> dict[str, str]:
    """The environment, with secrets.env over it: the file is what every driver sees alike."""
    return {**os.environ, **{name: value for name, value in read_secrets(home).items() if value}}


def read_secrets(home: Home) -> dict[str, str]:
    try:
        return parse_secrets(decode(durable.read_regular(home.secrets, documents.LARGEST)))
    except FileNotFoundError:
        return {}
    except InvalidError as error:
        raise UnreadableError(Problem(home.secrets, error.line or 1, str(error))) from None


def provider_keys(home: Home, agent: AgentConfig | None = None) -> list[str]:
    """What to mask: the providers' keys, other secrets, and those passed to `agent`. Broken files are skipped."""
    settings, secrets = _NO_HOME_CONFIG, {}
    with suppress(HolonError):
        settings = read_home_config(home)
    with suppress(HolonError):
        secrets = read_secrets(home)
    names = [name for name in network.VARIABLES if name in os.environ]
    names += [name for pattern in (agent.pass_env if agent else ()) for name in fnmatch.filter(os.environ, pattern)]
    others = [*secrets_among(secrets), *secrets_among({name: os.environ[name] for name in names})]
    return keys_in(settings, os.environ, secrets, further=[*key_commands.keys_seen(), *others])


def parse_secrets(text: str) -> dict[str, str]:
    secrets = {}
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        if "\r" in re.sub(r"""'[^']*'|"[^"]*["]""", "", line):  # behind a comment, it would hide the rest unseen
            raise InvalidError(documents.BARE_RETURNS, line=number)
        if not line or line.startswith("#"):
            continue
        found = re.fullmatch(_SECRET_LINE, line)
        if not found or "\0" in line or line.partition("=")[2].lstrip().startswith(("\u201c", "\u2018")):
            cause = next((f"{cause}; " for sign, cause in _SLIPS_IN_SECRETS.items() if re.match(sign, line)), "")
            raise InvalidError(f'{cause}write this line as NAME=value or NAME="value"', line=number)
        secrets[found[1]] = found[2] or found[3] or found[4] or ""
    return secrets


def read_model(agent: Agent, settings: Settings, named: str = "") -> Model:
    model = choose_model(settings, read_variables(agent.home), as_typed(agent.home.path), named, known_models.table())
    return _with_statement(agent, model)


def describe_model(agent: Agent, settings: Settings, named: str = "") -> Model:
    """Without its key, which need not be set."""
    model = describe(settings, read_variables(agent.home), as_typed(agent.home.path), named, known_models.table())
    return _with_statement(agent, model)


def _with_statement(agent: Agent, model: Model) -> Model:
    return replace(model, stated=said.facts) if (said := known_models.statement_on(agent, model)) else model


def with_key(home: Home, model: Model, *, afresh: bool = False) -> Model:
    """The model with the key that its `api_key_command` prints, if it has such a command."""
    if not model.key_command:
        return model
    return replace(model, key=key_commands.key_from(model.key_command, home.path, read_variables(home), afresh=afresh))


def read_models(agent: Agent, settings: Settings) -> list[Model]:
    """The model and its fallbacks. A fallback that is not set up stops nothing; `holon doctor` names it."""
    models = [read_model(agent, settings)]
    for name in settings.fallback:
        with suppress(HolonError):
            models.append(read_model(agent, settings, name))
    return models


def parallel_agents(home: Home) -> int:
    """A broken config.toml is for each agent to report; the drivers go on."""
    try:
        return read_home_config(home).daemon.parallel_agents
    except HolonError:
        return HomeConfig().daemon.parallel_agents


def runs_here(settings: Settings) -> bool:
    here = os.uname().nodename.lower()
    return settings.agent.host.lower() in ("", here, here.partition(".")[0])


def read_engine(agent: Agent) -> str:
    """What runs the agent's turns. Raises if nothing can."""
    settings = read_settings(agent)
    return " ".join(settings.agent.command) or repr(read_model(agent, settings))


def agents_here(home: Home) -> Iterator[Agent]:
    """Those that this machine runs, as far as can be told."""
    for agent in home.all_agents():
        try:
            if not runs_here(Settings(agent=read_agent_config(agent.path))):
                continue
        except HolonError:
            pass
        yield agent


def is_carried(agent: Agent, channel: ChannelSettings) -> bool:
    """A channel that carries an agent carries its children too."""
    try:
        family = lineage(agent)
    except HolonError:
        family = [agent]
    return any(channel.carries(member.name) for member in family)


def may_have_channels(home: Home) -> bool:
    """Those that have been removed count too, until `postboxes.save_settings` has seen that."""
    with suppress(HolonError):
        if read_home_config(home).channels:
            return True
    return home.saved_channels.exists()
