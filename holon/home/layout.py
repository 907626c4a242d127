"""Where everything is in a home."""

import os
from pathlib import Path

from holon.core.entries import Kind
from holon.core.errors import not_found
from holon.core.names import check_name, is_name

DEFAULT_AGENT = "main"


class Home:
    def __init__(self, path: Path) -> None:
        self.path = Path(os.path.abspath(path.expanduser()))
        self.config = self.path / "config.toml"
        self.ignore_rules = self.path / ".gitignore"
        self.secrets = self.path / "secrets.env"
        self.hooks = self.path / "hooks"
        self.templates = self.path / "templates"
        self.agents = self.path / "agents"
        self.run = self.path / "run"
        self.daemon_lock = self.run / "daemon.lock"
        self.server_lock = self.run / "server.lock"
        self.socket = self.run / "holon.sock"
        self.bell = self.run / "bell"  # has systemd start an on-demand supervisor
        self.handed_over = self.run / "handed-over"  # present while systemd watches in its stead
        self.cron_launcher = self.run / "cron" / "holon"
        self.daemon_log = self.run / "daemon.log"

    def agent_names(self) -> list[str]:
        return sorted(entry.name for entry in scan(self.agents) if is_name(entry.name) and entry.is_dir())

    def all_agents(self) -> list["Agent"]:
        return [Agent(self, name) for name in self.agent_names()]

    def agent(self, name: str) -> "Agent":
        """An agent that exists, or the default one, which reads as empty until something is written to it."""
        agent = Agent(self, check_name("an agent", name))
        if name != DEFAULT_AGENT and not agent.path.is_dir():
            raise not_found("agent", name, self.agent_names(), "`holon agent list` shows those that exist")
        return agent


class Agent:
    def __init__(self, home: Home, name: str) -> None:
        self.home = home
        self.name = name
        self.path = home.agents / name
        self.role = self.path / "AGENTS.md"
        self.config = self.path / "agent.toml"
        self.work_items = self.path / "work-items"
        self.timers = self.path / "timers"
        self.briefs = self.path / "briefs"
        self.hooks = self.path / "hooks"
        self.memory = self.path / "memory"
        self.skills = self.path / "skills"
        self.inbox = self.path / "inbox"
        self.workspace = self.path / "workspace"
        self.worktrees = self.path / "worktrees"
        self.state = self.path / "state"
        self.journal = self.state / "journal"
        self.tasks = self.state / "tasks"
        self.callbacks = self.state / "callbacks"
        self.attachments = self.state / "attachments"
        self.live = self.state / "live"  # the reply that is streaming in
        self.cache = self.state / "cache"
        self.run_lock = self.state / "run.lock"
        self.write_lock = self.state / "write.lock"
        self.bell = self.inbox / "holon.wake"

    def ring(self) -> None:
        """Tell the drivers that there is news."""
        self.inbox.mkdir(exist_ok=True)
        self.bell.touch()

    def folder_of(self, kind: Kind) -> Path:
        return self.work_items if kind == "work_item" else self.timers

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
