import os
import subprocess

from support.model import Gate, call, say
from support.shell import PATIENCE, is_alive, until


def test_start_stop_restart_status_and_logs(holon):
    assert holon.json("daemon", "status", status=3)["running"] is False
    first = holon.start_daemon()
    assert holon.start_daemon() == first
    assert "running already" in holon.run("daemon", "run", status=1).stderr
    second = holon.json("daemon", "restart")["pid"]
    assert second != first
    until(lambda: not is_alive(first))
    holon("daemon", "stop")
    holon("daemon", "stop")
    assert holon("daemon", "status", status=3) == "not running"
    assert f"daemon started, pid {second}" in holon("daemon", "logs")


def test_starts_that_race_leave_one_daemon(holon):
    holon.configure()
    starts = [holon.spawn("daemon", "start") for _ in range(3)]
    assert [start.wait(PATIENCE) for start in starts] == [0, 0, 0]
    assert holon("daemon", "logs").count("daemon started") == 1


def test_a_lock_file_that_names_a_stranger_is_not_believed(holon, model):
    model.script(say("Hello."))
    with subprocess.Popen(["sleep", "600"]) as stranger:
        try:
            for path in ("run/daemon.lock", "run/daemon.pid", "agents/main/state/run.lock"):
                holon.write(path, f"{stranger.pid}\n")
            holon("daemon", "stop")
            holon("agent", "abort")
            assert holon.start_daemon() != stranger.pid
            assert holon("prompt", "--wait", "Hi") == "Hello."
            assert stranger.poll() is None
        finally:
            stranger.kill()


def test_agents_run_side_by_side_up_to_the_limit(holon, model):
    holon.use_model(model, top="daemon.parallel_agents = 2")
    gates = [Gate(say("Done.")) for _ in range(3)]
    model.script(*gates)
    for name in "abc":
        holon("agent", "create", name)
        holon("prompt", "--agent", name, "Go")
    holon.start_daemon()
    until(lambda: gates[0].reached.is_set() and gates[1].reached.is_set())
    assert [holon.state(name) for name in "abc"] == ["working", "working", "ready"]
    gates[0].opened.set()
    until(gates[2].reached.is_set)
    for gate in gates:
        gate.opened.set()


def test_failing_agents_harm_no_other(holon, model):
    model.script(say("Fine here."))
    holon.write("agents/misspelt/agent.toml", 'modle = "x/y"\n')
    holon.write("agents/misspelt/inbox/hello", "Hi")
    holon.write("agents/unusable/state", "a file where a folder belongs")
    holon.use_script("exit 9", "crashing")
    holon.write("agents/crashing/inbox/hello", "Hi")
    holon.start_daemon()
    assert holon("prompt", "--wait", "Hi") == "Fine here."
    until(lambda: holon.state("misspelt") == holon.state("crashing") == "parked")
    assert "agent.toml:1: unknown key 'modle'; did you mean 'model'?" in holon("status")
    assert "unusable: " in holon("daemon", "logs")


def test_stopping_the_daemon_pauses_a_turn_without_repeating_its_request(holon, model):
    gate = Gate(call("ListTasks"))
    model.script(gate, say("Done."))
    holon.start_daemon()
    holon("prompt", "Go")
    until(gate.reached.is_set)
    holon("daemon", "stop")
    gate.opened.set()
    until(lambda: not holon.runner())
    assert len(model.requests) == 1
    holon.start_daemon()
    until(lambda: holon.journal("turn_ended"))
    assert len(model.requests) == 2
    assert not any(entry.get("crashed") for entry in holon.journal("resumed"))


def test_an_agent_made_by_hand_is_noticed(holon, model):
    model.script(say("Here."))
    holon.start_daemon()
    holon.write("agents/by-hand/inbox/note", "Are you there?")
    assert until(lambda: holon.journal("turn_ended", "by-hand"))[0]["reply"] == "Here."


def test_reading_the_home_wakes_nobody(holon):
    holon.start_daemon()
    holon.rest()
    note = holon.agent() / "state/cache/sleep.json"
    written = note.stat().st_mtime_ns
    subprocess.run(["grep", "-r", "x", holon.home], capture_output=True)
    for command in (["status"], ["agent", "status"], ["work-item", "list"], ["timer", "list"], ["tail"], ["tick"]):
        holon(*command)
    assert note.stat().st_mtime_ns == written


def test_a_file_in_the_inbox_is_read_only_when_its_writer_is_done(holon, model):
    model.script(say("Got it."))
    holon("agent", "create", "main")
    with open(holon.agent() / "inbox" / "slow", "w") as file:
        print("first half", file=file, flush=True)
        holon("tick")
        assert model.requests == []
        print("second half", file=file)
    holon("wake", "main")
    assert holon.messages("operator") == ["first half\nsecond half\n"]


def test_the_inbox_is_emptied_whatever_is_in_it_even_for_a_stopped_agent(holon):
    holon("agent", "stop")
    inbox = holon.agent() / "inbox"
    (inbox / "folder").mkdir()
    (inbox / "picture").write_bytes(b"\x89PNG\0\0")
    (inbox / "utf-16").write_text("Grüße", "utf-16")
    (inbox / "empty").touch()
    os.mkfifo(inbox / "fifo")
    holon("tick")
    assert list(inbox.iterdir()) == []
    assert "Grüße" in holon.messages("operator")
    assert len(holon.messages("operator")) == 4
    assert len(list((holon.agent() / "state/attachments").iterdir())) == 3


def test_the_log_is_followed_across_a_rotation(holon):
    log = holon.write("run/daemon.log", "one\ntwo\n")
    following = holon.spawn("daemon", "logs", "--limit", "1", "--follow")
    assert following.stdout.readline() == "two\n"
    with open(log, "a") as file:
        file.write("three\n")
    assert following.stdout.readline() == "three\n"
    log.write_text("four, which is longer than all before\n")
    assert following.stdout.readline() == "four, which is longer than all before\n"
