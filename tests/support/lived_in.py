"""A home with a week behind it, for the web page's tests and its demo.

The wakes, commands, checks and checkpoints are real. The model's part is scripted, and the clock is set back.
"""

import json
import signal
from datetime import datetime, timedelta
from unittest.mock import patch

from PIL import Image, ImageDraw

from holon.actions import conversation, items, timers
from holon.core.actors import OPERATOR
from holon.core.items import WorkItem
from holon.core.timers import timer_from
from holon.home.layout import Home
from holon.home.store import Store
from holon.runtime.wake import wake
from holon.system import clock
from support.model import Reply, call, say

SETTINGS = """\
prices."local/scripted" = { input = 3, output = 15 }
limits = { cost_per_day = 6, cost_per_home_day = 10 }
"""
LOGIN = '''\
from urllib.parse import urlsplit


def after_login(wanted):
    """Where to send someone who has just signed in."""
    if not wanted:
        return "/"
    return urlsplit(wanted).path
'''
MENDED = """\
    target = urlsplit(wanted)
    if target.netloc:  # another site
        return "/"
    return f"{target.path}?{target.query}" if target.query else target.path
"""
CHECK = """\
#!/bin/sh
python3 -Bc 'from login import after_login as go; assert go("/cart?step=2") == "/cart?step=2"' && echo "1 passed"
"""
LOAD = """\
#!/bin/sh
for round in $(seq 86400); do echo "round $round: no errors, p95 $((180 + round * 7 % 23)) ms"; sleep 1; done
"""
FINDINGS = """\
Checkout is **slower since Tuesday**, and only on the payment step:

| Step | Before | Now |
|---|---|---|
| Cart | 90 ms | 92 ms |
| Payment | 140 ms | 310 ms |

That was the day on which `tax_rates` stopped being cached. I can put the cache back if you like."""


def build(holon, model):
    """Leaves an approval, a question and a failure open, and a task running. No daemon is started."""
    holon.use_model(model, top=SETTINGS)
    _make_workspace(holon)
    week = _Week(holon, model)
    with patch.object(clock, "now", week.now):
        for days in range(6, 0, -1):
            _an_ordinary_day(week, days)
        _last_night(week)
    _backdate_tasks(holon)
    week.give("bench", "Load-test the new checkout", _steps("Start the load", "Compare with last week", done=0))
    week.work(
        "bench",
        call("ExecCommand", cmd="./load", yield_time_ms=0),
        lambda request: call("WaitFor", wake="task_result", resource=request.latest("task_id"), reason="the load test"),
    )


class _Week:
    def __init__(self, holon, model):
        self.holon, self.model, self.home = holon, model, Home(holon.home)
        self._real_now, self._behind = clock.now, timedelta(days=7)
        self._steps = 0

    def now(self):
        return self._real_now() - self._behind

    def at(self, *, hours_ago):
        self._behind = timedelta(hours=hours_ago)

    def store(self, agent):
        return Store(self.home.agent(agent))

    def give(self, agent, objective, planning=None, **keys):
        items.create(OPERATOR, self.store(agent), WorkItem(objective=objective, **keys))
        if planning:
            self.model.script(planning)

    def tell(self, agent, text):
        conversation.prompt(OPERATOR, self.store(agent), text)

    def work(self, agent, *steps, minutes=6):
        """One wake, in which each step takes so many minutes."""

        def slowly(step):
            def answer(request):
                self._steps += 1
                self._behind -= timedelta(minutes=minutes)
                reply = step(request) if callable(step) else step
                return Reply(reply.text, reply.calls, usage=(30_000 + self._steps * 7919 % 90_000, 900, 0))

            return answer

        self.model.script(*map(slowly, steps))
        handler = signal.getsignal(signal.SIGTERM)
        wake(self.home.agent(agent), lambda entry: None)
        signal.signal(signal.SIGTERM, handler)
        assert not self.model.steps and not self.model.faults, f"{agent} has left its script: {self.model.faults}"


def _make_workspace(holon):
    for name, text in {"login.py": LOGIN, "check": CHECK, "load": LOAD}.items():
        (holon.cwd / name).write_text(text)
    holon.sh("chmod +x check load")
    _draw_latency(holon.cwd / "latency.png")
    for agent in ("main", "builder", "reviewer", "ops", "bench"):
        holon.write(f"agents/{agent}/agent.toml", f'workspace = "{holon.cwd}"\npermissions.ask = ["git push*"]\n')


def _draw_latency(path):
    draw = ImageDraw.Draw(image := Image.new("RGB", (720, 260), "white"))
    draw.text((24, 16), "Payment step, p95 in ms", "#1d2321", font_size=20)
    for day, milliseconds in enumerate((138, 142, 135, 141, 139, 302, 315, 308, 310)):
        colour = "#2b8a80" if milliseconds < 200 else "#e0a03c"
        draw.rectangle((24 + day * 76, 240 - milliseconds * 0.55, 84 + day * 76, 240), colour)
    image.save(path)


def _steps(*texts, done, plan=""):
    states = ["completed"] * done + ["in_progress"] + ["pending"] * len(texts)
    steps = [{"text": text, "state": state} for text, state in zip(texts, states, strict=False)]
    return call("UpdateWorkItem", todo_list=steps, plan_status="ready", plan=plan)


def _an_ordinary_day(week, days):
    chores = ("Add gift cards", "Page the order list", "Translate the emails", "Retry failed payments", "Tidy the cart")
    chore = chores[days % len(chores)] if days < 6 else "Upgrade the framework"
    week.at(hours_ago=days * 24 + 9)
    week.give("builder", chore)
    reading = [call("ReadFile", path="login.py", offset=line + 1) for line in range(1 + days * 5 % 4)]
    week.work(
        "builder", *reading, call("WaitFor", wake="external", reason="CI", recheck_after_ms=3_600_000), minutes=25
    )
    week.at(hours_ago=days * 24 + 4)
    week.work("builder", call("CompleteWorkItem", summary="CI passes, and the change is merged."), minutes=15)
    if days % 2:
        week.give("reviewer", f"Review: {chore.lower()}")
        week.work("reviewer", reading[0], call("CompleteWorkItem", summary="Nothing to object to."), minutes=20)
    week.tell("ops", "How are the servers?")
    week.work("ops", say("All four are up, and the disks are under 60%."))


def _last_night(week):
    week.at(hours_ago=21)
    for keys in (
        {"summary": "Look through the error log", "every": "8h"},
        {"summary": "Check the certificates", "cron": "0 9 1 1 *", "status": "paused"},
    ):
        timers.create(OPERATOR, week.store("ops"), timer_from(keys))
    week.tell("main", "Why does checkout feel slow? There is a chart in latency.png.")
    week.work("main", call("ReadFile", path="latency.png"), call("ExecCommand", cmd="ls"), say(FINDINGS), minutes=9)

    week.at(hours_ago=16)
    week.give("builder", "Fix the login redirect", verify="./check", done_when="The query survives signing in")
    week.work(
        "builder",
        say("I will reproduce it first.") + call("ExecCommand", cmd="./check") + call("ReadFile", path="login.py"),
        say("`after_login` drops the query. It also trusts other sites' addresses, so I will mend both.")
        + call("EditFile", path="login.py", old_text="    return urlsplit(wanted).path\n", new_text=MENDED),
        call("WriteFile", path="CHANGES.md", content="# 2.4\n\n- Signing in keeps the page's query.\n"),
        call("WaitFor", wake="external", reason="CI", recheck_after_ms=3_600_000),
        minutes=22,
    )
    week.at(hours_ago=12.9)
    week.work("ops", say("Nothing new in the log."))
    week.at(hours_ago=11)
    summary = "Signing in now keeps the query, and never leads to another site."
    week.work("builder", call("CompleteWorkItem", summary=summary, why="`urlsplit(wanted).path` lost the query."))

    week.at(hours_ago=9)
    week.give("reviewer", "Review: fix the login redirect")
    done = call("CompleteWorkItem", summary="The fix is sound, and closes an open redirect as well.")
    week.work("reviewer", call("ReadFile", path="login.py"), call("ReadFile", path="check"), done, minutes=15)

    week.at(hours_ago=6)
    week.give("ops", "Try restoring last night's backup")
    failed = call("CompleteWorkItem", outcome="failed", summary="There is no backup from last night to restore.")
    week.work("ops", call("ExecCommand", cmd="ls backups"), failed, minutes=14)
    week.at(hours_ago=4.9)
    week.work("ops", say("The backup job ran out of disk at 02:10. Nothing else is new."))

    week.at(hours_ago=3.5)
    week.give("reviewer", "Review the new price list")
    question = "Prices are rounded for each line, but the invoice rounds the **total**. Which is right?"
    week.work(
        "reviewer", call("ReadFile", path="."), call("WaitFor", wake="operator_input", reason=question), minutes=20
    )

    week.at(hours_ago=1.5)
    steps = ("Run the checks", "Write the changes down", "Push the release branch", "Wait for CI", "Tag the release")
    planning = _steps(*steps, done=2, plan="Release from a branch, and tag it **only** once CI has passed.")
    week.give("builder", "Release version 2.4", planning, verify="./check", done_when="The tag is on a green commit")
    week.work(
        "builder",
        call("ExecCommand", cmd="./check"),
        say("The checks pass, so the branch can go out.") + call("ExecCommand", cmd="git push origin release/2.4"),
        minutes=18,
    )
    week.at(hours_ago=0)


def _backdate_tasks(holon):
    """Their keepers have had the real clock."""
    for path in holon.home.glob("agents/*/state/tasks/*/exit.json"):
        started = datetime.fromisoformat(json.loads(path.with_name("spec.json").read_text())["at"])
        path.write_text(json.dumps(json.loads(path.read_text()) | {"ended_at": started.timestamp() + 1}))
