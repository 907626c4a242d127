"""A venv for each program, kept between runs."""

import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from benchmarks import BenchError

CHECKOUT = Path(__file__).resolve().parent.parent
PEERS = {
    "nanobot": ["nanobot-ai==0.3.5"],
    "hermes": ["hermes-agent==0.19.0", "aiohttp"],  # its webhooks need aiohttp
    "dbos": ["dbos==3.9.0"],
}
SEEDED = ("pip", "setuptools", "pkg_resources", "_distutils_hack", "distutils")  # in a venv before any install


@dataclass(frozen=True)
class Venv:
    path: Path

    def install(self, requirements: list[str], *, wanted: str = "") -> None:
        """Start afresh whenever what is wanted changes, so that a dropped dependency leaves the size too."""
        stamp = self.path / "installed"
        wanted = "\n".join([sys.version, *requirements, wanted])
        if not stamp.exists() or stamp.read_text() != wanted:
            print(f"Installing {self.path.name}", file=sys.stderr)
            _run(sys.executable, "-m", "venv", "--clear", str(self.path))
            self.pip_install(*requirements)
            stamp.write_text(wanted)

    def pip_install(self, *arguments: str) -> None:
        _run(str(self.path / "bin/pip"), "install", "--quiet", "--disable-pip-version-check", *arguments)

    def versions(self) -> dict[str, str]:
        found = (entry.stem.split("-") for entry in self._installed() if entry.suffix == ".dist-info")
        return {name.replace("_", "-"): version for name, version in found}

    def size(self) -> int:
        """Bytes, not blocks, so that the file system does not matter."""
        files = (file for entry in self._installed() for file in (entry, *entry.rglob("*")))
        return sum(file.stat().st_size for file in files if file.is_file())

    def _installed(self) -> list[Path]:
        return [entry for entry in self.path.glob("lib/*/site-packages/*") if entry.name.split("-")[0] not in SEEDED]


def install(folder: Path, *, peers: bool) -> None:
    holon = Venv(folder / "holon")
    holon.install([str(CHECKOUT)], wanted=(CHECKOUT / "pyproject.toml").read_text())
    holon.pip_install("--no-deps", "--force-reinstall", str(CHECKOUT))
    if peers:
        for name, requirements in PEERS.items():
            Venv(folder / name).install(requirements)


def _run(*command: str) -> None:
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    if done.returncode:
        raise BenchError(f"`{' '.join(command)}` failed:\n{done.stdout[-2000:]}")
