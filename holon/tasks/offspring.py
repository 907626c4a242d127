"""Finding a command's processes in /proc. It is part of the keeper, and so imports only from the standard library."""

import os

MARK = "HOLON_TASK"  # a variable that a process keeps when it leaves the command's session


class Process:
    def __init__(self, pid: int) -> None:
        name, _, rest = _read(pid, "stat").partition(b"(")[2].rpartition(b")")
        fields = rest.split() or [b"X", *[b"0"] * 19]
        self.pid = pid
        self.name = name.decode(errors="replace")
        self.parent = int(fields[1])
        self.group, self.session, self.started = int(fields[2]), int(fields[3]), int(fields[19])
        # A zombie stays until it is reaped, which a container's first process may do late or never.
        self.is_alive = fields[0] not in b"ZX" or int(fields[17]) > 1  # its other threads may run on

    def is_marked(self, task: str) -> bool:
        return os.fsencode(f"{MARK}={task}") in _read(self.pid, "environ").split(b"\0")

    def is_holon(self) -> bool:
        """Whether it is a keeper, or `holon` itself, as the daemon and a runner are."""
        words = [*_read(self.pid, "cmdline").split(b"\0"), b""]
        if not os.path.basename(words[0]).startswith((b"python", b"holon")):
            return False
        program = next((word for word in words[1:] if not word.startswith(b"-")), b"")
        return os.path.basename(program) == b"holon" or program.endswith(b"/holon/tasks/start_keeper.py")

    def reads_from(self, pipe: int) -> bool:
        return self._has_open("0", os.fstat(pipe))

    def holds(self, files: list[os.stat_result]) -> bool:
        try:
            descriptors = os.listdir(f"/proc/{self.pid}/fd")
        except OSError:
            return False
        return any(self._has_open(descriptor, file) for file in files for descriptor in descriptors)

    def _has_open(self, descriptor: str, file: os.stat_result) -> bool:
        try:
            return os.path.samestat(os.stat(f"/proc/{self.pid}/fd/{descriptor}"), file)
        except OSError:
            return False


def younger_processes() -> list[Process]:
    """Those that are alive, and began after this one."""
    own = Process(os.getpid())
    others = (Process(int(name)) for name in os.listdir("/proc") if name.isdigit() and int(name) != own.pid)
    return [process for process in others if process.is_alive and process.started >= own.started]


def with_sessions_below(sessions: set[int]) -> set[int]:
    """Add the sessions that children of their processes have made, at any depth. Holon's own are meant to run on."""
    processes = younger_processes()
    while True:
        members = {process.pid for process in processes if process.session in sessions}
        children = (process for process in processes if process.parent in members and process.pid not in members)
        if not (found := {child.session for child in children if not child.is_holon()}):
            return sessions
        sessions = sessions | found


def _read(pid: int, name: str) -> bytes:
    try:
        with open(f"/proc/{pid}/{name}", "rb", buffering=0) as file:
            return file.read()
    except OSError:
        return b""  # it has gone, or is another user's
