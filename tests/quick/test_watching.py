import ctypes
import errno
import os

from watchdog.observers import inotify_c

from holon.drivers import log
from holon.system.watching import Watcher


def test_without_inotify_the_watcher_warns_once_and_polls(holon, monkeypatch, capfd):
    def exhausted(*_):
        ctypes.set_errno(errno.ENOSPC)
        return -1

    monkeypatch.setattr(inotify_c, "inotify_add_watch", exhausted)
    watcher = Watcher(log.say)
    for folder in (holon.home, holon.home / "agents"):
        watcher.watch(folder, "")
    os.close(watcher.descriptors[0])
    assert watcher.polling
    assert capfd.readouterr().err.count("polling instead") == 1
