"""A home's systemd units: the files in units/, with its paths and names put in."""

import os
import re
import zlib
from pathlib import Path
from typing import Literal

from holon.core.errors import HolonError
from holon.home.layout import Home, bundled, tilde

Mode = Literal["daemon", "on-demand"]

LONGEST_SOCKET_PATH = 107


class Units:
    def __init__(self, home: Home) -> None:
        self.home = home
        real = os.path.realpath(home.path)
        is_default = real == os.path.realpath(os.path.expanduser("~/.holon"))
        self.prefix = "holon" if is_default else f"holon-{zlib.crc32(os.fsencode(real)):08x}"
        self.folder = Path(os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config"), "systemd", "user")
        self.service = f"{self.prefix}.service"
        self.watch = f"{self.prefix}-watch.path"
        self.watch_list = self.folder / f"{self.watch}.d" / "agents.conf"

    def mode(self) -> Mode | None:
        """How the home is installed, whether by us or by hand."""
        try:
            return "on-demand" if b" --on-demand" in (self.folder / self.service).read_bytes() else "daemon"
        except (FileNotFoundError, NotADirectoryError):
            return None

    def installed(self) -> dict[str, str]:
        names = {self._renamed(path.name) for mode in ("daemon", "on-demand") for path in _templates(mode)}
        return {name: (self.folder / name).read_text() for name in sorted(names) if (self.folder / name).exists()}

    def installed_secrets(self) -> str:
        path = self.home.service_secrets
        return os.fsdecode(path.read_bytes()) if path.exists() else ""

    def render_secrets(self) -> str:
        """An EnvironmentFile. A unit can be read by other users, and is often kept in a repository of dotfiles."""
        from holon.drivers.environment import private_environment

        escaped = {name: re.sub(r'["\\`$]', r"\\\g<0>", value) for name, value in private_environment().items()}
        return "".join(f'{name}="{value}"\n' for name, value in escaped.items())

    def render(self, mode: Mode) -> dict[str, str]:
        from holon.core.settings import DEFAULT_LISTEN
        from holon.drivers.environment import check_paths, recorded_environment
        from holon.tasks.environment import HOLON

        check_paths(self.home)
        address = self._address()
        omitted = [] if address else ["holon-http.socket"]
        if len(bytes(self.home.socket)) > LONGEST_SOCKET_PATH:  # the daemon binds it then
            omitted.append("holon.socket")
        command = " ".join(map(_quoted, [*HOLON, "--home", str(self.home.path)]))
        environment = " ".join(_quoted(f"{name}={value}") for name, value in recorded_environment().items())
        if self.render_secrets():
            glob = re.sub(r"[*?[]", r"\\\g<0>", literal(self.home.service_secrets))  # systemd reads it as a pattern
            environment += f"\nEnvironmentFile=-{glob}"
        replacements = {
            "%h/.local/bin/holon ": f":{command} ",  # the colon turns off $VARIABLES
            "PATH=%h/.local/bin:/usr/local/bin:/usr/bin:/bin": environment,
            "%h/.holon": literal(self.home.path),
            DEFAULT_LISTEN: address or "",
            **{path.name: "" if path.name in omitted else self._renamed(path.name) for path in _templates(mode)},
        }
        pattern = "|".join(map(re.escape, replacements))  # in one pass, so that no replacement is replaced again
        return {
            self._renamed(path.name): re.sub(pattern, lambda found: replacements[found[0]], path.read_text())
            for path in _templates(mode)
            if path.name not in omitted
        }

    def _renamed(self, name: str) -> str:
        return self.prefix + name.removeprefix("holon")

    def _address(self) -> str | None:
        """systemd takes no host names, and no port of the kernel's choosing."""
        import socket

        from holon.core.settings import DEFAULT_LISTEN, split_address
        from holon.home import config

        listen = config.read_home_config(self.home).http.listen
        if listen == "":
            return None
        host, port = split_address(listen or DEFAULT_LISTEN)
        if not port:
            return None
        try:
            return f"[{host}]:{port}" if ":" in host else f"{socket.gethostbyname(host)}:{port}"
        except (socket.gaierror, UnicodeError):  # the second is for a name such as "a..b"
            raise HolonError(f"http.listen: {host} has no address; mend it in {tilde(self.home.config)}") from None


def literal(path: Path | str) -> str:
    return str(path).replace("%", "%%")


def _quoted(word: str) -> str:
    return literal(word) if re.fullmatch(r"[\w/.=:+-]+", word) else '"' + literal(word).replace('"', '\\"') + '"'


def _templates(mode: str) -> list[Path]:
    return sorted([*bundled("units").glob("*.socket"), *(bundled("units") / mode).iterdir()])
