"""The TUI under Textual's pilot."""

import asyncio
import json
import re
import shlex
import threading
import time
from contextlib import asynccontextmanager
from functools import wraps

from support import wire
from support.model import Gate, Raw, call, say
from support.shell import PATIENCE

from holon.core import entries as e
from holon.core.actors import OPERATOR
from holon.home.journal import Journal
from holon.home.layout import Home
from holon.home.store import Store
from holon.system import locks
from holon.tui.app import HolonApp

ASK = '[permissions]\nask = ["touch merged*"]\n'
TOKEN = "hcb_" + "0123abcd" * 5


def piloted(test):
    @wraps(test)
    def run(*arguments, **fixtures):
        asyncio.run(test(*arguments, **fixtures))

    return run


class User:
    def __init__(self, pilot):
        self.app, self.press, self.click = pilot.app, pilot.press, pilot.click

    @property
    def screen(self):
        return "\n".join(strip.text for strip in self.app.screen._compositor.render_strips())

    async def until(self, condition):
        deadline = time.monotonic() + PATIENCE
        while not (result := condition()):
            assert self.app.is_running and time.monotonic() < deadline, self.screen
            await asyncio.sleep(0.05)
        return result

    async def sees(self, *texts):
        await self.until(lambda: all(text in self.screen for text in texts))

    async def enters(self, text):
        await self.press(*text, "enter")


@asynccontextmanager
async def opened(holon, size=(80, 24), agent="main"):
    app = HolonApp(OPERATOR, Home(holon.home).agent(agent))
    async with app.run_test(size=size, notifications=True) as pilot:
        user = User(pilot)
        await user.until(lambda: app.overview)
        yield user
    app.writer.finish()


def test_other_commands_do_not_import_textual(holon):
    assert "textual" not in holon.run("--help", env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr


def test_without_a_terminal_it_says_so(holon):
    done = holon.run("tui", status=1)
    assert (done.stdout, done.stderr.count("\n")) == ("", 1) and "needs a terminal" in done.stderr


@piloted
async def test_looking_makes_no_home(holon):
    async with opened(holon) as user:
        await user.sees("Tell main what to do", "Nothing is running", "Keys", "Leave")
        for key, text in {"f3": "No WorkItems", "ctrl+t": "No tasks", "f5": "No timers", "f6": "No briefs"}.items():
            await user.press(key)
            await user.sees(text)
        await user.press("h", "i")
        assert user.app.board.composer.text == "hi"
        await user.press("f1")
        await user.sees("/attach [PATH]", "Send the prompt")
        await user.press("pagedown")
        await user.sees("Leave; the agents go on")
    assert not holon.home.exists()


@piloted
async def test_a_prompt_of_two_lines_gets_a_reply_that_streams_in(holon, model):
    go_on = threading.Event()

    def reply():
        yield wire.chat_chunk({"role": "assistant", "content": "A **bold** start"})
        go_on.wait(PATIENCE)
        yield from (wire.chat_chunk({"content": ", and an end."}), wire.chat_chunk({}, "stop"), "[DONE]")

    model.script(call("Guess") + call("ExecCommand", cmd="echo $((6 * 7))nd"), Raw(reply()))
    async with opened(holon) as user:
        await user.press("a", "ctrl+j", "b", "enter", "ctrl+s")
        await user.sees("A bold start", "▸ ExecCommand echo", "working", "the daemon, pid")
        assert holon.messages("operator") == ["a\nb"]
        assert re.search(r"▸ Guess ✗ \w", user.screen)  # why it failed
        assert "42nd" not in user.screen and "Nothing is running" not in user.screen
        go_on.set()
        await user.sees("A bold start, and an end.", "idle")
        assert user.screen.count("A bold start") == 1
        await user.press("shift+tab", "enter")
        await user.sees("42nd")
        await user.press(*"go on")
        assert user.app.board.composer.text == "go on"


@piloted
async def test_the_tabs_show_work_tasks_timers_and_briefs(holon, model, latch):
    steps = [{"text": "Find it", "state": "completed"}, {"text": "Mend it", "state": "in_progress"}]
    model.script(
        call("CreateWorkItem", objective="Fix the build", plan="Bisect *first*", todo_list=steps),
        call("ExecCommand", cmd=f"echo $((1 + 1))early; {latch.command}; echo $((2 + 1))late", yield_time_ms=0),
        lambda request: call(
            "WaitFor", wake="task_result", resource=holon.journal("task_started")[0]["id"], reason="CI"
        ),
        call("CompleteWorkItem", summary="Pinned the compiler"),
    )
    holon.write("agents/main/timers/a.toml", 'every = "50m"\nsummary = "Water the plants"')
    holon.write("agents/main/timers/b.toml", 'every = "9h"\nsummary = "Feed the cat"\ncheck = "test -s bowl"')
    holon.start_daemon()
    holon("prompt", "Go")
    async with opened(holon) as user:
        await user.press("f3")
        await user.sees("✓ Find it", "● Mend it", "Bisect first", "Waits for")
        await user.press("f5")
        first = await user.until(lambda: re.search(r"in 4\dm\d+s +Water the plants", user.screen))
        await user.until(lambda: first[0] not in user.screen)
        await user.press("down")
        await user.sees("every 9h", "test -s bowl")
        await user.press("f4")
        await user.sees("2early")
        latch.release()
        await user.sees("3late", "exit status 0")
        await user.press("f6")
        await user.sees("✓ no check      Fix the build", "What Holon saw")
        await user.press("pagedown")
        await user.sees("Pinned the compiler")


@piloted
async def test_a_long_output_shows_its_last_line(holon):
    holon.tool("ExecCommand", cmd="seq 500; echo $((6 * 7))nd")
    async with opened(holon) as user:
        await user.press("f4")
        await user.sees("42nd")


@piloted
async def test_another_agents_question_is_answered(holon):
    holon.write("agents/main/AGENTS.md", "")
    holon.write("agents/scout/work-items/q.toml", 'objective = "J"\nplan_status = "needs_input"\nquestion = "Which?"')
    async with opened(holon) as user:
        await user.sees("Waiting on you: scout")
        await user.press("ctrl+r")
        await user.sees("Which?", "Your answer")
        await user.enters("Red")
        await user.sees("answering: Which?")
    assert holon.item("q", "scout")["answer"] == "Red"


def ask_to_run(holon, model, command):
    holon.write("agents/main/agent.toml", ASK)
    model.script(call("ExecCommand", cmd=command))
    holon("prompt", "--wait", "Go", status=3)


@piloted
async def test_only_a_typed_yes_approves(holon, model):
    ask_to_run(holon, model, "touch merged #\x1b[2K\r\u202eok" + "\n" * 30 + ": the end")
    async with opened(holon) as user:
        await user.press("ctrl+r")
        await user.sees(r"touch merged #\x1b[2K\r\u202eok", "Type yes")
        await user.press("enter", "space", "y", "enter", "tab", "enter")
        await user.sees("Type yes alone")
        await user.enters("es")
        await user.sees("Read to its end")
        assert not holon.journal("approved")
        await user.press("pagedown", "pagedown", "pagedown")
        await user.sees(": the end")
        await user.press("enter")
        await user.until((holon.agent() / "workspace" / "merged").exists)


@piloted
async def test_a_denial_carries_its_reason(holon, model):
    ask_to_run(holon, model, "touch merged")
    async with opened(holon) as user:
        await user.press("ctrl+r")
        await user.sees("Type yes")
        await user.enters("no, wait")
        await user.sees("Denied")
    assert holon.messages("operator")[-1].endswith(" wait") and not holon.journal("approved")


@piloted
async def test_agents_are_created_switched_and_survived(holon):
    async with opened(holon, (140, 30)) as user:
        await user.press("h", "i", "ctrl+n")
        await user.sees("New agent")
        await user.enters("a/")
        await user.sees("'a/'", "New agent")
        await user.press("a", "b", "tab", "tab", "~", "enter")
        await user.sees("Message ab")
        assert str(holon.home.parent) in (holon.agent("ab") / "agent.toml").read_text()
        await user.press("ctrl+g")
        await user.sees("Enter chooses", "main")
        await user.press("down", "enter")
        await user.until(lambda: user.app.agent.name == "main")
        assert user.app.board.composer.text == "hi"
        await user.click("#agents", offset=(3, 0))
        await user.sees("Message ab")
        holon("agent", "delete", "ab")
        await user.sees("ab has been deleted")


@piloted
async def test_a_turn_is_aborted(holon, model):
    model.script(gate := Gate(say("Too late")))
    holon.start_daemon()
    async with opened(holon) as user:
        await user.enters("Go")
        await user.until(gate.reached.is_set)
        await user.press("ctrl+x")
        await user.sees("Abort main's turn?")
        await user.press("y")
        await user.sees("turn: aborted")
    gate.opened.set()


@piloted
async def test_foreign_text_is_only_text(holon, model):
    text = f"[/x][b]B[/b]\x1b[31m\x1b]0;t\x07 Vec<T> &#x202e; {TOKEN}"
    model.script(say(text) + call("CreateWorkItem", objective=text, plan=text, todo_list=[text]))
    model.script(call("WaitFor", wake="operator_input", reason=text))
    holon("run", text, status=3)
    holon.tool("ExecCommand", cmd=f"printf %s {shlex.quote(text)}")
    holon.write("agents/main/timers/t.toml", f'every = "1h"\nsummary = {json.dumps(text)}')
    async with opened(holon, (140, 50)) as user:
        for key, sign in {"ctrl+f": "result", "f3": "Plan", "f4": "exit status", "f5": "Schedule"}.items():
            await user.press(key)
            await user.sees(sign, "[/x][b]B[/b] Vec<T>", "[token hidden]")
            assert not re.search("[\x1b\x07\u202e]|hcb_", user.screen)


@piloted
async def test_a_scripts_lines_stay_apart(holon):
    holon.use_script("echo one; echo two")
    holon("prompt", "--wait", "Go")
    async with opened(holon) as user:
        await user.until(lambda: re.search(r"one *\n *two", user.screen))


@piloted
async def test_a_held_lock_does_not_hold_the_screen(holon):
    holon("prompt", "First")
    async with opened(holon) as user:
        with locks.short_lock(user.app.agent.write_lock):
            await user.enters("Hi")
            await user.press("f1")
            await user.sees("Send the prompt")
            await user.press("ctrl+c")
    assert holon.messages("operator") == ["First", "Hi"]


@piloted
async def test_a_damaged_journal_is_reported_and_the_prompt_kept(holon):
    holon("prompt", "First")
    segment = next(holon.agent().glob("state/journal/*.jsonl"))
    whole = segment.read_text()
    segment.write_text(whole + '{"type": "nonsense"}\n')
    async with opened(holon) as user:
        await user.sees("broken")
        await user.enters("Hi")
        await user.until(lambda: user.app.board.composer.text == "Hi")
        segment.write_text(whole)
        await user.sees("ready", "First")


@piloted
async def test_ack_is_offered_only_if_it_would_dismiss_all_that_has_failed(holon):
    holon.use_script("true")
    holon("agent", "create", "other")
    holon("prompt", "--agent", "other", "First")
    for name in "abcd":
        holon.write(f"agents/main/timers/{name}.toml", "every = ")
    async with opened(holon, size=(200, 40)) as user:
        await user.sees("and 1 more; `holon status` shows all, and `holon ack` dismisses them")
        [segment] = holon.home.glob("agents/other/state/journal/*.jsonl")
        segment.write_text(segment.read_text() + '{"type": "nonsense"}\n')
        await user.sees("and 2 more; `holon status` shows all")
        assert "holon ack" not in user.screen


def fill_journal(holon, entries):
    holon("init")
    store = Store(Home(holon.home).agent("main"))
    for batch in range(0, entries, 1000):
        with store.change(OPERATOR) as change:
            for number in range(batch, batch + 1000, 4):
                change.record(e.Message(id=f"m{number}", origin="operator", text=f"Question {number}"))
                change.record(e.Withdrawn(messages=[f"m{number}"]))
                change.record(e.TurnStarted())
                change.record(e.TurnEnded(reply=f"Answer **{number}**. " + "And so on. " * 30))


@piloted
async def test_a_long_journal_is_read_only_at_its_tail(holon, monkeypatch):
    fill_journal(holon, 100_000)
    counts, read_segment = [], Journal._read_from

    def counting(*arguments):
        entries, end = read_segment(*arguments)
        counts.append(len(entries))
        return entries, end

    monkeypatch.setattr(Journal, "_read_from", counting)
    async with opened(holon) as user:
        await user.sees("Answer 99996")
        holon("prompt", "One more")
        await user.sees("One more")
        assert 0 < sum(counts) < 30_000  # the last segment, once for the history and once for the feed
        assert len(user.app.board.conversation.children) < 100
        user.app.board.conversation.scroll_home(animate=False)
        await user.sees("PgUp shows what came before", "Question 99920")
        await user.press("pageup")
        await user.sees("Question 99916")


async def types(user, text):
    """At once, since the pilot takes long over each key."""
    user.app.board.composer.insert(text)
    await user.press("enter")


@piloted
async def test_up_recalls_earlier_prompts_and_down_brings_back_the_draft(holon):
    for text in ("/new", "Two\nlines", "Again", "Again"):
        holon("prompt", text)
    holon("prompt", "--external", "Not mine")
    async with opened(holon) as user:
        composer, seen = user.app.board.composer, []
        await user.press("h", "i")
        for key in ["up"] * 5 + ["down"] * 4:
            await user.press(key)
            seen.append(composer.text)
        assert seen == ["Again", "Two\nlines", "Two\nlines", "//new", "//new", "Two\nlines", "Again", "hi", "hi"]
        await user.press("up", "up", "up", "up", "enter")
        await user.until(lambda: len(holon.messages("operator")) == 5)
        await user.press("up")
        assert (composer.text, holon.messages("operator")[-1], holon.journal("history_reset")) == ("//new", "/new", [])


@piloted
async def test_commands_choose_the_model_attach_files_and_begin_afresh(holon, model):
    holon.use_model(model, top='prices."local/scripted" = { input = 100, output = 0 }\nmodels."local/big" = {}')
    model.otherwise = say("Seen.", usage=(4000, 0, 0))
    holon("run", "Apples")
    (notes := holon.cwd / "my notes").write_text("Bananas")
    async with opened(holon) as user:
        await user.sees("~/.holon/agents/main/workspace · local/scripted · today 0.40")
        await user.press("/", "m")
        await user.sees("Choose this agent's model")
        await types(user, "odel")
        await user.sees("local/big")
        assert "anthropic" not in user.screen
        await user.press("down", "enter")
        await user.sees("· local/big ·")
        for text, complaint in {
            "/modle": "did you mean /model?",
            "/model nobody/x": "no provider 'nobody'",
            "/new topic": "takes nothing",
            "/attach /no/such": "No such file",
            f"/attach {holon.cwd}": "is not a file",
        }.items():
            await types(user, text)
            await user.until(lambda text=text: user.app.board.composer.text == text)
            assert complaint in [*user.app._notifications][-1].message
            user.app.board.composer.clear()
        await types(user, "/new")
        await types(user, f"/attach '{notes}'")
        await user.sees("─ with my notes")
        await types(user, "/etc/hosts, and this?")
        await user.until(lambda: "─ with" not in user.screen and "with my notes" in user.screen)
    holon("tick")
    last = model.requests[-1]
    assert (last.body["model"], "Apples" in last.told, "Bananas" in last.told) == ("big", False, True)
    assert holon.messages("operator") == ["Apples", "/etc/hosts, and this?"]


@piloted
async def test_a_briefs_proof_and_diff_are_shown_and_its_work_is_undone(holon, model):
    (page := holon.cwd / "page").write_text("old\n")
    model.script(call("ExecCommand", cmd=r"printf 'new [b]\033[2J\n' > page", yield_time_ms=60000), say("Changed."))
    holon("run", "--verify", "grep -q new page", "Change it")
    holon.rest()
    async with opened(holon, (100, 60)) as user:
        await user.sees("completed · verified")
        await user.press("f6")
        await user.sees("✓ verified      Change it", "verified by grep -q new page", "-old", r"+new [b]\x1b[2J")
        await types(user, "/diff")
        await user.sees("Changed in WorkItem change-it", "-old")
        await user.press("escape")
        for answer, content in (("n", "new [b]\x1b[2J\n"), ("y", "old\n")):
            await types(user, "/undo")
            await user.sees("restore  page")
            await user.press(answer)
            await user.until(lambda content=content: "Undo?" not in user.screen and page.read_text() == content)
        await user.sees("Taken back")


@piloted
async def test_an_aside_leaves_the_question_open(holon):
    holon.write("agents/main/work-items/q.toml", 'objective = "J"\nplan_status = "needs_input"\nquestion = "Which?"')
    async with opened(holon) as user:
        await types(user, "/aside What time is it?")
        await user.until(lambda: holon.messages("operator") == ["What time is it?"])
    assert holon.item("q")["plan_status"] == "needs_input"
