"""Faults put into a process from outside its code: a kill or an error at its Nth write, and a disk that forgets.

Run as a program, this is the keeper with the same faults, so it imports only the standard library.
"""

import errno
import fcntl
import json
import os
import signal
import stat
import sys
import time

RECORD = 200  # bytes, so that a log's size counts its writes


class Disk:
    """Keeps what each file and folder held when it was last synced. It needs tmpfs, which never reuses an inode."""

    def __init__(self, shadow):
        self.shadow = str(shadow)

    def note(self, path):
        status = os.stat(path)
        if stat.S_ISDIR(status.st_mode):
            data = json.dumps([time.monotonic_ns(), _listing(path)]).encode()
        else:
            with open(path, "rb") as file:
                data = file.read()
        with open(staged := f"{self.shadow}/new-{os.getpid()}", "wb") as file:
            file.write(data)
        os.rename(staged, f"{self.shadow}/{status.st_ino}")

    def note_tree(self, root):
        for folder, _, files in os.walk(root):
            for name in (".", *files):
                self.note(f"{folder}/{name}")

    def lose_power(self, root, *, names_survive):
        """Drop unsynced contents, and unsynced directory entries too unless `names_survive`."""
        from shutil import rmtree

        found = {}

        def visit(inode, path):
            synced_at, entries = (0, _listing(path)) if names_survive else json.loads(self._synced(inode) or "[0, []]")
            for name, child, mode in entries:
                # A rename is atomic, so a file is only in the folder that was synced last.
                found[child] = max(found.get(child, ()), (synced_at, f"{path}/{name}", mode))
                if stat.S_ISDIR(mode):
                    visit(child, f"{path}/{name}")

        visit(os.stat(root).st_ino, root)
        rmtree(root)
        os.mkdir(root)
        for inode, (_, path, mode) in sorted(found.items(), key=lambda entry: entry[1][1]):
            if stat.S_ISDIR(mode):
                os.mkdir(path)
            else:
                with open(path, "wb") as file:
                    file.write(self._synced(inode))
                os.utime(path, (0, 0))  # a boot takes longer than a save takes to settle
            os.chmod(path, stat.S_IMODE(mode))
        self.note_tree(root)

    def _synced(self, inode):
        try:
            with open(f"{self.shadow}/{inode}", "rb") as file:
                return file.read()
        except FileNotFoundError:
            return b""


def _listing(folder):
    entries = []
    for name in os.listdir(folder):
        try:
            status = os.lstat(f"{folder}/{name}")
        except FileNotFoundError:
            continue
        entries.append((name, status.st_ino, status.st_mode))
    return entries


class Injector:
    """Counts the writes under `folder`/root by all processes of one role, and strikes as `folder`/plan says.

    The plan is a list of [role, number, fault]. Each number counts from the strike before. Where processes write side
    by side, numbers shift from run to run, so a text in place of one means the next write whose path holds it.
    """

    def __init__(self, folder, role):
        self.folder = str(folder)
        self.root = f"{folder}/root"
        self.role = role
        self.is_full = False
        self.is_busy = False
        with open(f"{folder}/plan") as file:
            self.plan = json.load(file)

    def install(self):
        import builtins
        import io

        def created(path, flags, *_, **__):
            return flags & os.O_CREAT and not os.path.lexists(path) and path

        def opened(path, mode="r", *_, **__):
            return not isinstance(path, int) and mode[0] in "wax" and path

        def existing(path, *_, dir_fd=None):
            path = path if dir_fd is None else f"{_path_of(dir_fd)}/{path}"
            return os.path.lexists(path) and path

        for name in ("fsync", "write", "pwrite", "ftruncate"):
            self.wrap(os, name, lambda descriptor, *_: _path_of(descriptor))
        for name in ("rename", "replace"):
            self.wrap(os, name, lambda source, target: target)
        self.wrap(os, "mkdir", lambda path, *_: not os.path.lexists(path) and path)
        self.wrap(os, "unlink", existing)
        self.wrap(os, "open", created)
        self.wrap(io, "open", opened)
        self.wrap(builtins, "open", opened)

    def wrap(self, owner, name, path_written):
        real = getattr(owner, name)

        def wrapped(*arguments, **options):
            path = not self.is_busy and path_written(*arguments, **options)
            if not path or not (path := os.path.abspath(path)).startswith(self.root):
                return real(*arguments, **options)
            self.is_busy = True
            try:
                return self._write(name, path, real, arguments, options)
            finally:
                self.is_busy = False

        setattr(owner, name, wrapped)

    def _write(self, name, path, real, arguments, options):
        fault = self._fault_at(f"{name} {path.removeprefix(self.root)}")
        self.is_full |= fault == "ENOSPC"
        if name == "write" and fault in ("ENOSPC", "EIO", "kill before"):
            real(arguments[0], arguments[1][: len(arguments[1]) // 2])
        if fault == "kill before":
            self._kill()
        if fault == "EIO" or (self.is_full and name not in ("unlink", "ftruncate")):
            number = errno.EIO if fault == "EIO" else errno.ENOSPC
            raise OSError(number, os.strerror(number), path)
        result = real(*arguments, **options)
        if name == "fsync":
            Disk(f"{self.folder}/shadow").note(f"/proc/self/fd/{arguments[0]}")
        if fault == "kill after":
            self._kill()
        return result

    def _kill(self):
        """A keeper's fork writes the claim, and the fault is meant for the keeper."""
        if self.role == "keeper" and os.getpid() == os.getpgrp() != os.getsid(0):
            os.kill(os.getppid(), signal.SIGKILL)
        os.kill(os.getpid(), signal.SIGKILL)

    def _fault_at(self, write):
        """One process at a time, or two that write at once would both take the same fault."""
        with open(f"{self.folder}/plan") as plan:
            fcntl.flock(plan, fcntl.LOCK_EX)
            return self._count_and_choose(write)

    def _count_and_choose(self, write):
        _append(f"{self.folder}/writes-{self.role}", write)
        strikes = records(f"{self.folder}/strikes")
        if len(strikes) >= len(self.plan) or self.plan[len(strikes)][0] != self.role:
            return None
        _, number, fault = self.plan[len(strikes)]
        counts = {role: _count(f"{self.folder}/writes-{role}") for role in ("holon", "keeper")}
        made = counts[self.role] - (strikes[-1][0][self.role] if strikes else 0)
        if not (number in write if isinstance(number, str) else made >= number):
            return None
        _append(f"{self.folder}/strikes", [counts, fault, write[-120:]])
        return fault


def records(log):
    if not os.path.exists(log):
        return []
    with open(log) as file:
        return [json.loads(line) for line in file]


def _append(log, value):
    with open(log, "a") as file:
        file.write(json.dumps(value).ljust(RECORD - 1) + "\n")


def _count(log):
    return os.path.getsize(log) // RECORD if os.path.exists(log) else 0


def _path_of(descriptor):
    path = os.readlink(f"/proc/self/fd/{descriptor}")
    return path.startswith("/") and path


if __name__ == "__main__":
    injector = Injector(sys.argv[1].partition("/root/")[0], "keeper")
    sys.path.append(os.path.join(os.path.dirname(__file__), "../../holon/tasks"))
    import keeper

    injector.install()
    time.sleep = lambda seconds: setattr(injector, "is_full", False)  # it sleeps only to wait for room
    keeper.main(*sys.argv[1:])
