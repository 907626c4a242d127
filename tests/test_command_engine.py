import re

import pytest
from support.model import say
from support.shell import PATIENCE, is_alive, kill, until


def test_a_shell_script_is_an_agent(holon):
    holon.use_script(
        """[ -z "$HOLON_WORK_ITEM" ] || holon tool CompleteWorkItem '{"summary": "By script."}' >&2
        echo "$HOLON_AGENT in $PWD"
        """
    )
    assert holon("prompt", "--wait", "Hello; $(rm -rf x)") == f"main in {holon.agent()}"
    [turn] = holon.turns()
    [message] = turn["messages"]
    assert (turn["agent"], turn["work_item"]) == ("main", None)
    assert (message["origin"], message["trust"], message["text"]) == ("operator", "operator", "Hello; $(rm -rf x)")

    item = holon("work-item", "create", "A job")
    assert "By script." in holon("work-item", "wait", item)
    assert holon.turns()[1]["work_item"]["objective"] == "A job"


def test_a_killed_runner_does_not_repeat_a_living_engine(holon, latch):
    holon.use_script(f"{latch.command}; echo Finished.")
    holon.start_daemon()
    holon("prompt", "Go")
    latch.wait_for_start()
    kill(holon.runner())
    until(lambda: holon.journal("resumed"))
    latch.release()
    assert until(lambda: holon.journal("turn_ended"))[0]["reply"] == "Finished."
    assert len(latch.pids) == 1


@pytest.mark.parametrize("victim", ["engine", "keeper"])
def test_after_a_crash_the_same_messages_come_again_and_keys_prevent_doubles(holon, latch, victim):
    holon.use_script(
        "holon timer create --after 1d --summary Once --key k\n"
        "holon task run Once --cmd 'echo ran >> runs' --key k\n"
        'holon work-item create Once --blocked-by "not yet" --key k\n'
        'holon tool WriteFile \'{"path": "note", "content": "a"}\' --key k\n'
        'holon tool EditFile \'{"path": "note", "old_text": "a", "new_text": "ab"}\' --key k\n' + latch.command
    )
    holon.start_daemon()
    holon("prompt", "Go")
    first = latch.wait_for_start()
    holon("prompt", "Later")
    kill(first if victim == "engine" else holon.keeper(holon.journal("task_started")[0]["id"]))
    until(lambda: len(latch.pids) == 2)
    assert not is_alive(first)
    latch.release()
    until(lambda: len(holon.journal("turn_ended")) == 2)
    assert holon.turns()[0]["messages"] == holon.turns()[1]["messages"]
    assert [len(holon.json(kind, "list")) for kind in ("timer", "task", "work-item")] == [1, 1, 1]
    assert (holon.agent() / "workspace/note").read_text() == "ab"


def test_a_failing_engine_parks_with_its_last_words_and_a_model_can_take_over(holon, model):
    holon.use_script("echo 'jq: not found' >&2; exit 127")
    complaint = holon.run("prompt", "--wait", "Keep me", status=1).stderr
    assert "exited with status 127: jq: not found" in complaint
    assert holon(*re.search(r"`holon (task output .*?)`", complaint)[1].split()) == "jq: not found"

    model.script(say("Taken over."))
    holon.write("agents/main/agent.toml", "")
    holon("wake", "main")
    holon.rest()
    assert "Keep me" in model.requests[0].news


def test_a_missing_program_is_named(holon):
    holon.write("agents/main/agent.toml", 'command = ["./absent"]\n')
    assert "./absent: No such file or directory" in holon.run("run", "Hi", status=1).stderr


def test_exit_75_is_retried(holon):
    holon.use_script("[ -e tried ] || { touch tried; exit 75; }; echo Second time.")
    assert holon("run", "Hi") == "Second time."


def test_abort_ends_the_engine(holon, latch):
    holon.use_script(latch.command)
    waiting = holon.spawn("prompt", "--wait", "Go")
    engine = latch.wait_for_start()
    holon("agent", "abort")
    assert waiting.wait(PATIENCE) == 1
    until(lambda: not is_alive(engine))
    assert len(latch.pids) == 1


@pytest.fixture
def checks(holon):
    holon("agent", "create", "main", "--template", "checks", "--workspace", ".")
    config = holon.agent() / "agent.toml"
    config.write_text(config.read_text().replace("make test", "cat verdict").replace('""', '"echo out >> shipped"'))
    return holon("work-item", "create", "Release")


def test_the_checks_template_reports_a_failure_and_checks_afresh_when_reopened(holon, checks):
    assert "verdict: No such file" in holon("work-item", "wait", checks, status=1)
    (holon.cwd / "verdict").write_text("green")
    holon("work-item", "reopen", checks)
    assert "Run `echo out >> shipped`?" in holon("work-item", "wait", checks, status=3)
    holon("answer", checks, "perhaps")
    holon("work-item", "wait", checks, status=3)
    holon("answer", checks, "No")
    assert "You declined" in holon("work-item", "wait", checks)
    assert not (holon.cwd / "shipped").exists()


def test_the_checks_template_takes_the_next_step_when_told_to(holon, checks):
    (holon.cwd / "verdict").write_text("green")
    holon("work-item", "wait", checks, status=3)
    holon("answer", checks, "in 1s")
    assert "with your consent" in holon("work-item", "wait", checks)
    assert (holon.cwd / "shipped").read_text() == "out\n"
    assert holon.json("timer", "list")[0]["fire_count"] == 1
