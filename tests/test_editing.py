"""Driving an agent from a text editor."""

import os
import tomllib

import jsonschema
import pytest
from support.http import send
from support.model import Gate, call, say
from support.shell import is_alive, until

from holon.core.trail import Trail
from holon.home.layout import Agent, Home
from holon.home.store import Store
from holon.views.endings import ending_of

ASK = call("WaitFor", wake="operator_input", reason="Which?")
WAIT = call("WaitFor", wake="external", reason="CI")
DONE = call("CompleteWorkItem", summary="Done.")


def job(holon, text='objective = "Job"\n', name="job.toml"):
    return holon.write(f"agents/main/work-items/{name}", text)


@pytest.fixture
def editor():
    """system/test_editing.py puts vim in its place."""
    return "sed -i '{}'"


def test_each_save_is_one_change_under_a_running_daemon(holon, model, editor):
    def save(substitution):
        holon.sh(f"{editor.format(substitution)} {path}")
        holon.rest()

    model.script(ASK, WAIT, say("Noted."), DONE)
    path = job(holon, '# note\nobjective = "Job"\npriority = 50\n')
    holon.start_daemon()
    until(lambda: holon.journal("turn_ended"))
    holon.rest()
    save("s/# note/# another note/")
    path.touch()
    holon.rest()
    assert len(model.requests) == 1
    save('s/^answer = ""/answer = "Blue"/')
    save("s/= 50/= 7/")
    save("s/^wait = .*//")
    assert holon.messages("operator") == ["Blue"]
    assert [text.split("\n")[1][:24] for text in holon.messages("edit")[1:]] == [
        "- priority: now 7, was 5",
        '- wait: {"wake": "extern',
    ]
    assert [(item["id"], item["state"]) for item in holon.json("work-item", "list")] == [("job", "completed")]
    assert path.read_text().startswith("# another note\n")


def test_a_ticked_step_and_changes_to_timers_role_and_settings_are_told(holon, model):
    model.script(WAIT, say("Noted."))
    path = job(holon, 'objective = "Job"\ntodo_list = ["a", "b"]\n')
    timer = holon.write("agents/main/timers/t.toml", 'summary = "S"\nevery = "1d"\n')
    holon("tick")
    timer.write_text('summary = "S"\nevery = "2d"\n')
    holon.write("agents/main/AGENTS.md", "You are terse.")
    holon.write("agents/main/agent.toml", 'env = { PRIVATE = "hidden" }')
    holon("tick")
    assert len(model.requests) == 1
    path.write_text(path.read_text().replace('"b"', '{ text = "b", state = "completed" }'))
    holon("tick")
    news = model.requests[1].news
    assert all(
        part in news
        for part in ('every: now "2d"', "AGENTS.md; env in agent.toml", 'became [{"text": "b", "state": "completed"}]')
    )
    assert "hidden" not in news
    assert "You are terse." in model.requests[1].system


def test_cancelling_by_hand_ends_tasks_timers_and_callbacks(holon, model, latch):
    setup = call("ExecCommand", cmd=latch.command, yield_time_ms=0) + call(
        "CreateTimer", interval_ms=10**6, summary="S"
    )
    model.script(setup + call("CreateCallback", summary="CI") + WAIT, say("Dropped."))
    path = job(holon)
    holon.start_daemon()
    command = latch.wait_for_start()
    until(lambda: holon.journal("turn_ended"))
    with path.open("a") as file:
        file.write('state = "Cancelled"\n')
    until(lambda: not is_alive(command))
    holon.rest()
    assert "was marked cancelled" in model.requests[1].news
    assert holon.json("timer", "list")[0]["status"] == "cancelled"
    assert send(model.requests[1].latest("callback_url")).status == 404


def test_renamed_files_keep_their_tasks_timers_waits_and_dependents(holon, model, latch, clock):
    model.script(
        call("ExecCommand", cmd=latch.command, yield_time_ms=0)
        + call("CreateTimer", duration_ms=3_600_000, summary="S"),
        lambda request: call("WaitFor", wake="timer", resource=request.latest("timer_id"), reason="later"),
        DONE,
        DONE,
    )
    path = job(holon)
    job(holon, 'objective = "Next"\ndepends_on = ["job"]\n', "next.toml")
    clock.wake()
    command = latch.wait_for_start()
    path.rename(path.with_name("café job.toml"))
    [timer] = (holon.agent() / "timers").iterdir()
    timer.rename(timer.with_name("hour.toml"))
    clock.wake(minutes=30)
    assert (len(model.requests), is_alive(command)) == (2, True)
    clock.wake(minutes=30)
    assert "job was renamed to café job" in model.requests[2].news
    assert [entry["work_item"] for entry in holon.journal("briefed")] == ["café job", "next"]


@pytest.mark.parametrize(("fate", "trouble"), [("renamed", None), ("deleted", "job was deleted")])
def test_a_wait_for_an_item_tells_a_rename_from_a_deletion(holon, model, clock, fate, trouble):
    model.script(WAIT, say("Gone."))
    path = job(holon)
    clock.wake()
    store, trail = Store(Agent(Home(holon.home), "main")), Trail(work_item="job")
    store.view()
    store.on_read = lambda entry: trail.add(entry, store.ledger)
    if fate == "renamed":
        path.rename(path.with_name("task.toml"))
    else:
        path.unlink()
    assert ending_of(trail, store.view(), is_asleep=False) is None
    clock.wake()
    ending = ending_of(trail, store.view(), is_asleep=True)
    assert (ending and ending.trouble) == trouble


def test_on_the_same_key_the_person_wins(holon, model):
    gate = Gate(call("UpdateWorkItem", plan="The model's", priority=1) + DONE)
    model.script(gate, WAIT)
    path = job(holon)
    holon.spawn("tick")
    until(gate.reached.is_set)
    path.write_text('objective = "Bigger job"\nplan = "Mine"\n')
    gate.opened.set()
    holon.rest()
    assert (holon.item("job")["plan"], holon.item("job")["priority"]) == ("Mine", 1)
    assert holon.journal("briefed") == []
    assert 'plan: now "Mine"' in model.requests[1].news


def test_an_item_deleted_during_a_turn_stays_deleted(holon, model):
    gate = Gate(call("UpdateWorkItem", work_item_id="job", plan="P") + DONE)
    model.script(gate, say("Gone."))
    path = job(holon)
    holon.spawn("tick")
    until(gate.reached.is_set)
    path.unlink()
    gate.opened.set()
    holon.rest()
    assert (list(path.parent.iterdir()), holon.journal("briefed")) == ([], [])
    assert "was deleted" in model.requests[1].news
    assert holon.journal("resumed") == []  # a refused change is no crash


@pytest.mark.parametrize("ended", ["by hand", "by command", "another item"])
def test_calls_made_for_an_item_that_was_cancelled_meanwhile_are_not_run(holon, model, ended):
    gate = Gate(call("ExecCommand", cmd="touch deployed") + call("WriteFile", path="written", content="x"))
    model.script(gate, call("ExecCommand", cmd="touch tidied"), WAIT)
    path = job(holon)
    path.with_name("later.toml").write_text('objective = "Later"\nblocked_by = "job"\n')
    holon.spawn("tick")
    until(gate.reached.is_set)
    if ended == "by hand":
        path.write_text(path.read_text() + 'state = "cancelled"\n')
    else:
        holon("work-item", "cancel", "job" if ended == "by command" else "later")
    gate.opened.set()
    holon.rest()
    made = {file.name for file in holon.agent().glob("workspace/*")}
    assert made == ({"deployed", "written", "tidied"} if ended == "another item" else {"tidied"})
    assert "was marked cancelled" in model.requests[1].news


@pytest.mark.parametrize("stale", ["callback", "question"])
def test_a_stale_buffer_does_not_bring_back_what_is_over(holon, model, stale):
    model.script(call("CreateCallback", summary="CI") + (WAIT if stale == "callback" else ASK))
    model.script(call("CreateTimer", duration_ms=10**7, summary="S"))
    model.script(
        lambda request: call("WaitFor", wake="timer", resource=request.latest("timer_id"), reason="later"),
        say("Noted."),
    )
    path = job(holon)
    holon.start_daemon()
    until(lambda: holon.journal("turn_ended"))
    buffer = path.read_text()
    if stale == "callback":
        send(holon.journal("tool_result")[0]["result"]["callback_url"])
    else:
        holon("answer", "job", "Blue")
    until(lambda: len(holon.journal("turn_ended")) == 2)
    path.write_text(buffer + "priority = 3\n")
    holon.rest()
    item = holon.json("work-item", "get", "job")
    assert (item["readiness"], item["wait"]["wake"], item["priority"]) == ("waiting", "timer", 3)


@pytest.mark.parametrize(
    ("name", "data", "expected"),
    [
        (
            "a.YML",
            b"\xef\xbb\xbfobjective: J\r\nplan_status: Ready\r\nanswer: no\r\n",
            {"plan_status": "ready", "answer": "no"},
        ),
        (
            "é b.yaml",
            "objective: J\nplan_status: needs-input\nanswer: 12:30\n".encode("utf-16"),
            {"plan_status": "needs_input", "answer": "12:30"},
        ),
        (
            "a.toml",
            b'objective = "J"\nanswer = 42\npriority = "7"\ndepends_on = ""',
            {"answer": "42", "priority": 7, "depends_on": []},
        ),
        ("a.yaml", b"---\nobjective: >-\n  J\nanswer:\npriority: 010\n...\n", {"answer": "", "priority": 10}),
    ],
)
def test_items_as_people_save_them(holon, name, data, expected):
    job(holon, name=name).write_bytes(data)
    [item] = holon.json("work-item", "list")
    assert item | expected | {"id": name.rpartition(".")[0], "objective": "J"} == item


@pytest.mark.parametrize(
    "text",
    [
        'summary = "S"\nat = 2100-03-04T09:00:00Z\nevery = "1h30m"',
        'summary = "S"\nat = "2100-03-04 9:00"\nevery = "90 min"',
        "summary: S\nat: 2100-03-04 10:00:00+01:00\nevery: 1.5 hours",
    ],
)
def test_timers_as_people_save_them(holon, text):
    holon.write(f"agents/main/timers/t.{'toml' if '=' in text else 'yml'}", text)
    assert holon("timer", "next", "t", "--count", 2).split() == ["2100-03-04T09:00:00Z", "2100-03-04T10:30:00Z"]


def test_check_and_status_name_every_problem_and_change_nothing(holon):
    bomb = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}, *a{n}]\n" for n in range(30))
    cases = {
        "agent.toml": (
            'modle = "x"\n[limits]\nsteps_per_turn = "many"\n',
            [(1, "did you mean 'model'?"), (3, "not a whole number")],
        ),
        "timers/bare.toml": ('summary = "S"\nevery = 10\n', [(2, "10 has no unit")]),
        "timers/date.yaml": ("summary: S\nat: 03/04/2027\n", [(2, "day-first or month-first")]),
        "timers/merge.toml": ('summary = "S"\n<<<<<<< ours\n', [(2, "conflict markers")]),
        "work-items/a.toml": ('objective = "J"\ndepends_on = ["b"]\n', [(2, "a cycle, a -> b -> a")]),
        "work-items/b.toml": (
            'objective = "J"\ndepends_on = ["a", "twoo"]\n',
            [(2, "b -> a -> b"), (2, "did you mean 'two'?")],
        ),
        "work-items/bomb.yaml": (bomb, [(1, "over 20,000 values")]),
        "work-items/deep.toml": ("a = " + "[" * 5000, [(1, "nested over 20 deep")]),
        "work-items/deeper.yaml": ("a: " + "[" * 5000, [(1, "nested over 20 deep")]),
        "work-items/dotted.toml": ("a." * 100_000 + "a = 1", [(1, "nested over 20 deep")]),
        "work-items/huge.toml": ("#" * 300_000, [(1, "limit of 256 KiB")]),
        "work-items/many.toml": (
            'objective = "J"\nstate = "done"\npriority = "high"\nplna = ""',
            [(2, "use one of open"), (3, "whole number"), (4, "'plan'?")],
        ),
        "work-items/twice.toml": ('objective = "J"\nobjective = "K"\n', [(2, "set twice")]),
        "work-items/twice-too.yaml": ("objective: J\nobjective: K\n", [(2, "set twice")]),
        "work-items/two.toml": ('objective = "J"\n', []),
        "work-items/two.yaml": ("objective: J\n", [(1, "two.toml has the same id")]),
    }
    for name, (text, _) in cases.items():
        holon.write(f"agents/main/{name}", text)
    os.mkfifo(holon.agent() / "work-items/fifo.toml")
    (holon.agent() / "work-items/link.toml").symlink_to("nowhere")
    cases |= {
        "work-items/fifo.toml": ("", [(1, "not a regular file")]),
        "work-items/link.toml": ("", [(1, "No such file")]),
    }
    files = holon.files()
    lines = holon("check", status=1).splitlines()
    expected = [
        (f"~/.holon/agents/main/{name}:{line}: ", text)
        for name, (_, problems) in cases.items()
        for line, text in problems
    ]
    assert [case for case in expected if not any(line.startswith(case[0]) and case[1] in line for line in lines)] == []
    assert len(lines) == len(expected)
    assert set(lines) <= set(holon("status").splitlines())
    assert holon.files() == files


def test_a_broken_timer_does_not_stop_the_others(holon, model):
    model.otherwise = say("Seen.")
    for name, text in {"a": 'summary = "A"', "b": 'summary = "B', "c": 'summary = "C"'}.items():
        holon.write(f"agents/main/timers/{name}.toml", f'{text}\nat = "2020-01-01"\n')
    holon("tick")
    assert [text[0] for text in holon.messages("timer")] == ["A", "C"]


def test_edit_validates_and_keeps_what_the_agent_did_meanwhile(holon):
    path = job(holon, 'objective = "Job"\nplan = "Old"\n')
    refused = holon.run(
        "work-item",
        "edit",
        "job",
        env={"EDITOR": "sed -i '$a priority = \"high\"'", "TMPDIR": str(holon.cwd)},
        status=1,
    )
    assert "job.toml:3: priority" in refused.stderr
    assert "high" in next(holon.cwd.glob("holon-*/job.toml")).read_text()
    assert "high" not in path.read_text()

    meanwhile = """holon tool UpdateWorkItem '{"work_item_id": "job", "plan": "New", "objective": "Theirs"}';"""
    holon("work-item", "edit", "job", env={"EDITOR": f"{meanwhile} sed -i 's/Job\"/Mine\"  # why/'"})
    assert path.read_text() == 'objective = "Mine"  # why\nplan = "New"\n'

    timer = holon.write("agents/main/timers/t.yaml", "summary: S\nevery: 10\n")
    holon("timer", "edit", "t", env={"EDITOR": "sed -i s/10/10m/"})
    assert timer.read_text() == "summary: S\nevery: 10m\n"


def test_the_schemas_accept_good_files_and_know_the_choices(holon):
    holon("init")
    item = holon.item(holon("work-item", "create", "Job", "--todo", "a")) | {"todo_list": ["bare", {"text": "a"}]}
    schemas = {kind: holon.json("schema", kind) for kind in ("work-item", "timer", "agent", "config")}
    for schema in schemas.values():
        jsonschema.Draft7Validator.check_schema(schema)
    jsonschema.validate(item, schemas["work-item"])
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(item | {"state": "done"}, schemas["work-item"])
    rules = tomllib.loads((holon.home / ".taplo.toml").read_text())["rule"]
    assert [(holon.home / rule["schema"]["path"]).exists() for rule in rules] == [True] * 4


@pytest.mark.parametrize("answer", ["", "yes"])
def test_a_stale_buffer_neither_answers_nor_erases_the_next_question(holon, model, answer):
    model.script(
        *(call("WaitFor", wake="operator_input", reason=text) for text in ("Back up?", "Drop the table?")),
        say("Noted."),
    )
    path = job(holon)
    holon("tick")
    buffer = path.read_text()
    holon("prompt", "--wait", "yes", status=3)
    path.write_text(buffer.replace('answer = ""', f'answer = "{answer}"') + "priority = 3\n")
    assert holon("work-item", "wait", "job", status=3) == "Drop the table?"
    assert (holon.messages("operator"), holon.item("job")["priority"]) == (["yes"], 3)


def test_a_callback_that_comes_while_its_item_is_broken_releases_it_once_mended(holon, model):
    model.script(call("CreateCallback", summary="CI") + WAIT, DONE)
    path = job(holon)
    holon.start_daemon()
    until(lambda: holon.journal("turn_ended"))
    text = path.read_text()
    path.write_text(text + 'plan = "')
    send(holon("callback", "url", "ci"), "green")
    holon.rest()
    path.write_text(text)
    holon("work-item", "wait", "job")
    assert "green" in model.requests[1].news


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ('```toml\nobjective = "X"\n```\n', "x.toml:1: the file starts with a Markdown fence"),
        ('objective = "X"\rpriority = 1\r', "x.toml:1: lines end in a bare carriage return"),
        ('objective = "X"\npriority =\xa01\n', "x.toml:2: this line has a no-break space"),
    ],
)
def test_an_invisible_cause_is_named(holon, text, complaint):
    holon.write("agents/main/work-items/x.toml", text)
    assert complaint in holon("check", status=1)
