"""The `solver` template's script, run by hand, and a model that does what the script's output says."""

import json
import re
import subprocess
import tomllib

from support.model import call

TESTS = "grep -q fixed state"


def execute(command):
    return call("ExecCommand", cmd=command, yield_time_ms=60_000)


def commit(text):
    return f"echo {text} >> state && git add state && git commit -qm {text}"


def wait_as_told(request):
    return call("WaitFor", **json.loads(re.findall(r"WaitFor (\{.*\})", _last_read(request))[-1]))


def merge_as_told(request):
    return execute(merge_command(_last_read(request)))


def merge_command(text):
    return re.findall(r"run: (solver merge .*)", text)[-1]


def _last_read(request):
    last = request.history[-1]
    return last[2]["output"] if last[0] == "result" and "output" in last[2] else request.told


class Solver:
    def __init__(self, holon):
        self.holon = holon
        self.path = holon.agent("solver")

    def create(self, url, token, **settings):
        self.holon("agent", "create", "solver", "--template", "solver")
        self.holon.write("secrets.env", f"SOLVER_TOKEN={token}\n").chmod(0o600)
        self.set(URL=url, TEST=TESTS, **settings)
        return self

    def set(self, **settings):
        path = self.path / "agent.toml"
        text = path.read_text()
        for name, value in settings.items():
            text = re.sub(rf"(?m)^SOLVER_{name} .*\n", "", text)
            text = text.replace("[env]\n", f'[env]\nSOLVER_{name} = "{value}"\n')
        path.write_text(text)

    def items(self):
        return sorted(path.stem for path in self.path.glob("work-items/*.toml"))

    def worktree(self, number=1):
        (item,) = (name for name in self.items() if name.startswith(f"resolve-issue-{number}-"))
        if not (path := self.path / "worktrees" / item).exists():
            self.holon.tool("PickWorkItem", "--agent", "solver", work_item_id=item)
            self.holon.tool("ExecCommand", "--agent", "solver", cmd="true", yield_time_ms=60_000)
        return path

    def watch(self, status=1):
        return self._run("solver watch", self.path, status)

    def __call__(self, command, status=0, number=1):
        return self._run(command, self.worktree(number), status)

    def _run(self, command, folder, status):
        env = self.holon.env | tomllib.loads((self.path / "agent.toml").read_text())["env"]
        env |= {"PATH": f"{self.path / 'bin'}:{env['PATH']}", "HOLON_AGENT": "solver", "HOLON_CALLER": "solver"}
        done = subprocess.run(["sh", "-c", command], cwd=folder, env=env, capture_output=True, text=True)
        printed = done.stdout + done.stderr
        assert "Traceback" not in printed, printed
        assert status in (None, done.returncode), f"exit {done.returncode}: {printed}"
        return printed

    def files_that_hold(self, text):
        return [path.name for path, data in self.holon.files().items() if data and text.encode() in data]
