"""A private, real Slurm of one node and one CPU, with its own key, ports and files. It needs root."""

import os
import shutil
import socket
import subprocess
import tempfile
from contextlib import ExitStack, contextmanager
from pathlib import Path

from support.services import require, require_namespaces
from support.shell import PATIENCE, until

DAEMONS = ("/usr/sbin/munged", "/usr/sbin/slurmctld", "/usr/sbin/slurmd")

SETTINGS = """
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
AuthInfo=socket={folder}/munge.socket
SlurmUser=root
StateSaveLocation={folder}
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
SlurmctldLogFile={folder}/slurmctld.log
SlurmdLogFile={folder}/slurmd.log
MailProg=/bin/true
MpiDefault=none
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SchedulerParameters=sched_interval=1
SlurmdParameters=config_overrides
NodeName=localhost NodeAddr=127.0.0.1 CPUs=1
PartitionName=only Nodes=localhost Default=YES State=UP
"""

# Slurm listens on every address, or else on that of the host's name. So each of its programs gets a name on loopback.
AS_LOCALHOST = """#!/bin/sh
export SLURM_CONF={folder}/slurm.conf
exec unshare --uts sh -c 'echo localhost >/proc/sys/kernel/hostname && exec "$@"' sh {program} "$@"
"""


class Cluster:
    def __init__(self, folder):
        self.folder = folder
        self.bin = folder / "bin"

    def __call__(self, program, *arguments):
        done = subprocess.run([self.bin / program, *arguments], capture_output=True, text=True, timeout=PATIENCE)
        return done.stdout.split()

    def jobs(self):
        """The state of each job that has not ended, oldest first."""
        return self("squeue", "--noheader", "--sort=i", "--format=%T")

    def cancel_all(self):
        self("scancel", "--partition=only")
        until(lambda: not self.jobs(), "an empty queue")


@contextmanager
def private_slurm():
    require(all(map(os.path.exists, DAEMONS)) and shutil.which("srun"), "Debian's slurm-wlm and munge")
    require_namespaces()
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="holon-", dir="/tmp")))  # for sockets
        cluster = Cluster(folder)
        cluster.bin.mkdir()
        for program in (*DAEMONS, *map(shutil.which, ("srun", "squeue", "scancel", "sinfo"))):
            (wrapper := cluster.bin / os.path.basename(program)).write_text(
                AS_LOCALHOST.format(folder=folder, program=program)
            )
            wrapper.chmod(0o755)
        ports = [_reserve_port(stack), _reserve_port(stack)]
        (folder / "slurm.conf").write_text(SETTINGS.format(folder=folder, ports=ports))
        (folder / "munge.key").touch(0o600)
        (folder / "munge.key").write_bytes(os.urandom(128))

        def start(program, *arguments):
            with open(folder / f"{program}.out", "w") as log:
                process = subprocess.Popen(
                    [cluster.bin / program, *arguments], env={"PATH": "/usr/bin:/bin"}, stdout=log, stderr=log
                )
            stack.callback(process.wait)
            stack.callback(process.kill)

        files = (f"--{kind}-file={folder}/munge.{kind}" for kind in ("key", "pid", "seed"))
        start("munged", "--foreground", "--force", f"--socket={folder}/munge.socket", *files)
        until((folder / "munge.socket").exists, "munged")
        start("slurmctld", "-D")
        start("slurmd", "-D")
        until(lambda: cluster("sinfo", "--noheader", "--format=%T") == ["idle"], "Slurm's node")
        stack.callback(cluster.cancel_all)
        yield cluster


def _reserve_port(stack):
    """By a socket that is bound but never listens, beside which a daemon can still bind."""
    reservation = stack.enter_context(socket.socket())
    reservation.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    reservation.bind(("127.0.0.1", 0))
    return reservation.getsockname()[1]
