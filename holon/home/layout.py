"""Where everything is in a home."""

import os
import re
from contextlib import AbstractContextManager
from pathlib import Path
from typing import overload

from holon.core.errors import not_found
from holon.core.names import check_name, is_name, slot_in
from holon.system import durable, locks

DEFAULT_AGENT = "main"
SETTINGS_LOCK_SECONDS = 30
BELL = "holon.wake"  # a file in the inbox that tells the drivers of news
ORIGIN = ".origin.json"  # a file in an installed template or skill that says where it came from


class Home:
    def __init__(self, path: Path) -> None:
        self.path = Path(os.path.abspath(os.path.expanduser(path)))
        self.config = self.path / "config.toml"
        self.ignore_rules = self.path / ".gitignore"
        self.secrets = self.path / "secrets.env"
        self.hooks = self.path / "hooks"
        self.templates = self.path / "templates"
        self.skills = self.path / "skills"
        self.agents = self.path / "agents"
        self.state = self.path / "state"
        self.spending = self.state / "spending"
        self.kept_worktrees = self.state / "worktrees"  # of ephemeral jobs, with uncommitted work
        self.saved_channels = self.state / "channels.json"
        self.service_secrets = self.state / "service.env"  # what a unit must not show of its environment
        self.run = self.path / "run"
        self.daemon_lock = self.run / "daemon.lock"
        self.server_lock = self.run / "server.lock"
        self.socket = self.run / "holon.sock"
        self.bell = self.run / "bell"  # has systemd start an on-demand supervisor
        self.handed_over = self.run / "handed-over"  # present while systemd watches in its stead
        self.cron_launcher = self.run / "cron" / "holon"
        self.daemon_code = self.run / "daemon-code.json"
        self.daemon_log = self.run / "daemon.log"

    def lock(self, purpose: str) -> AbstractContextManager[None]:
        """For something that the agents of the home share, and that is held only briefly."""
        return locks.short_lock(self.lock_file(purpose))

    def settings_lock(self) -> AbstractContextManager[None]:
        """Two commands that read, change and write one file at the same time would lose one of the changes."""
        return locks.slow_lock(self.lock_file("settings"), SETTINGS_LOCK_SECONDS, "changing settings")

    def lock_file(self, purpose: str) -> Path:
        durable.make_folder(self.run, 0o700)
        return self.run / f"{purpose}.lock"

    def make_state_folder(self) -> None:
        if not (self.state / ".gitignore").exists():
            with self.lock("state"):  # two writers would share a staging file
                durable.make_untracked_folder(self.state)

    def agent_names(self) -> list[str]:
        return sorted(entry.name for entry in scan(self.agents) if is_name(entry.name) and entry.is_dir())

    def all_agents(self) -> list["Agent"]:
        return [Agent(self, name) for name in self.agent_names()]

    def agent(self, name: str) -> "Agent":
        """An agent that exists, or the default one, which reads as empty until something is written to it."""
        agent = Agent(self, name if slot_in(name) else check_name("an agent", name))
        if name != DEFAULT_AGENT and not agent.path.is_dir():
            raise not_found("agent", name, self.agent_names(), "`holon agent list` shows those that exist")
        return agent


class Place:
    """A path in an agent's directory. It is made on first use, since a pass over all agents needs hardly any."""

    def __init__(self, relative: str) -> None:
        self.relative = relative

    def __set_name__(self, owner: type, attribute: str) -> None:
        self.attribute = attribute

    @overload
    def __get__(self, agent: None, owner: type) -> "Place": ...

    @overload
    def __get__(self, agent: "Agent", owner: type) -> Path: ...

    def __get__(self, agent: "Agent | None", owner: type) -> "Place | Path":
        if agent is None:
            return self
        path = vars(agent)[self.attribute] = agent.home.agents.joinpath(agent.name, self.relative)
        return path


class Agent:
    path = Place(".")
    role = Place("AGENTS.md")
    standing_orders = Place("standing-orders.md")
    config = Place("agent.toml")
    stop_file = Place("agent.stopped")  # tracked, so that a clone of a stopped agent is stopped
    work_items = Place("work-items")
    timers = Place("timers")
    briefs = Place("briefs")
    hooks = Place("hooks")
    bin = Place("bin")
    memory = Place("memory")
    skills = Place("skills")
    inbox = Place("inbox")
    bell = Place(f"inbox/{BELL}")
    workspace = Place("workspace")
    worktrees = Place("worktrees")
    state = Place("state")
    name_file = Place("state/name")
    journal = Place("state/journal")
    tasks = Place("state/tasks")
    callbacks = Place("state/callbacks")
    attachments = Place("state/attachments")
    schemas = Place("state/schemas")
    checkpoints = Place("state/checkpoints")
    damaged = Place("state/damaged")  # what `holon repair` has set aside
    sandbox_git = Place("state/git")
    live = Place("state/live")  # the reply that is streaming in
    cache = Place("state/cache")
    snapshot = Place("state/cache/ledger.json")
    sleep_note = Place("state/cache/sleep.json")
    search_index = Place("state/cache/search.sqlite")
    stated_models = Place("state/cache/models.json")
    run_lock = Place("state/run.lock")
    checkpoints_lock = Place("state/checkpoints.lock")  # taken before the write lock, never under it
    followers_lock = Place("state/followers.lock")
    write_lock = Place("state/write.lock")

    def __init__(self, home: Home, name: str) -> None:
        self.home = home
        self.name = name
        self._prefix = f"{home.agents}/{name}/"

    @property
    def is_ephemeral(self) -> bool:
        return slot_in(self.name) is not None

    def text_path(self, place: Place) -> str:
        """For what is done to every agent: a Path takes longer to make than a file takes to look at."""
        return self._prefix + place.relative

    def ring(self) -> None:
        """Tell the drivers that there is news."""
        self.inbox.mkdir(exist_ok=True)
        self.bell.touch()

    def brief(self, work_item: str) -> Path:
        return self.briefs / f"{work_item}.md"


def scan(folder: Path) -> list[os.DirEntry[str]]:
    """A folder's entries, without the hidden ones. Every folder is optional."""
    try:
        with os.scandir(folder) as entries:
            return [entry for entry in entries if not entry.name.startswith(".")]
    except (FileNotFoundError, NotADirectoryError):
        return []


def bundled(name: str) -> Path:
    """A top-level folder of the source tree, which a wheel carries inside the package."""
    package = Path(__file__).parent.parent
    return package / name if (package / name).is_dir() else package.parent / name


def tilde(path: Path | str) -> str:
    home = os.path.expanduser("~").rstrip("/")
    return "~" + str(path)[len(home) :] if home and str(path).startswith(home + "/") else str(path)


def as_typed(path: Path) -> str:
    """For a command in a message. A shell does not expand a ~ in quotes."""
    from shlex import quote

    return tilde(path) if re.fullmatch(r"[\w~/.-]+", tilde(path)) else quote(str(path))
