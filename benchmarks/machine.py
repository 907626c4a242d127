"""The machine: what it is, and how a run is kept apart from the rest of it."""

import os
import platform
import re
import shutil
import socket
import subprocess
import sys
from pathlib import Path
from typing import NoReturn

from benchmarks import BenchError


def description() -> str:
    cpu = re.search(r"^model name\s*: (.+)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    return (
        f"{len(os.sched_getaffinity(0))} cores of {cpu[1] if cpu else platform.machine()}, "
        f"Linux {platform.release()}, Python {platform.python_version()}; load {os.getloadavg()[0]:.1f} at the start"
    )


def disk_of(folder: Path) -> str:
    """The type of its file system, which must be one where an fsync costs what it does in use."""
    listed = subprocess.check_output([_tool("findmnt"), "-n", "-o", "FSTYPE", "--target", folder], text=True)
    if (kind := listed.split()[-1]) in ("tmpfs", "ramfs"):
        raise BenchError(f"{folder} is in memory, where an fsync is free; name a folder on a disk with --scratch")
    return kind


def go_offline(arguments: list[str]) -> NoReturn:
    """Start again in a network namespace of our own, since the peers try to reach the internet when they start."""
    unshare = [_tool("unshare"), "-n" if os.geteuid() == 0 else "-rn"]
    if subprocess.run([*unshare, "true"]).returncode:
        raise BenchError("cannot make a network namespace; run as root, or allow unprivileged user namespaces")
    os.execv(unshare[0], [*unshare, sys.executable, "-m", "benchmarks", *arguments])


def raise_loopback() -> None:
    if any(name != "lo" and _is_up(name) for _, name in socket.if_nameindex()):
        raise BenchError("this is not a network namespace of the benchmark's own")
    subprocess.run([_tool("ip"), "link", "set", "lo", "up"], check=True)


def _is_up(interface: str) -> bool:
    return bool(subprocess.check_output([_tool("ip"), "link", "show", "dev", interface, "up"]))


def _tool(name: str) -> str:
    if path := shutil.which(name) or shutil.which(name, path="/usr/sbin:/sbin"):
        return path
    raise BenchError(f"`{name}` is missing; install util-linux and iproute2")
