"""A real Gitea on a loopback port, which `.ci/conda-tools` installs."""

import json
import socket
import subprocess
import sys
import urllib.error
import urllib.request
from base64 import b64encode
from contextlib import closing
from pathlib import Path

from support import services
from support.shell import until

PROGRAM = Path(sys.prefix) / "gitea" / "bin" / "gitea"
PASSWORD = "made-up-password"
SCOPES = {"maintainer": ["all"], "outsider": ["all"], "bot": ["write:repository", "write:issue"]}

# Nothing in it calls out, and its pages are short, so that every list has several.
SETTINGS = """\
I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true
WORK_PATH = {folder}
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = http://127.0.0.1:{port}/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2_v1
[api]
MAX_RESPONSE_ITEMS = 2
[actions]
ENABLED = false
[cron.update_checker]
ENABLED = false
[log]
LEVEL = Warn
"""


class Gitea:
    """It has three accounts: `maintainer` owns the repositories, `bot` is the agent, and `outsider` only reads."""

    def __init__(self, folder):
        services.require(PROGRAM.exists(), "Gitea: install micromamba, and run .ci/conda-tools")
        self.folder = folder
        self._env = {"HOME": str(folder), "PATH": "/usr/bin:/bin", "USER": "gitea"}
        self._command = [PROGRAM, "--work-path", folder, "--config", folder / "app.ini"]
        self._reservation = socket.socket()  # bound but never listening, so that the port stays ours across a restart
        self._reservation.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        self._reservation.bind(("127.0.0.1", 0))
        port = self._reservation.getsockname()[1]
        self.url = f"http://127.0.0.1:{port}"
        self.tokens = {}
        self._server = None
        (folder / "app.ini").write_text(SETTINGS.format(folder=folder, port=port))

    def set_up(self):
        self._run("migrate")
        account = ["--username", "maintainer", "--email", "maintainer@example.org", "--password", PASSWORD]
        self._run("admin", "user", "create", "--admin", *account)
        self.start()
        for name, scopes in SCOPES.items():
            if name != "maintainer":
                account = {"username": name, "email": f"{name}@example.org", "password": PASSWORD}
                self.api("POST", "admin/users", must_change_password=False, **account)
            self.tokens[name] = self.api("POST", f"users/{name}/tokens", name, name="tests", scopes=scopes)["sha1"]

    def _run(self, *arguments):
        done = subprocess.run([*self._command, *arguments], env=self._env, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr

    def start(self):
        with open(self.folder / "log", "a") as log:
            self._server = subprocess.Popen([*self._command, "web"], env=self._env, stdout=log, stderr=log)
        until(self._answers, "Gitea to start")

    def _answers(self):
        assert self._server.poll() is None, (self.folder / "log").read_text()
        try:
            with closing(urllib.request.urlopen(f"{self.url}/api/healthz")):
                return True
        except OSError:
            return False

    def stop(self):
        if self._server:
            self._server.kill()
            self._server.wait()

    def close(self):
        self.stop()
        self._reservation.close()

    def api(self, method, path, user="maintainer", /, **body):
        login = b64encode(f"{user}:{self.tokens.get(user, PASSWORD)}".encode()).decode()
        headers = {"Authorization": f"Basic {login}", "Content-Type": "application/json"}
        data = None if method == "GET" else json.dumps(body).encode()
        request = urllib.request.Request(f"{self.url}/api/v1/{path}", data, headers, method=method)
        try:
            with urllib.request.urlopen(request) as answer:
                return json.loads(answer.read() or "null")
        except urllib.error.HTTPError as error:
            raise AssertionError(f"{method} {path}: {error.code} {error.read().decode()}") from None
