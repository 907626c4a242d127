"""A home that is moved, removed or restored under its daemon."""

import pytest
from support.http import send
from support.model import Gate, say
from support.shell import is_alive, until

from holon.core.actors import RUNTIME
from holon.core.errors import HolonError
from holon.home.layout import Agent, Home
from holon.home.store import Store
from holon.work.changes import changing

BACKUP = "tar -C ~ -cf all.tar .holon 2>/dev/null"
LEFT = "was moved, removed or replaced"


def move(holon, name="moved"):
    holon.home = holon.home.rename(holon.home.with_name(name))
    holon.env["HOLON_HOME"] = str(holon.home)


@pytest.mark.parametrize("how", ["moved", "unpacked over", "swapped"])
def test_the_daemon_leaves_and_says_so_and_a_new_one_goes_on(holon, how):
    holon.use_script("")
    pid, old, url = holon.start_daemon(), holon.home, holon("callback", "create")
    holon.rest()
    holon.sh(BACKUP)
    if how == "moved":
        move(holon)
    elif how == "swapped":
        holon.sh("tar -xf all.tar; mv ~/.holon ~/aside; mv .holon ~")
    else:
        holon.sh("tar -C ~ -xf all.tar")
    until(lambda: not is_alive(pid), "the daemon to leave")
    assert old.exists() == (how != "moved")
    if how != "unpacked over":  # where tar may write the log last
        assert any(LEFT in log.read_text() for log in old.parent.glob("*/run/daemon.log"))
    assert "nothing wakes the agents" in holon("doctor", status=None)
    holon("prompt", "Go")
    holon.start_daemon()
    assert send(url, b"news").status == 202
    holon.rest()
    assert (holon.messages("operator"), len(holon.messages("callback"))) == (["Go"], 1) and holon.turns()


def test_a_runner_writes_nothing_into_a_backup_that_has_replaced_its_files(holon, model):
    model.script(gate := Gate(say("Stale.")), say("Fresh."))
    pid = holon.start_daemon()
    holon("prompt", "Go")
    until(gate.reached.is_set)
    stale = holon.runner()
    holon.sh("tar -C ~ -cf all.tar --exclude=.holon/run .holon; tar -C ~ -xf all.tar")
    gate.opened.set()
    until(lambda: not is_alive(stale) and holon.journal("turn_ended"))
    assert "Stale." not in str(holon.journal()) and "Fresh." in str(holon.journal())
    assert is_alive(pid) and "its files were replaced" in holon("daemon", "logs")


def test_a_wake_whose_home_has_just_been_moved_builds_no_new_one(holon):
    holon.use_script("")
    holon("prompt", "Go")
    old = holon.home
    store = Store(Agent(Home(old), "main"))
    move(holon)
    with pytest.raises((HolonError, OSError)), changing(store, RUNTIME):
        pass
    assert not old.exists()
