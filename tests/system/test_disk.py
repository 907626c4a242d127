"""A disk that is really full."""

import os
import subprocess
from contextlib import suppress

import pytest
from support.model import call
from support.services import require
from support.shell import until


@pytest.fixture
def small_disk(holon):
    holon.home.mkdir(exist_ok=True)
    mount = ["mount", "-t", "tmpfs", "-o", "size=4m,mode=700", "none", holon.home]
    require(os.geteuid() == 0 and subprocess.run(mount).returncode == 0, "root, to mount a tmpfs")
    yield
    holon.close()
    subprocess.run(["umount", "--lazy", holon.home], check=True)


def fill(path):
    with suppress(OSError), open(path, "ab", buffering=0) as ballast:
        while True:
            ballast.write(bytes(4096))


def test_a_full_disk_loses_nothing_and_work_goes_on_once_there_is_room(holon, small_disk, model, latch):
    model.script(call("ExecCommand", cmd=f"{latch.command}; exit 7", yield_time_ms=0))
    model.script(lambda request: call("WaitFor", wake="task_result", reason="R", resource=request.latest("task_id")))
    model.otherwise = call("CompleteWorkItem", summary="Done.")
    item = holon("work-item", "create", "Build")
    holon("tick")
    url = holon("callback", "create", "--mode", "enqueue_message")
    holon.start_daemon()
    holon.rest()
    before = holon.files()
    fill(holon.home / "ballast")

    long = "word " * 2000
    for command in (("prompt", long), ("work-item", "create", long), ("config", "set", "model", "a/" + "b" * 9000)):
        refusal = holon.run(*command, status=1)
        assert (refusal.stdout, "No space left on device; make room" in refusal.stderr) == ("", True)
    assert holon.sh(f"curl -s -o /dev/null -w '%{{http_code}}' -d '{long}' {url}") in ("500", "503", "507")
    fill(holon.home / "ballast")  # the failed writes may have dropped a cache
    latch.release()
    until(lambda: list(holon.agent().glob("state/tasks/*/exit.new")), "the keeper to find the disk full")
    assert holon.json("agent", "status")["work_items"][0]["id"] == item
    assert ["is full; make room" in holon(*command, status=1) for command in (("status", "--check"), ("doctor",))] == [
        True
    ] * 2
    after = holon.files()
    assert [path for path, data in before.items() if data and "cache" not in str(path) and after[path] != data] in (
        [],
        [holon.home / "run/daemon.log"],
    )

    (holon.home / "ballast").unlink()
    until(lambda: holon.journal("briefed"), "the daemon to go on by itself")
    assert ("exit status 7" in holon.messages("task")[0], len(latch.pids)) == (True, 1)
    assert holon.messages("operator") + holon.messages("callback") == []
