"""A home on tmpfs whose commands run in forks of the test, which is quick enough to crash them by the thousand."""

import asyncio
import gc
import json
import os
import shutil
import signal
import sys
import tempfile
import traceback
from contextlib import suppress
from datetime import timedelta
from importlib import import_module
from pathlib import Path
from unittest.mock import patch
from urllib.parse import urlsplit

from holon.api.app import application
from holon.cli.main import COMMANDS, main
from holon.drivers.warmth import warm_up
from holon.home import inbox
from holon.home.layout import Home
from holon.runtime import parking
from holon.system import clock, durable, git
from holon.system.locks import holder
from holon.tasks import control
from holon.work.waking import asleep
from support import faults
from support.shell import is_alive, segments_in, until
from support.worker import WIDE_WINDOW

MOST_TICKS = 20
GIT_WRITES = ("update-index", "write-tree", "prune")


def _warm_up(home):
    """Or each fork would import the same modules, and fill the same caches."""
    for command in ("agent", "prompt", "tick", "undo", "work-item"):
        import_module(f"holon.cli.commands.{COMMANDS[command]}")
    for module in ("actions.items", "cli.hints", "drivers.couriers", "drivers.runners", "drivers.tick"):
        import_module(f"holon.{module}")
    gc.collect()  # or the next line would freeze each story's garbage, and a growing heap slows every fork
    warm_up(home)


class Rig:
    """`plan` holds (role, number, fault). A fault that starts with "power" is a kill, and then a loss of power."""

    def __init__(self, model, plan=()):
        self.folder = Path(tempfile.mkdtemp(dir="/dev/shm"))
        self.root = self.folder / "root"
        self.home = Home(self.root / "home")
        self.agent = self.home.agent("main")
        self.ahead = timedelta()
        self.plan = []
        self.strikes_seen = 0
        self.printed = ""
        self.home.path.mkdir(parents=True)
        (self.folder / "shadow").mkdir()
        self.disk = faults.Disk(self.folder / "shadow")
        self.save(
            self.home.config, f'model = "local/scripted"\n[providers.local]\nbase_url = "{model.url}"\n{WIDE_WINDOW}'
        )
        self.add_to_plan(*plan)
        _warm_up(self.home)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._end_processes()
        shutil.rmtree(self.folder)

    def add_to_plan(self, *plan):
        self.plan += plan
        kills = [(role, number, fault.replace("power", "kill").partition(",")[0]) for role, number, fault in self.plan]
        (self.folder / "plan").write_text(json.dumps(kills))

    def strike_in(self, writes, fault):
        """In place of any fault that is still to come."""
        struck = faults.records(self.folder / "strikes")
        del self.plan[len(struck) :]
        made = len(self.writes("holon")) - (struck[-1][0]["holon"] if struck else 0)
        self.add_to_plan(("holon", made + writes, fault))

    def call_off_faults(self):
        """Those that have not struck yet."""
        del self.plan[len(self.strikes) :]
        self.add_to_plan()

    def save(self, path, text, mode=0o644):
        """As a careful editor does."""
        path.parent.mkdir(parents=True, exist_ok=True)
        staged = path.with_name(".saving")
        staged.write_text(text)
        staged.chmod(mode)
        staged.rename(path)
        for synced in (path, *path.parents):
            if synced.is_relative_to(self.root):
                self.disk.note(synced)

    def holon(self, *arguments):
        """Whether it succeeded."""

        def command():
            sys.argv = ["holon", "--home", str(self.home.path), *arguments]
            main()

        return self._in_a_fork(command)

    def post(self, url, body, key):
        """Whether it was answered with 202."""

        async def receive():
            return {"type": "http.request", "body": body.encode()}

        async def send(message):
            print(message, flush=True)
            os._exit(message["status"] != 202)

        headers = [(b"idempotency-key", key.encode())]
        scope = {"type": "http", "method": "POST", "path": urlsplit(url).path, "headers": headers, "server": None}
        return self._in_a_fork(lambda: asyncio.run(application(self.home)(scope, receive, send)))

    def settle(self):
        """Tick until a tick goes through and leaves nothing to do."""
        for _ in range(MOST_TICKS):
            if self.holon("tick") and self._is_at_rest():
                return
        raise AssertionError(f"the agent does not come to rest: {self.printed}")

    def await_keepers(self):
        until(lambda: not any(map(holder, self.agent.tasks.glob("*/lock"))), "the keepers to end")
        self._lose_power_if_struck()

    @property
    def strikes(self):
        return [f"{fault}: {write}" for _, fault, write in faults.records(self.folder / "strikes")]

    def writes(self, role):
        return faults.records(self.folder / f"writes-{role}")

    def journal(self, kind=None):
        """The entries of whole changes."""
        lines = [line for data in segments_in(self.agent.journal) for line in data.split(b"\n")[:-1]]
        entries = [json.loads(line) for line in lines]
        while entries and entries[-1].get("more"):
            entries.pop()
        return [entry for entry in entries if kind in (None, entry["type"])]

    def messages(self, origin):
        return [entry["text"] for entry in self.journal("message") if entry["origin"] == origin]

    def _is_at_rest(self):
        with patch.object(clock, "now", return_value=clock.now() + self.ahead):
            return not self.agent.path.exists() or asleep(self.agent)

    def _in_a_fork(self, work):
        log = self.folder / "printed"
        if (pid := os.fork()) == 0:
            status = 1
            try:
                sys.stdout = sys.stderr = open(log, "w", buffering=1)  # noqa: SIM115
                os.dup2(sys.stderr.fileno(), 2)
                self._rig_this_process()
                work()
            except SystemExit as ending:
                status = ending.code or 0
            except BaseException:
                traceback.print_exc()
            finally:
                os._exit(status)
        status = os.waitpid(pid, 0)[1]
        self.printed = log.read_text()
        assert "Traceback" not in self.printed, self.printed
        self._lose_power_if_struck()
        return status == 0

    def _rig_this_process(self):
        real_now = clock.now
        clock.now = lambda: real_now() + self.ahead
        inbox.SETTLE_SECONDS = 0
        parking.QUICK_RETRIES = (0.001, 0.001, 0.001)
        control.KEEPER = Path(faults.__file__)
        injector = faults.Injector(self.folder, "holon")
        injector.install()
        injector.wrap(durable, "_exchange", lambda staged, target: target)
        self._rig_git(injector)

    def _rig_git(self, injector):
        """Each git command that writes counts as one write. git syncs the objects that it stores, and no index."""
        real_run, objects = git.run, self.agent.checkpoints / "objects"

        def run(*arguments, **options):
            try:
                return real_run(*arguments, **options)
            finally:
                if injector.is_busy:
                    self.disk.note_tree(objects)

        git.run = run
        injector.wrap(git, "run", lambda _, command, *__, **___: command in GIT_WRITES and objects / command)

    def _lose_power_if_struck(self):
        while self.strikes_seen < len(self.strikes):
            fault = self.plan[self.strikes_seen][2]
            self.strikes_seen += 1
            if fault.startswith("power"):
                self._end_processes()
                self.disk.lose_power(str(self.root), names_survive="names survive" in fault)

    def _end_processes(self):
        for task in self.agent.tasks.glob("*"):
            if keeper := holder(task / "lock"):
                with suppress(ProcessLookupError):
                    os.kill(keeper, signal.SIGKILL)
                until(lambda keeper=keeper: not is_alive(keeper))
            control.Keeper(self.agent, task.name).end_orphans(control.TaskState("interrupted"))
