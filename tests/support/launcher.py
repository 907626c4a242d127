"""Running `holon` in a fork of a Python that has imported it already, since starting up is most of a command's cost.

The command is still the installed script in a process of its own, with its own environment, directory and pipes.
Run as a program, this is the Python that forks. `pytest --cold` does without it.
"""

import atexit
import json
import os
import pkgutil
import runpy
import selectors
import signal
import socket
import subprocess
import sys
import tempfile
from collections import deque
from contextlib import suppress
from importlib import import_module

PRELOADED = (
    *("holon.actions", "holon.admin", "holon.cli", "holon.core", "holon.drivers", "holon.home", "holon.providers"),
    *("holon.runtime", "holon.system.trees", "holon.tools.mcp", "holon.views", "holon.work"),
)
PRELOADED_LIBRARIES = ("cronsim", "filelock", "shutil", "tomli_w", "tomlkit")
REHEARSED_CONFIG = 'model = "local/scripted"\nproviders.local.base_url = "http://127.0.0.1/v1"\n'
START_UP = {"LANG": "C.UTF-8", "TZ": "UTC"}
READ_AT_START_UP = ("PYTHON", "LANG", "LC_", "LD_", "TZ")
LONGEST_REQUEST = 2**16


class Launcher:
    """Two Pythons take turns, so that one command and the next hash strings differently, as they do for a user."""

    def __init__(self):
        self._channels, self._servers = deque(), []
        for _ in range(2):
            ours, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
            with theirs:
                command = [sys.executable, "-P", __file__, str(theirs.fileno())]
                pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}  # as the command's will be
                self._servers.append(subprocess.Popen(command, env=START_UP, pass_fds=[theirs.fileno()], **pipes))
            self._channels.append(ours)

    def close(self):
        for channel in self._channels:
            channel.close()
        for server in self._servers:
            server.communicate()

    def run(self, command, *, input, cwd, env, timeout):
        """As `subprocess.run` with captured text. None if the command needs a cold start."""
        request = json.dumps([command, str(cwd), env]).encode()
        start_up = {name: value for name, value in env.items() if name.startswith(READ_AT_START_UP)}
        if start_up != START_UP or input or len(request) > LONGEST_REQUEST:
            return None
        try:
            channel = self._channels.popleft()
        except IndexError:  # other threads have both
            return None
        try:
            return _launch(channel, command, request, timeout)
        finally:
            self._channels.append(channel)


def _launch(channel, command, request, timeout):
    (stdin, no_input), (out, stdout), (err, stderr) = os.pipe(), os.pipe(), os.pipe()
    os.close(no_input)
    socket.send_fds(channel, [request], [stdin, stdout, stderr])
    for descriptor in (stdin, stdout, stderr):
        os.close(descriptor)
    pid = int(channel.recv(20))
    try:
        texts = _read_to_the_end((out, err), timeout)
    except BaseException:
        with suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)
        raise
    finally:
        status = int(channel.recv(20))
        os.close(out)
        os.close(err)
    return subprocess.CompletedProcess(command, status, *texts)


def _read_to_the_end(pipes, timeout):
    data = dict.fromkeys(pipes, b"")
    with selectors.DefaultSelector() as selector:
        for pipe in pipes:
            selector.register(pipe, selectors.EVENT_READ)
        while selector.get_map():
            ready = selector.select(timeout)
            assert ready, f"the command hangs, after printing {list(data.values())}"
            for key, _ in ready:
                data[key.fd] += (chunk := os.read(key.fd, 2**16))
                if not chunk:
                    selector.unregister(key.fd)
    return [printed.decode().replace("\r\n", "\n").replace("\r", "\n") for printed in data.values()]


def _serve(channel):
    """Returns only in a fork, with what that is to run."""
    while True:
        request, pipes, _, _ = socket.recv_fds(channel, LONGEST_REQUEST, 3)
        if not request:
            sys.exit()
        if (pid := os.fork()) == 0:
            channel.close()
            return request, pipes
        for pipe in pipes:
            os.close(pipe)
        channel.send(b"%d" % pid)
        channel.send(b"%d" % os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))


def _become(request, pipes):
    sys.argv, cwd, env = json.loads(request)
    for number, pipe in enumerate(pipes):
        os.dup2(pipe, number)
        os.close(pipe)
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    tempfile.tempdir = None  # which the preloading has chosen by another TMPDIR
    try:
        runpy.run_path(sys.argv[0], run_name="__main__")
    except SystemExit as ending:
        if isinstance(ending.code, int | None):
            atexit.register(_leave, ending.code or 0)
        raise


def _leave(status):
    """Without taking the modules apart, which would copy every page."""
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(status)


def _preload():
    """All that most commands would import, and the caches that the daemon fills for its own forks."""
    from holon.drivers.warmth import warm_up
    from holon.home.layout import Home

    for name in PRELOADED_LIBRARIES:
        import_module(name)
    for package in PRELOADED:
        for module in pkgutil.walk_packages(import_module(package).__path__, f"{package}."):
            import_module(module.name)
    with tempfile.TemporaryDirectory() as folder:
        home = Home(folder)
        home.config.write_text(REHEARSED_CONFIG)
        warm_up(home)


if __name__ == "__main__":
    _preload()
    _become(*_serve(socket.socket(fileno=int(sys.argv[1]))))
