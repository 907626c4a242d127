"""What a person plainly meant to do something, and does nothing, is reported. What is harmless is not."""

import pytest

from holon.core.errors import InvalidError
from holon.core.items import WorkItem
from holon.core.timers import Timer
from holon.home import config, documents, strays
from holon.home.layout import Home
from holon.home.store import Store
from holon.work.waking.files import fingerprint

ITEM, TIMER = 'objective = "J"\n', 'summary = "S"\nevery = "1h"\n'


def read(tmp_path, name, text):
    (path := tmp_path / name).write_bytes(text.encode())
    return documents.read(path, Timer if name.startswith("timer") else WorkItem, strict=False)


@pytest.mark.parametrize(
    ("name", "text", "line", "advice"),
    [
        ("timer.toml", TIMER + "enabled = false", 3, 'status = "paused"'),
        ("timer.toml", TIMER + "Disabled = true", 3, 'status = "paused"'),
        ("timer.yaml", "summary: S\nevery: 1h\nactive: no", 3, 'status = "paused"'),
        ("timer.toml", TIMER + 'tz = "Europe/Berlin"', 3, "'timezone'?"),
        ("timer.toml", TIMER + "maxRuns = 3", 3, "'max_fires'?"),
        ("timer.toml", TIMER + 'command = "make"', 3, "put the command in check"),
        ("item.yaml", "objective: J\ntodo:\n- a", 2, "'todo_list'?"),
        ("item.toml", ITEM + 'depends-on = ["a"]', 2, "'depends_on'?"),
        ("item.toml", ITEM + "done = true", 2, 'state = "completed"'),
        ("item.toml", ITEM + 'cron = "@daily"', 2, "write a timer"),
        ("item.toml", ITEM + '[[todo_list]]\ntext = "a"\ndone = true', 4, "to tick a step"),
        ("item.toml", ITEM + '[wait]\nwake = "operator_input"\nanswer = "yes"', 4, "answer does nothing inside wait"),
        ("item.yaml", "base: &b {priority: 1}\n<<: *b\nobjective: J", 2, "does not merge"),
        ("item.yaml", "objective: Fix #123 today", 1, "takes '#123 today' for a comment"),
        ("item.yaml", "\ufeffobjective: Fix #123\r\nplan: P\r\n", 1, "takes '#123' for a comment"),
        ("item.yaml", "objective: J\nanswer: #2", 2, "takes '#2' for a comment"),
        ("item.yaml", "objective: J\ntodo_list:\n- a\n- Post in #general", 4, "'#general'"),
        ("timer.yaml", "every: 1h\nsummary: Read\n  the news in #ops", 3, "'#ops'"),
        ("item.yaml", "objective: !urgent Fix it", 1, "drops '!urgent'"),
        ("item.yaml", "objective: &copy is shown", 1, "drops '&copy'"),
    ],
)
def test_a_key_or_text_that_does_nothing_is_reported_and_the_rest_is_read(tmp_path, name, text, line, advice):
    record, [problem] = read(tmp_path, name, text)
    assert (record.is_open, problem.line, advice in problem.message) == (True, line, True)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("timer.toml", TIMER + 'enabled = true\npaused = false\nowner = "me"\nname = "N"\ndescription = "D"'),
        ("item.toml", ITEM + 'ticket = 7\ntags = ["a"]\nnotes = "N"\ntitle = "T"\ndue = 2100-01-01\ndone = false'),
        ("item.toml", ITEM + 'todo_list = [{text = "a", done = false, who = "me"}]\n[mine]\npriority = 1\ntodo = 1'),
        ("item.toml", 'objective = "Fix #123" #soon'),
        ("item.yaml", "#mine\nobjective: Fix it # soon\nplan: P   #later\npriority: 1 #first\nticket: see #7"),
        ("item.yaml", "objective: 'Fix #123' #soon\nplan: |\n  See #4\ndone_when: C# builds at http://x/#a!"),
        ("item.yaml", "objective: &same Fix it\nplan: *same\nanswer: !!str 1"),
    ],
)
def test_a_persons_own_keys_and_comments_are_let_be(tmp_path, name, text):
    assert read(tmp_path, name, text)[1] == []


@pytest.mark.parametrize(
    ("name", "text", "line", "cause"),
    [
        ("item.yaml", "objective: J\ntodo_list:\n\t- a", 3, "has a tab"),
        ("item.yaml", "objective:\tJ", 1, "has a tab"),
        ("item.yaml", "objective: J\nplan: |\n  a\n\tb", 4, "has a tab"),
        ("item.yaml", "objective: J\n  priority: 1", 2, "indented differently"),
        ("item.yaml", "objective: J\n---\nobjective: K", 2, "a second document"),
        ("item.yaml", "objective: Fix: it", 1, "in quotes"),
        ("item.yaml", "objective: #123 is broken", 1, "for a comment"),
        ("item.toml", "objective = \u201cFix it\u201d", 1, "curly quotes"),
        ("timer.toml", 'summary = "S"\ninterval = "1h"', 2, "'every'?"),
    ],
)
def test_a_file_that_cannot_be_read_is_refused_with_the_cause(tmp_path, name, text, line, cause):
    with pytest.raises(documents.UnreadableError) as refusal:
        read(tmp_path, name, text)
    assert [problem.line for problem in refusal.value.problems if cause in problem.message] == [line]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("A=hush\rB=hush\r", "bare carriage return"),
        ("# mine\rA=hush\r", "bare carriage return"),
        ("A: hush", "a colon"),
        ("A=hush hush", "holds a space"),
        ('A="hush', "not closed"),
        ("A=\u201chush\u201d", "curly quotes"),
        ("hush", "there is no ="),
        ("MY-KEY=hush", "a name has only"),
    ],
)
def test_a_line_of_secrets_is_refused_with_the_cause_and_never_quoted(text, cause):
    with pytest.raises(InvalidError, match=cause) as refusal:
        config.parse_secrets(text)
    assert "hush" not in str(refusal.value)


def save(home, name, text):
    (path := home.path / name).parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


@pytest.mark.parametrize(
    ("name", "text", "advice"),
    [
        ("agents/main/work-items/x.md", "# Fix it", 'write x.toml with objective = "…"'),
        ("agents/main/work-items/x.toml.txt", ITEM, "rename it to x.toml"),
        ("agents/main/work-items/x", ITEM, "rename it to x.toml"),
        ("agents/main/work-items/x.toml ", ITEM, "rename it to x.toml"),
        ("agents/main/work-items/x.json", '{"objective": "J"}', "rename it to x.yaml"),
        ("agents/main/work-items/site/x.toml", ITEM, "move its files up"),
        ("agents/main/timers/x.tml", TIMER, "rename it to x.toml"),
        ("agents/main/timers/x.timer", "[Timer]\nOnCalendar=daily", "and a schedule"),
        ("agents/main/work_items/x.toml", ITEM, "belongs in work-items"),
        ("agents/main/timer/x.yaml", "summary: S", "belongs in timers"),
        ("agents/main/x.toml", ITEM, "move it into work-items/"),
        ("agents/main/x.toml", TIMER, "move it into timers/"),
        ("agents/main/agent.yaml", "model: a/b", "belongs in agent.toml"),
        ("agents/main/agents.md", "Be brief.", "belongs in AGENTS.md"),
        ("agents/main/secrets.env", "A=1", "belongs in ~/.holon/secrets.env"),
        ("agents/main/config.toml", 'model = "a/b"', "belongs in ~/.holon/config.toml"),
        ("agents/main/hooks/on-brief", "#!/bin/sh", "chmod +x ~/.holon/agents/main/hooks/on-brief"),
        ("agents/main/hooks/on_brief.sh", "#!/bin/sh", "name it on-brief"),
        ("hooks/on-done", "#!/bin/sh", "name it one of"),
        ("timers/x.toml", TIMER, "belongs in ~/.holon/agents/NAME/timers"),
        ("config.yaml", "model: a/b", "belongs in config.toml"),
        ("secrets.env.txt", "A=1", "belongs in secrets.env"),
    ],
)
def test_a_file_that_is_never_read_is_reported_and_a_sleeping_agent_notices_it(holon, name, text, advice):
    home = Home(holon.home)
    agent, path = home.agent("main"), home.path / name
    path.parent.mkdir(parents=True, exist_ok=True)
    before = fingerprint(agent, [])
    save(home, name, text)
    [problem] = strays_of(agent)
    assert advice in problem.message and problem.path in (path, path.parent)
    assert (fingerprint(agent, []) != before) == name.startswith("agents/")


def strays_of(agent):
    view = Store(agent).view()
    return [*strays.of_agent(agent, view.items.other_files, view.timers.other_files), *strays.of_home(agent.home)]


def test_harmless_files_are_let_be(holon):
    home = Home(holon.home)
    beside_items = "README.md notes.txt x.toml x.md x.toml~ #y.toml# y.toml.bak y.toml.orig y.toml.off .y.toml.swp "
    beside_items += "shot.png _idea.md archive/old.toml sedAb12Cd Thumbs.db"
    for name in beside_items.split():
        save(home, f"agents/main/work-items/{name}", ITEM)
    save(home, "agents/main/work-items/4913", "")
    for name in ("pyproject.toml", "config.toml", "CLAUDE.md", "items/list.txt", "hooks/lib.sh", "hooks/on-brief.sh"):
        save(home, f"agents/main/{name}", 'name = "mine"')
    for name in ("AGENTS.md", "README.md", "hooks/on-reply.sample", "hooks/online.sh"):
        save(home, name, "Mine")
    save(home, "agents/main/hooks/on-brief", "#!/bin/sh").chmod(0o755)
    assert strays_of(home.agent("main")) == []
