"""Pausing a timer, and a stop that travels with git."""

from datetime import timedelta

from support.model import call, say
from support.shell import until

from holon.actions import timers
from holon.core.actors import OPERATOR
from holon.home.layout import Home
from holon.home.store import Store

COMPLETE = """holon tool CompleteWorkItem '{"summary": "Done."}'"""


def act(holon, action, name):
    """At the moved clock's time."""
    return action(OPERATOR, Store(Home(holon.home).agent("main")), name)


def test_firings_in_a_pause_are_dropped_but_a_reminder_comes_late(holon, model, clock):
    model.otherwise = say("Seen.")
    hourly = holon.write("agents/main/timers/hourly.toml", 'summary = "Hourly"  # mine\nevery = "1h"\nmax_fires = 2\n')
    holon.write("agents/main/timers/once.toml", 'summary = "Once"\nafter = "2h"\n')
    holon.write("agents/main/timers/over.toml", 'summary = "Over"\nevery = "1h"\nuntil = 2100-01-01\nstatus = "paused"')
    clock.wake()
    first = act(holon, timers.resume, "hourly").next_fire_at
    for name in ("hourly", "once"):
        assert holon.json("timer", "pause", name)["status"] == "paused"
    assert hourly.read_text() == 'summary = "Hourly"  # mine\nevery = "1h"\nmax_fires = 2\nstatus = "paused"\n'
    clock.wake(hours=5, minutes=30)
    assert (holon.messages("timer"), holon("check"), holon("timer", "next", "hourly")) == ([], "", "")

    hourly.write_text(hourly.read_text().replace("paused", "active"))
    act(holon, timers.resume, "once")
    clock.wake()
    [late] = holon.messages("timer")
    assert late.startswith("Once\n(Late by 3h30m")
    assert act(holon, timers.resume, "hourly").next_fire_at == first + timedelta(hours=5)
    for _ in range(3):
        clock.wake(hours=1)
    assert [text.split("\n")[0] for text in holon.messages("timer")] == ["Once", "Hourly", "Hourly"]
    assert "over (paused by the operator)" in str(model.requests[-1].body)
    assert "once is completed" in holon.run("timer", "pause", "once", status=1).stderr
    clock.advance(days=365 * 100)
    assert act(holon, timers.resume, "over").file.status == "completed"


def test_an_item_waits_through_a_pause_which_only_the_operator_ends(holon):
    holon.use_script(COMPLETE)
    holon.write("agents/main/timers/t.toml", 'summary = "S"\nevery = "1h"\nwork_item = "job"\n')
    holon.write("agents/main/work-items/job.toml", 'objective = "J"\nwait = {wake = "timer", resource = "t"}\n')
    assert "job waits for it" in holon.run("timer", "pause", "t").stderr
    holon("tick")
    assert (holon.turns(), "waiting for timer t, which is paused" in holon("status")) == ([], True)
    refusal = holon.run("timer", "resume", "t", env={"HOLON_CALLER": "main"}, status=1)
    assert "only the operator can resume" in refusal.stderr
    assert holon.json("timer", "fire", "t")["status"] == "paused"
    holon("tick")
    assert (holon.item("job")["state"], holon.json("timer", "list")[0]["status"]) == ("completed", "cancelled")


def test_a_pause_loses_neither_a_running_check_nor_a_dropped_file(holon, latch):
    holon.use_script("")
    checked = holon("timer", "create", "--summary", "Checked", "--every", "1h", "--check", latch.command)
    drop = holon("timer", "create", "--summary", "Drop", "--path", "*.pdf")
    holon("tick")
    holon("timer", "fire", checked)
    assert "has begun, and goes on" in holon.run("timer", "pause", checked).stderr
    holon("timer", "pause", drop)
    (holon.cwd / "new.pdf").touch()
    latch.release()
    until(lambda: holon("tick") or holon.turns())
    assert holon.messages("timer") == ["Checked"]
    holon("timer", "resume", drop)
    until(lambda: holon("tick") or len(holon.messages("timer")) == 2)
    assert "new.pdf" in holon.messages("timer")[1]


def test_a_stop_travels_with_git_and_so_does_the_start(holon):
    holon("init", "--git")
    holon.use_script(COMPLETE)
    holon("work-item", "create", "Job")
    holon("agent", "stop")
    holon.sh("cd ~/.holon; git add -A; git commit -qm stop; git clone -q . ../clone")
    clone = holon.home.parent / "clone"
    assert holon.json("--home", clone, "agent", "status")["state"] == "stopped"
    holon("--home", clone, "tick")
    assert not (clone / "agents/main/turns").exists()

    (holon.agent() / "agent.stopped").unlink()  # as a stash or a checkout might
    holon("tick")
    assert (holon.state(), holon.turns()) == ("stopped", [])
    holon.sh("cd ~/.holon; git checkout -q .; holon agent start; git commit -qam start; git -C ../clone pull -q")
    holon("--home", clone, "tick")
    assert holon.json("--home", clone, "work-item", "list")[0]["state"] == "completed"


def test_a_stop_file_that_comes_in_a_turn_holds_the_next_step(holon, model):
    def reply(request):
        (holon.agent() / "agent.stopped").touch()
        model.otherwise = say("Went on.")
        return call("ExecCommand", cmd="touch ran")

    model.otherwise = reply
    holon("prompt", "Go")
    holon("tick")
    assert (holon.state(), len(holon.journal("stopped")), holon.journal("task_started")) == ("stopped", 1, [])
    holon("agent", "start")
    holon("tick")
    assert holon.journal("turn_ended")[-1]["reply"] == "Went on."
