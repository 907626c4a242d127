"""What the first release has made and installed, upgraded in the middle of its work."""

import pytest
from support.engines import EngineModel, create_agent
from support.http import send
from support.model import Gate, call, say
from support.offline import offline
from support.release import Installation
from support.shell import until
from test_drivers import INSTALL


@pytest.fixture
def installation(holon, tmp_path):
    installation = Installation(tmp_path / "installation")
    holon.use_program(installation.program)
    assert "undo" not in holon("--help")  # which came later
    return installation


@pytest.fixture(params=INSTALL)
def driver(request):
    if request.param != "daemon":
        request.getfixturevalue("cron" if request.param == "cron" else "systemd")
    return request.param


def installed_files(holon, driver):
    units = {path: path.read_text() for path in holon.home.parent.glob(".config/systemd/user/holon*") if path.is_file()}
    return units, holon.sh("crontab -l; cat ~/.holon/run/cron/holon") if driver == "cron" else None


def test_a_home_in_the_middle_of_its_work_goes_on_under_the_driver_that_it_has(
    holon, model, installation, driver, latch
):
    def waits_for(wake, key):
        return lambda request: call("WaitFor", wake=wake, reason=wake, resource=request.latest(key))

    def begin(objective, turns, *steps):
        model.script(*steps)
        item = holon("work-item", "create", objective)
        until(lambda: len(holon.journal("turn_ended")) == turns, objective)
        return item

    holon(*INSTALL[driver])
    built = f"{latch.command}; echo $((6 * 7))"
    begin("Build", 1, call("ExecCommand", cmd=built, yield_time_ms=0), waits_for("task_result", "task_id"))
    question = begin("Ask", 2, call("WaitFor", wake="operator_input", reason="Which colour?"))
    begin("Sleep", 3, call("CreateTimer", duration_ms=86_400_000, summary="Nap"), waits_for("timer", "timer_id"))
    begin("Listen", 4, call("CreateCallback", summary="CI"), call("WaitFor", wake="external", reason="CI"))
    url, nap = model.requests[-1].latest("callback_url"), model.requests[-1].latest("timer_id")
    holon("timer", "create", "--cron", "0 0 1 1 *", "--summary", "New year")
    model.script(call("ExecCommand", cmd="echo once >> ~/effects"), gate := Gate(call("ListTasks")))
    holon("work-item", "create", "Think")
    until(gate.reached.is_set, "the open turn")
    latch.wait_for_start()
    before, files = holon.journal(), installed_files(holon, driver)

    installation.upgrade()
    model.otherwise = lambda request: (
        say("Noted.") if "No current WorkItem" in request.news else call("CompleteWorkItem", summary="Done.")
    )
    assert holon("check") == ""
    holon("answer", question, "Blue")  # while the release's runner still waits for its model
    warning = holon.run("status").stderr
    gate.opened.set()
    if driver != "cron":
        assert "holon daemon restart" in warning
        holon("daemon", "restart")
    latch.release()
    if driver == "cron":
        holon.start_daemon()  # for its listener
    assert send(url, "green").status == 202
    if driver == "cron":
        holon("daemon", "stop")
    timer = holon.agent() / f"timers/{nap}.toml"
    timer.write_text(timer.read_text().replace('"1d"', '"1s"'))

    until(lambda: len(holon.journal("briefed")) == 5, "every brief")
    holon.rest()
    assert [item["state"] for item in holon.json("work-item", "list")] == ["completed"] * 5
    assert holon.journal()[: len(before)] == before
    assert (len(latch.pids), (holon.home.parent / "effects").read_text()) == (1, "once\n")
    history = str(model.requests[-1].body)
    assert [history.count(text) for text in ("Output:\\n42", "Body:\\ngreen")] == [1, 1] and "Blue" in history
    assert [timer["summary"] for timer in holon.json("timer", "list") if timer["status"] == "active"] == ["New year"]
    assert (holon("check"), installed_files(holon, driver)) == ("", files)
    holon("doctor")
    holon("status", "--check")

    if driver != "daemon":
        scheduler = INSTALL[driver][0]
        holon(scheduler, "status")
        holon(scheduler, "uninstall")
        assert not list(holon.home.parent.glob(".config/systemd/user/**/holon*"))
        assert driver != "cron" or holon.sh("crontab -l 2>/dev/null || true") == ""


def test_its_copies_of_the_templates_go_on(holon, model, installation, latch):
    templates = sorted(path.name for path in (installation.package / "templates").iterdir())
    for name in templates:
        holon("agent", "create", name, "--template", name, "--workspace", ".")
    (holon.cwd / "check").write_text(latch.command)
    setup = holon.agent("checks") / "agent.toml"
    setup.write_text(setup.read_text().replace("make test", "sh check").replace('NEXT = ""', 'NEXT = "touch pushed"'))
    item = holon("work-item", "create", "--agent", "checks", "Release it")
    holon("wake", "checks")
    latch.wait_for_start()

    installation.upgrade()
    assert holon("check") == ""
    latch.release()
    holon("work-item", "wait", "--agent", "checks", item, status=3)
    holon("answer", "--agent", "checks", item, "in 1s")
    assert "was run with your consent" in holon("work-item", "wait", "--agent", "checks", item)
    assert (len(latch.pids), (holon.cwd / "pushed").exists()) == (1, True)
    model.otherwise = say("Here.")
    for name in set(templates) - {"checks", "claude-code", "codex"}:
        assert holon("run", "--agent", name, "Hello") == "Here."
        assert (holon.agent(name) / "AGENTS.md").read_text().splitlines()[0] in model.requests[-1].system


@pytest.mark.parametrize("program", ["claude", "codex"])
@offline
def test_its_copy_of_an_engines_template_goes_on_in_the_same_conversation(holon, installation, program):
    model = EngineModel()
    try:
        create_agent(holon, program, model)
        model.script(call("WaitFor", wake="operator_input", reason="Which colour?"), say("I have asked."))
        item = holon("work-item", "create", "Paint it")
        holon("wake", "coder")

        installation.upgrade()
        model.script(call("CompleteWorkItem", summary="It is blue."), say("Done."))
        holon("answer", item, "Blue")
        assert "It is blue." in holon("work-item", "wait", item)
        holon.rest("coder")
        first, second = model.requests[2].prompts
        assert ("Paint it" in first, "Blue" in second, model.faults) == (True, True, [])
    finally:
        holon.close()
        model.close()
