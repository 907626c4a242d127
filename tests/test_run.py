"""`holon run`, and the other commands that follow work to its end."""

import signal
import subprocess

from support.model import Gate, Refusal, call, say
from support.shell import PATIENCE, is_alive, until
from support.terminal import Terminal


def test_run_works_in_the_current_directory_through_a_wait(holon, model, latch):
    def wait_then_release(request):
        return call("WaitFor", wake="task_result", resource=request.latest("task_id"), reason="slow")

    model.script(
        call("ExecCommand", cmd=latch.command, yield_time_ms=0),
        wait_then_release,
        call("ExecCommand", cmd="pwd"),
        say("Over."),
    )
    process = holon.spawn("run", "Do it")
    until(lambda: holon.journal("turn_ended"))
    latch.release()
    assert process.communicate() == ("Over.\n", "")
    assert process.returncode == 0
    assert model.requests[-1].latest("output") == f"{holon.cwd}\n"

    model.script(call("ExecCommand", cmd="pwd"), say("Back home."))
    holon("prompt", "--wait", "And now?")
    assert model.requests[-1].latest("output") == f"{holon.agent() / 'workspace'}\n"


def test_an_item_from_run_keeps_its_directory_and_another_run_does_not_answer_it(holon, model):
    model.script(call("WaitFor", wake="operator_input", reason="Sure?"), say("Other job done."))
    holon("run", "Delete things", status=3)
    assert holon("run", "-", stdin="Something else") == "Other job done."
    [item] = holon.json("work-item", "list")
    assert item["readiness"] == "waiting_on_you"

    model.script(call("ExecCommand", cmd="pwd"), call("CompleteWorkItem", summary="Deleted."))
    assert "Deleted." in holon("prompt", "--wait", "Yes")
    assert model.requests[-1].latest("output") == f"{holon.cwd}\n"


def test_a_timeout_cancels_nothing(holon, model):
    gate = Gate(say("At last."))
    model.script(gate)
    assert "not cancelled" in holon.run("prompt", "--wait", "--timeout", "200ms", "Hi", status=124).stderr
    gate.opened.set()
    assert until(lambda: holon.journal("turn_ended"))[0]["reply"] == "At last."


def test_ctrl_c_aborts_a_run_and_its_command(holon, model, latch):
    model.script(call("ExecCommand", cmd=latch.command, yield_time_ms=100000))
    process = holon.spawn("run", "Go")
    command = latch.wait_for_start()
    process.send_signal(signal.SIGINT)
    assert "Traceback" not in process.communicate()[1]
    assert process.returncode == 130
    until(lambda: not is_alive(command))
    assert holon.journal("turn_ended")[0]["aborted"]


def test_a_run_that_failed_at_the_outset_can_be_tried_again(holon, model):
    model.script(Refusal(401, "bad key"))
    complaint = holon.run("run", "Hi", status=1).stderr
    assert "main cannot begin: " in complaint
    assert "answered 401: bad key; the job is dropped, so run it again" in complaint
    model.script(say("Once."))
    assert holon("run", "Hi") == "Once."
    holon.rest()
    assert len(model.requests) == 2


def test_waiting_on_an_item_reports_the_question_of_its_dependency(holon, model):
    model.script(call("WaitFor", wake="operator_input", reason="Which colour?"))
    second = holon("work-item", "create", "Paint", "--depends-on", holon("work-item", "create", "Buy paint"))
    assert holon("work-item", "wait", second, status=3) == "Which colour?"


def test_run_with_a_template_needs_no_model(holon):
    (holon.cwd / "Makefile").write_text("test:\n\t@echo all $$((6 * 7)) pass\n")
    assert "all 42 pass" in holon("run", "--template", "checks", "Check it")


def test_with_no_model_run_says_what_to_type_and_typing_it_works(holon, model):
    (holon.home / "config.toml").unlink()
    holon.home.rmdir()
    complaint = holon.run("run", "Hi", status=1).stderr
    assert not holon.home.exists()
    command = complaint[complaint.index("(umask") : complaint.index(" (or ")]
    subprocess.run(command.replace("your-key", "sk-scripted"), shell=True, env=holon.env, check=True)
    assert (holon.home / "secrets.env").stat().st_mode & 0o777 == 0o600

    holon.write("config.toml", f'[providers.anthropic]\nbase_url = "{model.url}"\n')
    model.script(say("Hello."))
    assert holon("run", "Hi") == "Hello."
    assert (model.requests[0].api, model.requests[0].headers["x-api-key"]) == ("anthropic", "sk-scripted")


def test_the_provider_whose_key_is_set_is_used(holon, model):
    holon.write("config.toml", f'[providers.deepseek]\nbase_url = "{model.url}"\n')
    model.script(say("Hello."))
    holon("run", "Hi", env={"DEEPSEEK_API_KEY": "sk-scripted"})
    assert model.requests[0].headers["authorization"] == "Bearer sk-scripted"


def test_a_prompt_that_nothing_will_deliver_says_so_and_is_kept(holon, model):
    holon.write("config.toml", "")
    warnings = holon.run("prompt", "Remember me").stderr
    assert "no model is set up" in warnings
    assert "holon daemon start" in warnings
    holon("tick")
    assert holon.state() == "parked"

    holon.use_model(model)
    model.script(say("I do."))
    holon("tick")
    assert "Remember me" in model.requests[0].news


def test_overlapping_jobs_keep_their_own_directory_wait_and_reply(holon, model, tmp_path):
    def respond(request):
        if name := next((name for name in "AB" if f"job {name}" in request.news), None):
            return call(
                "ExecCommand", cmd=f"until [ -e go ]; do sleep 0.02; done; echo finished {name}", yield_time_ms=0
            )
        if "Output:" in request.news:
            return call("ExecCommand", cmd="pwd", yield_time_ms=60000)
        if request.results[-1]["status"] == "running":
            return call("WaitFor", wake="task_result", resource=request.latest("task_id"), reason="slow")
        return say(request.latest("output"))

    model.otherwise = respond
    jobs = {}
    for name in "AB":
        (tmp_path / name).mkdir()
        jobs[name] = holon.spawn("run", f"job {name}", "--workspace", tmp_path / name)
        until(lambda: len(holon.journal("turn_ended")) == len(jobs))
    for name in "AB":
        (tmp_path / name / "go").touch()
        assert jobs[name].communicate()[0] == f"{tmp_path / name}\n"


def test_ctrl_c_calls_off_a_sleeping_job(holon, model, latch):
    model.script(
        call("CreateWorkItem", objective="Slow") + call("ExecCommand", cmd=latch.command, yield_time_ms=0),
        lambda request: call("WaitFor", wake="task_result", resource=request.latest("task_id"), reason="slow"),
    )
    process = holon.spawn("run", "Go")
    command = latch.wait_for_start()
    until(lambda: holon.journal("turn_ended"))
    process.send_signal(signal.SIGINT)
    assert process.wait(PATIENCE) == 130
    until(lambda: not is_alive(command))
    holon("tick")
    assert holon.json("work-item", "list")[0]["state"] == "cancelled"


def test_aborting_a_parked_agent_loses_no_unread_message(holon, model):
    holon.configure()
    for text in ("First", "Second"):
        holon("prompt", text)
        holon("tick")
    holon("agent", "abort")
    holon.use_model(model)
    model.script(say("Both."))
    holon("tick")
    assert all(text in model.requests[0].told for text in ("First", "Second"))


def test_stdin_that_goes_unread_is_named_and_left_alone(holon):
    holon.use_script("echo Seen.")
    (holon.cwd / "patch").write_text("one\ntwo\n")
    for script, remedy in {
        "cat patch | holon run Go": "--file -",
        "holon prompt Go < patch": "--file -",
        "mkfifo silent; holon prompt Go 0<> silent": "--file -",
        "holon work-item create Go --blocked-by me < patch": "--plan",
        "holon answer none Go < patch || true": "as the TEXT",
        "cat patch | holon prompt Go -f -": "",
        "holon prompt Go -f /dev/stdin < patch": "",
        "holon prompt - < patch": "",
        "true | holon prompt Go": "",
        "holon prompt Go <&-": "",
    }.items():
        warnings = [line for line in holon.sh(f"({script}) 2>&1").splitlines() if "stdin" in line]
        assert [remedy in line for line in warnings] == ([True] if remedy else []), script
    assert holon.sh("(holon prompt Go 2>/dev/null; cat) < patch") == "one\ntwo"


def test_a_prompt_says_when_it_is_an_answer_and_need_not_be_one(holon, model):
    model.script(call("WaitFor", wake="operator_input", reason="Drop the table?"), say("Noon."), say("Nothing."))
    holon("run", "Tidy up", status=3)
    [item] = (one["id"] for one in holon.json("work-item", "list"))
    assert holon("prompt", "--wait", "--no-answer", "What time is it?") == "Noon."
    assert holon.json("prompt", "--no-answer", "--work-item", item, "What is in it?")["question"] is None
    holon("tick")
    assert holon.state() == "waiting_on_you"

    model.script(call("CompleteWorkItem", summary="Kept."))
    done = holon.run("prompt", "--wait", "No")
    assert done.stderr == f"That answers {item}: Drop the table? (--no-answer leaves a question open)\n"


def test_work_that_is_not_done_where_the_last_run_was_says_so(holon, tmp_path):
    def is_told(*command):
        told = holon.run(*command).stderr
        return "in ~/.holon/agents/main/workspace, not in ~/project, where its last `holon run` was" in told

    holon.use_script("echo Done.")
    assert not is_told("prompt", "Before any run")
    holon("run", "Go")
    holon.rest()
    project, holon.cwd = holon.cwd, tmp_path
    assert [is_told("prompt", "--wait", "And now?"), is_told("prompt", "And again?")] == [True, False]
    holon.cwd = project
    assert is_told("prompt", "And from here?") and is_told("work-item", "create", "Later", "--blocked-by", "me")
    holon("config", "set", "--agent", "main", "workspace", project)
    assert "last `holon run`" not in holon.run("prompt", "Same place").stderr
    assert holon.json("prompt", "Where?")["workspace"] == str(project)
    holon.cwd = tmp_path
    with Terminal(holon, "run", "Here?") as terminal:
        assert terminal.to_the_end().startswith("· workspace: ~/project, the agent's own")
