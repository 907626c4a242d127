import json

import pytest


@pytest.fixture
def theirs(holon):
    holon("agent", "create", "other")
    return holon("timer", "create", "--agent", "other", "--after", "1h", "--summary", "Theirs")


def test_bad_commands_get_one_line_and_change_nothing(holon, theirs):
    files = holon.files()
    for arguments, status, expected in [
        (["prompt", "--agent", "nobody", "Hi"], 1, "no agent 'nobody'; `holon agent list`"),
        (["agent", "status", "othr"], 1, "did you mean 'other'?"),
        (["agent", "create", "x", "--template", "nope"], 1, "no template 'nope'; use one of checks, ci-watcher"),
        (["agent", "create", "x", "--template", "../agents"], 2, "cannot name a template"),
        (["agent", "create", "x", "--workspace", "absent"], 1, "absent is not a directory"),
        (["agent", "create", "../x"], 2, "'../x' cannot name an agent"),
        (["agent", "create", "other"], 1, "exists already"),
        (["agent", "delete", ".."], 2, "cannot name an agent"),
        (["prompt", "--agent", "", "Hi"], 2, "cannot name an agent"),
        (["prompt", " "], 2, "the text is empty"),
        (["prompt", "--work-item", "nope", "Hi"], 1, "no WorkItem 'nope'"),
        (["prompt", "--timeout", "5", "Hi"], 2, "5 has no unit"),
        (["answer", "nope", "Yes"], 1, "no WorkItem 'nope'"),
        (["work-item", "wait", "../x"], 1, "no WorkItem '../x'"),
        (["work-item", "create", ""], 2, "objective is empty"),
        (["work-item", "create", "Job", "--depends-on", "nope"], 1, "no WorkItem 'nope'"),
        (
            ["timer", "create", "--summary", "S", "--after-ms", "5", "--every-ms", "0"],
            2,
            "every_ms: a duration must be",
        ),
        (["timer", "create", "--summary", "S", "--after-ms", "9" * 30], 2, "under 100 years"),
        (["timer", "create", "--summary", "S", "--every", "often"], 2, "is not a duration"),
        (["timer", "create", "--summary", "S", "--at", "2001-01-01"], 2, "has passed"),
        (["timer", "create", "--summary", "S"], 2, "has no schedule"),
        (["timer", "create", "--after-ms", "5"], 2, "summary is missing"),
        (["timer", "cancel", theirs], 1, f"no timer '{theirs}'"),
        (["task", "output", "../../other"], 1, "no task"),
        (["task", "run", "S", "--cmd", "ls", "--workdir", "absent"], 1, "is not a directory"),
        (["tool", "ListTasks", "{oops"], 2, "not JSON"),
        (["stauts"], 2, "did you mean 'status'?"),
    ]:
        done = holon.run(*arguments, status=status)
        assert (done.stdout, done.stderr.count("\n")) == ("", 1), arguments
        assert expected in done.stderr
        assert holon.files() == files, arguments


def test_bad_tool_calls_get_an_error_and_change_nothing(holon, theirs):
    files = holon.files()
    for name, arguments, expected in [
        ("WaitFor", {"wake": "timer", "resource": "one minute", "reason": "r"}, "call CreateTimer first"),
        ("WaitFor", {"wake": "timer", "resource": theirs, "reason": "r"}, "is not a timer of agent 'main'"),
        ("WaitFor", {"wake": "task_result", "reason": "r"}, "call ExecCommand first"),
        ("WaitFor", {"wake": "later", "reason": "r"}, "use one of task_result, operator_input, external, timer"),
        ("CreateTimer", {"duration_ms": 5, "interval_ms": -1, "summary": "S"}, "interval_ms: a duration must be"),
        ("CancelTimer", {"timer_id": theirs}, "no timer"),
        ("CompleteWorkItem", {"summary": "S"}, "there is no current WorkItem"),
        ("CreateWorkItem", {"objectiv": "Job"}, "did you mean 'objective'?"),
        ("CreateWorkItem", {"objective": "Job", "plan": "x" * 200_000}, "at most 128 KiB"),
        ("ExecComand", {}, "did you mean 'ExecCommand'?"),
    ]:
        assert expected in json.loads(holon("tool", name, "-", stdin=json.dumps(arguments), status=1))["error"]
        assert holon.files() == files, name


@pytest.mark.parametrize(
    "arguments",
    [
        ["status"],
        ["work-item", "list"],
        ["tail"],
        ["tick"],
        ["wake", "main"],
        ["daemon", "stop"],
        ["agent", "create", "../x"],
        ["prompt", ""],
        ["timer", "cancel", "nope"],
        ["tool", "WaitFor", '{"wake": "timer", "reason": "r"}'],
    ],
    ids=" ".join,
)
def test_what_writes_nothing_creates_no_home(holon, arguments):
    holon.run(*arguments, status=None)
    assert not holon.home.exists()


def test_a_home_of_a_later_format_is_refused_untouched(holon):
    holon.write("config.toml", "format = 3\nnovelty = true\n")
    files = holon.files()
    assert "upgrade Holon" in holon.run("prompt", "Hi", status=1).stderr
    assert holon.files() == files


def test_options_may_stand_anywhere(holon, tmp_path):
    elsewhere = tmp_path / "a home, 100%"
    holon("--home", elsewhere, "agent", "create", "x")
    item = holon("--agent", "x", "work-item", "--home", elsewhere, "create", "Job")
    assert holon.json("work-item", "list", env={"HOLON_HOME": str(elsewhere), "HOLON_AGENT": "x"})[0]["id"] == item
    assert not holon.home.exists()
