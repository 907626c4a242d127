"""A private, real `systemd --user` and a private, real cron, each in a mount namespace of its own. Both need root."""

import glob
import os
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest

from support.shell import until

MANAGER = "/lib/systemd/systemd"

# The manager believes in a booted system, sees only its own cgroups, and none of the machine's user units.
IN_SYSTEMD_NAMESPACE = f"""
mount -t cgroup2 none /sys/fs/cgroup
mount -t tmpfs none /run
mount -t tmpfs none /etc/systemd/user
mkdir -p /run/systemd/system /sys/fs/cgroup/manager
echo 0 > /sys/fs/cgroup/manager/cgroup.procs
exec {MANAGER} --user --log-target=console
"""

# This cron has an empty spool and none of the machine's jobs, and its minute lasts a second.
IN_CRON_NAMESPACE = """
for folder in /run /dev/shm /etc/cron.d; do mount -t tmpfs none $folder; done
mount -t tmpfs -o mode=1730,gid=$(getent group crontab | cut -d: -f3) none /var/spool/cron/crontabs
mount --bind "$0/empty" /etc/crontab
touch "$0/ready"
exec env -i TZ=UTC NO_FAKE_STAT=1 LD_PRELOAD="$1" FAKETIME='+0 x60' /usr/sbin/cron -f
"""

# cron rereads its spool only when a whole-second mtime differs, so each use moves that on.
CRONTAB = """#!/bin/sh
nsenter --mount --target {pid} /usr/bin/crontab "$@"; status=$?
echo >> '{folder}/uses'
nsenter --mount --target {pid} find /var/spool/cron/crontabs -exec touch -d "@$(wc -l < '{folder}/uses')0" {{}} +
exit $status
"""


def require(condition, what):
    if not condition:
        pytest.skip(f"needs {what}")


def require_namespaces():
    require(os.geteuid() == 0 and subprocess.run(["unshare", "--mount", "true"]).returncode == 0, "root, to unshare")


@contextmanager
def private_systemd(shell):
    require(os.path.exists(MANAGER), "systemd")
    require_namespaces()
    mounts = [line.split() for line in Path("/proc/mounts").read_text().splitlines()]
    root = next((mount[1] for mount in mounts if mount[2] == "cgroup2"), None)
    require(root and os.access(root, os.W_OK), "a writable cgroup2")
    runtime = Path(tempfile.mkdtemp(prefix="holon-", dir="/tmp"))  # short, for the manager's socket
    cgroup = Path(root + Path("/proc/self/cgroup").read_text().rpartition("0::")[2].strip(), runtime.name)
    cgroup.mkdir()
    shell.env["XDG_RUNTIME_DIR"] = str(runtime)
    with open(shell.cwd.parent / "manager.log", "w") as log:
        enter = 'echo 0 > "$0/cgroup.procs"; exec unshare --mount --cgroup sh -ec "$1"'
        environment = shell.env | {"PATH": "/usr/bin:/bin"}
        manager = subprocess.Popen(
            ["sh", "-ec", enter, cgroup, IN_SYSTEMD_NAMESPACE], env=environment, stdout=log, stderr=log
        )
    try:
        until(lambda: shell.sh("systemctl --user is-active default.target || true") == "active", "systemd")
        yield cgroup
    finally:
        (cgroup / "cgroup.kill").write_text("1")  # it holds only what this manager started
        manager.wait()
        until(lambda: "populated 0" in (cgroup / "cgroup.events").read_text())
        for folder, _, _ in os.walk(cgroup, topdown=False):
            os.rmdir(folder)
        shutil.rmtree(runtime, ignore_errors=True)


@contextmanager
def private_cron(shell):
    faketime = glob.glob("/usr/lib/*/faketime/libfaketime.so.1")
    require(os.path.exists("/usr/sbin/cron") and faketime, "Debian's cron and faketime")
    require_namespaces()
    folder = shell.cwd.parent / "cron"
    folder.mkdir()
    (folder / "empty").touch()
    cron = subprocess.Popen(["unshare", "--mount", "sh", "-ec", IN_CRON_NAMESPACE, folder, faketime[0]])
    try:
        until((folder / "ready").exists, "cron")
        crontab = shell.cwd.parent / "bin" / "crontab"
        crontab.write_text(CRONTAB.format(pid=cron.pid, folder=folder))
        crontab.chmod(0o755)
        yield
    finally:
        cron.kill()
        cron.wait()
