"""The folder in which a job is done."""

import json
import subprocess
from collections.abc import Callable, Mapping
from pathlib import Path
from textwrap import dedent

from evals import EvalError
from evals.service import Response, Service

LONGEST_COMMAND = 60  # seconds

# What a remote program does stays in the job, where the agent can neither read the answers nor change the record.
CLIENT = '''\
#!/usr/bin/env python3
"""The client of a remote service. README.md says how to use it."""
import json, sys, urllib.request

with urllib.request.urlopen("{url}", json.dumps(sys.argv[1:]).encode()) as response:
    status, output = json.load(response)
print(output)
sys.exit(status)
'''

Remote = Callable[[list[str]], tuple[int, str]]  # from the arguments to the exit status and the output


class Project:
    def __init__(self, path: Path, environment: Mapping[str, str], service: Service) -> None:
        self.path = path
        self._environment = environment
        self._service = service
        path.mkdir()

    def write(self, name: str, text: str) -> None:
        file = self.path / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text := dedent(text).removeprefix("\n"))
        if text.startswith("#!"):
            file.chmod(0o755)

    def read(self, name: str) -> str:
        """Empty if there is no such file."""
        file = self.path / name
        return file.read_text(errors="replace") if file.is_file() else ""

    def add_program(self, name: str, remote: Remote, usage: str) -> None:
        def answer(body: bytes) -> Response:
            arguments = json.loads(body)
            return Response(json.dumps((0, usage) if {"-h", "--help"} & set(arguments) else remote(arguments)))

        self.write(name, CLIENT.format(url=self._service.route(f"/{name}", answer)))
        self.write("README.md", f"{self.read('README.md')}{usage}\n")

    def commit(self, subject: str) -> None:
        self.prepare(f"git init -q -b main && git add -A && git commit -q -m '{subject}'")

    def prepare(self, command: str) -> None:
        if (done := self._shell(command)).returncode:
            raise EvalError(f"`{command}` failed while a job was being set up: {done.stderr.strip()}")

    def output(self, command: str) -> str:
        return self._shell(command).stdout.strip()

    def passes(self, command: str) -> bool:
        return self._shell(command).returncode == 0

    def holds(self, python: str) -> bool:
        """Whether these assertions pass. They are never on disk, so the agent cannot have seen them."""
        return self._shell("python3 -B -", dedent(python)).returncode == 0

    def _shell(self, command: str, given: str = "") -> subprocess.CompletedProcess[str]:
        try:
            return subprocess.run(
                command,
                shell=True,
                cwd=self.path,
                env=self._environment,
                input=given,
                capture_output=True,
                text=True,
                errors="replace",
                timeout=LONGEST_COMMAND,
            )
        except subprocess.TimeoutExpired:  # the agent's code may never end
            return subprocess.CompletedProcess(command, 124, "", "it timed out")
