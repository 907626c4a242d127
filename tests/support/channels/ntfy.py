"""A real ntfy server on a loopback port, which `.ci/conda-tools` installs."""

import json
import socket
import subprocess
import sys
from pathlib import Path

import urllib3

from holon.core.tickets import ticket_in
from support import services
from support.channels.base import Seen, Service
from support.shell import PATIENCE, until

PROGRAM = Path(sys.prefix) / "ntfy" / "bin" / "ntfy"
PASSWORD = "made-up-password"
PASSWORD_HASH = "$2a$10$qbZU7W7QwAApcl8v4Qq9Bu6fYb.UNTvXewAz.sy4uwqaVM48e9OsO"
TOKENS = {"holon": "tk_" + "h" * 29, "operator": "tk_" + "o" * 29}


class NtfyService(Service):
    """Only Holon and the operator may use the topic `agents`. Anyone may write to `buttons`, and use any `open-…`."""

    has_buttons = True
    has_threads = False

    def __init__(self, folder, **options):
        services.require(PROGRAM.exists(), "ntfy: install micromamba, and run .ci/conda-tools")
        self.folder = Path(folder) / "ntfy"
        self.folder.mkdir(parents=True)
        self._reservation = socket.socket()  # bound but never listening, so that the port stays ours across a restart
        self._reservation.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        self._reservation.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{self._reservation.getsockname()[1]}"
        self.url = f"http://{address}"
        self.settings = {"kind": "ntfy", "url": self.url, "token_env": "NTFY_TOKEN", "allow": ["agents", "buttons"]}
        self.secrets = {"NTFY_TOKEN": TOKENS["holon"]}
        self.options = {
            "base_url": self.url,
            "listen_http": address,
            "cache_file": str(self.folder / "cache.db"),
            "cache_startup_queries": "pragma journal_mode = WAL; pragma synchronous = off;",
            "attachment_cache_dir": str(self.folder / "files"),
            "attachment_file_size_limit": "20M",
            "auth_file": str(self.folder / "users.db"),
            "auth_default_access": "deny-all",
            "auth_users": [f"{user}:{PASSWORD_HASH}:user" for user in TOKENS],
            "auth_tokens": [f"{user}:{token}" for user, token in TOKENS.items()],
            "auth_access": [
                *("holon:agents:rw", "operator:agents:rw"),
                *("holon:buttons:ro", "*:buttons:wo"),
                "*:open-*:rw",
            ],
            "visitor_request_limit_burst": 100_000,
            **options,
        }
        self.start()

    def start(self):
        config = self.folder / "server.yml"
        config.write_text(json.dumps({key.replace("_", "-"): value for key, value in self.options.items()}))
        with open(self.folder / "log", "a") as log:
            command = [PROGRAM, "serve", "--config", config]
            self.process = subprocess.Popen(command, env={"HOME": str(self.folder)}, stdout=log, stderr=log)
        until(self._answers, "ntfy to start")

    def _answers(self):
        assert self.process.poll() is None, (self.folder / "log").read_text()
        try:
            return self._request("GET", f"{self.url}/v1/health")
        except urllib3.exceptions.HTTPError:
            return False

    def stop(self):
        self.process.kill()
        self.process.wait()

    def close(self):
        self.stop()
        self._reservation.close()

    def _request(self, method, url, body=None, user=None, **headers):
        if user:
            headers["Authorization"] = f"Bearer {TOKENS[user]}"
        with urllib3.PoolManager(retries=False, timeout=PATIENCE) as pool:
            response = pool.request(method, url, body=body, headers=headers)
        assert response.status == 200, response.data
        return [json.loads(line) for line in response.data.splitlines()]

    def publish(self, topic, body, user=None, **headers):
        body = body.encode() if isinstance(body, str) else body
        return self._request("POST", f"{self.url}/{topic}", body, user, **headers)[0]["id"]

    def messages(self, topic="agents"):
        return self._request("GET", f"{self.url}/{topic}/json?poll=1", user="holon")

    def seen(self, topic="agents"):
        return [
            Seen(f"{raw['title']}\n{raw['message']}", [action["label"] for action in raw.get("actions", [])], None, raw)
            for raw in self.messages(topic)
            if "from-holon" in raw.get("tags", [])
        ]

    def say(self, text, files=None, *, stranger=False):
        """A stranger writes to the one topic of `allow` that lets them."""
        topic, user = ("buttons", None) if stranger else ("agents", "operator")
        if not files:
            return self.publish(topic, text, user)
        [(name, data)] = files.items()  # a message takes one
        return self.publish(topic, data, user, Filename=name, Message=text.replace("\n", "\\n").encode())

    def reply(self, seen, text, *, stranger=False):
        """A stranger cannot read the topic, and so lacks the code."""
        return self.say(text if stranger else f"{ticket_in(seen.text)} {text}".strip(), stranger=stranger)

    def press(self, seen, label, *, stranger=False):
        if stranger:
            return self.reply(seen, label, stranger=True)
        [action] = [action for action in seen.raw["actions"] if action["label"] == label]
        method, body = action.get("method", "POST"), action["body"].encode()
        return self._request(method, action["url"], body, **action.get("headers", {}))[0]["id"]
