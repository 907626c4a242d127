"""These tests need root or an outside program, and skip with the reason where it is lacking."""

import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import click
import pytest
from support.services import private_cron, private_systemd
from test_manual import ROOT


@pytest.fixture
def systemd(holon):
    """The cgroup of a private manager."""
    with private_systemd(holon) as cgroup:
        yield cgroup


@pytest.fixture
def cron(holon):
    with private_cron(holon):
        yield


@pytest.fixture(scope="session")
def wheel_command(tmp_path_factory):
    """The command from the wheel, in a venv of its own that borrows only the dependencies."""
    folder = tmp_path_factory.mktemp("installed")

    def python(*arguments):
        subprocess.run([sys.executable, "-m", *arguments], cwd=ROOT, env={"HOME": str(folder)}, check=True)

    python("hatchling", "build", "--target", "wheel", "--directory", folder)
    venv.create(folder, symlinks=True)
    python("pip", "--python", folder / "bin/python", "install", "--no-deps", "--no-index", *folder.glob("*.whl"))
    packages = Path(sysconfig.get_path("purelib", "venv", {"base": folder}))
    (packages / "borrowed.pth").write_text(str(Path(click.__file__).parent.parent))
    where = [folder / "bin/python", "-I", "-c", "import holon; print(holon.__file__)"]
    assert subprocess.check_output(where, text=True).startswith(str(packages))
    return folder / "bin/holon"
