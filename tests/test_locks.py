"""Locks that are contended, held by a suspended process, or on NFS."""

import os
import subprocess
import sys
import tomllib

import pytest
from support import nfs
from support.channels.telegram import OPERATOR, TOKEN
from support.model import call, say
from support.shell import PATIENCE, suspend

from holon.admin import channels
from holon.core.actors import OPERATOR as THE_OPERATOR
from holon.core.errors import HolonError
from holon.home import inbox
from holon.home.layout import Home
from holon.system import lock_holders, locks
from holon.tasks import control

HOLD = "import fcntl, sys; fcntl.flock(file := open(sys.argv[1], 'a'), fcntl.LOCK_EX); print(flush=True); input()"


@pytest.fixture
def hold():
    holders = []

    def hold(path):
        holder = subprocess.Popen([sys.executable, "-c", HOLD, path], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        holders.append(holder)
        holder.stdout.readline()
        return holder

    yield hold
    for holder in holders:
        holder.kill()
        holder.communicate()


@pytest.mark.long
def test_a_suspended_holder_is_named_and_a_wake_outwaits_it(holon, model, hold):
    model.script(say("Done."))
    holon("agent", "create", "other")
    holon("prompt", "First")
    writer, setter = hold(holon.agent() / "state/write.lock"), hold(holon.home / "run/settings.lock")
    suspend(writer.pid, setter.pid)
    tick, status = holon.spawn("tick"), holon.spawn("status")
    refused = {holon.spawn("prompt", "Second"): writer, holon.spawn("config", "set", "limits.keep_days", 3): setter}
    for command, holder in refused.items():
        assert f"`kill -CONT {holder.pid}`" in command.communicate(timeout=PATIENCE)[1] and command.returncode == 1
    shown = "".join(status.communicate(timeout=PATIENCE))
    assert f"process {writer.pid} " in shown and "other" in shown
    assert f"waiting, since process {writer.pid} " in tick.stderr.readline()
    writer.kill()
    assert (tick.wait(PATIENCE), holon.messages("operator"), len(model.requests)) == (0, ["First"], 1)


@pytest.mark.parametrize("is_slow", [False, True])
def test_a_holder_that_is_only_slow_is_named_once_and_waited_for(tmp_path, hold, monkeypatch, capsys, is_slow):
    holder, looks = hold(path := tmp_path / "a.lock"), iter(range(5))

    def look(path, real=lock_holders.flock_holder):
        found = real(path)
        if next(looks, None) is None:
            holder.kill()
            holder.wait()
        return found

    monkeypatch.setattr(locks, "LOOK_EVERY", 0)
    monkeypatch.setattr(locks, "SILENCE", 0)
    monkeypatch.setattr(lock_holders, "flock_holder", look)
    with locks.slow_lock(path, PATIENCE, "working") if is_slow else locks.short_lock(path, shared=True):
        [said] = capsys.readouterr().err.splitlines()
    assert said.startswith(f"holon: waiting, since process {holder.pid} (") and said.endswith(f") holds {path}")


@pytest.mark.long
def test_a_rename_waits_its_turn_at_the_settings(holon, hold):
    holon("agent", "create", "old")
    holon.configure('[channels.chat]\nkind = "telegram"\ntoken_env = "T"\nagent = "old"\n')
    setter = hold(holon.home / "run/settings.lock")
    renaming = holon.spawn("agent", "rename", "old", "new")
    assert f"waiting, since process {setter.pid} " in renaming.stderr.readline()
    holon.write("config.toml", "# Saved meanwhile\n" + (holon.home / "config.toml").read_text())
    setter.kill()
    assert renaming.wait(PATIENCE) == 0
    text = (holon.home / "config.toml").read_text()
    assert text.startswith("# Saved") and tomllib.loads(text)["channels"]["chat"]["agent"] == "new"


def test_of_two_channels_added_at_once_under_one_name_the_second_is_refused(holon):
    home, values = Home(holon.home), {"kind": "telegram", "allow": [str(OPERATOR["id"])]}
    planned = channels.planned("chat", values, has_token=True)
    channels.add(THE_OPERATOR, home, "chat", planned, TOKEN)
    with pytest.raises(HolonError, match="already"):
        channels.add(THE_OPERATOR, home, "chat", planned, "2:another")
    assert TOKEN in home.secrets.read_text()


def test_a_home_on_nfs_runs_commands_and_reads_dropped_files(holon, model, clock, monkeypatch):
    nfs.imitate(monkeypatch.setattr)
    monkeypatch.setattr(control, "KEEPER", nfs.__file__)
    model.script(call("ExecCommand", cmd="echo ran", yield_time_ms=60_000), say("Done."))
    holon("init")
    with open(holon.write("agents/main/inbox/note", "Do"), "a") as file:
        monkeypatch.setattr(inbox, "QUIET_SECONDS", PATIENCE)
        clock.wake()
        file.write(" it")
    assert model.requests == []
    monkeypatch.setattr(inbox, "QUIET_SECONDS", 0)
    clock.wake()
    assert (holon.messages("operator"), model.requests[1].results[0]["output"]) == (["Do it"], "ran\n")


def test_on_a_local_disk_an_open_file_is_waited_for_however_quiet(tmp_path):
    with open(path := tmp_path / "slow", "w"):
        os.utime(path, (0, 0))
        assert inbox.is_being_written(path)
    assert not inbox.is_being_written(path)
