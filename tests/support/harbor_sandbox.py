"""A harbor environment that needs no Docker: this machine's programs, read-only, around a scratch root.

harbor's own Python imports this.
"""

import asyncio
import os
import shutil
import sys
from pathlib import Path

from harbor.environments.base import BaseEnvironment, ExecResult
from harbor.environments.capabilities import EnvironmentCapabilities

SHARED = ("/usr", "/bin", "/sbin", "/lib", "/lib64", "/etc", sys.base_prefix)
NOT_INHERITED = ("PYTHONPATH", "_API_KEY")  # the rest lets installers reach the package index


class Sandbox(BaseEnvironment):
    def __init__(self, *arguments, root, **options):
        self.root = Path(root)
        super().__init__(*arguments, **options)

    @staticmethod
    def type():
        return "bubblewrap"

    @property
    def capabilities(self):
        return EnvironmentCapabilities()

    def _validate_definition(self):
        """There is no image to build."""

    async def start(self, force_build):
        for folder in ("app", "tmp", "home/user", "logs/agent", "logs/verifier", "logs/artifacts"):
            (self.root / folder).mkdir(parents=True, exist_ok=True)

    async def stop(self, delete):
        """The test looks at the root afterwards."""

    async def upload_file(self, source_path, target_path):
        shutil.copy(source_path, self._outside(target_path))

    async def upload_dir(self, source_dir, target_dir):
        shutil.copytree(source_dir, self._outside(target_dir), dirs_exist_ok=True)

    async def download_file(self, source_path, target_path):
        shutil.copy(self._outside(source_path), target_path)

    async def download_dir(self, source_dir, target_dir):
        shutil.copytree(self._outside(source_dir), target_dir, dirs_exist_ok=True)

    async def exec(self, command, cwd=None, env=None, timeout_sec=None, user=None):
        """As with `docker exec`, a command runs on if the wait for it is cancelled."""
        shared = [word for path in SHARED for word in ("--ro-bind-try", path, path)]
        variables = {name: value for name, value in os.environ.items() if not name.endswith(NOT_INHERITED)}
        variables |= {"HOME": "/home/user", "PATH": f"{sys.base_prefix}/bin:/usr/bin:/bin"}
        process = await asyncio.create_subprocess_exec(
            *("bwrap", "--bind", self.root, "/", *shared, "--dev", "/dev", "--ro-bind", "/proc", "/proc"),
            *("--chdir", cwd or "/app", "bash", "-c", command),
            env=variables | (self._merge_env(env) or {}),
            stdin=asyncio.subprocess.DEVNULL,
            stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.PIPE,
        )
        stdout, stderr = await asyncio.wait_for(process.communicate(), timeout_sec)
        return ExecResult(stdout=stdout.decode(), stderr=stderr.decode(), return_code=process.returncode)

    def _outside(self, path):
        return self.root / str(path).lstrip("/")
