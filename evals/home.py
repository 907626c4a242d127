"""A scratch home with its daemon, reached through the `holon` command and the documented files alone."""

import json
import os
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import tomli_w

from benchmarks import processes
from evals import EvalError

PROGRAMS = Path(sys.executable).parent
PASSED_ON = ("HTTPS_PROXY", "HTTP_PROXY", "https_proxy", "http_proxy", "SSL_CERT_FILE")
GIT_CONFIG = "[user]\nname = Operator\nemail = operator@example.org\n"


class Home:
    def __init__(self, root: Path, secrets: Mapping[str, str]) -> None:
        """`root` stands in for the user's home directory. The secrets reach Holon's environment, and no file."""
        self.root = root
        self.environment = {name: os.environ[name] for name in PASSED_ON if name in os.environ} | {
            "HOME": str(root),
            "PATH": os.pathsep.join([str(PROGRAMS), os.environ.get("PATH", os.defpath)]),
            "LANG": "C.UTF-8",
            "TZ": "UTC",
            "no_proxy": "127.0.0.1,localhost",
        }
        self._secrets = dict(secrets)
        (root / ".gitconfig").write_text(GIT_CONFIG)

    def write_settings(self, name: str, settings: Mapping[str, Any]) -> None:
        file = self.root / ".holon" / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(tomli_w.dumps(settings))

    def __call__(self, *arguments: str) -> str:
        done = subprocess.run(
            [PROGRAMS / "holon", *arguments],
            cwd=self.root,
            env=self.environment | self._secrets,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
        )
        if done.returncode:
            raise EvalError(f"`holon {' '.join(arguments[:2])}` exited with {done.returncode}: {done.stderr.strip()}")
        return done.stdout.strip()

    def json(self, *arguments: str) -> Any:
        return json.loads(self(*arguments, "--json"))

    def kill_everything(self) -> None:
        """As a power cut would. This process adopts orphans, so its descendants are all that the job has started."""
        while running := processes.descendants(os.getpid()):
            processes.kill(running)
