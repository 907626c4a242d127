"""`--all` and `--since` on the lists and on `tail`, and `holon brief`."""

import json
import os
from datetime import UTC, datetime

from test_manual import example

from holon.core import entries as e
from holon.core.actors import RUNTIME
from holon.home.layout import Home
from holon.home.store import Store

LISTS = ("work-item", "timer", "task", "callback", "brief")


def fill(holon, agent):
    """With one of everything."""
    holon.write(f"agents/{agent}/timers/t.toml", 'summary = "S"\nevery = "1h"\n')
    holon.write(f"agents/{agent}/work-items/job.toml", f'objective = "Job of {agent}"\n')
    holon("work-item", "complete", "job", "--agent", agent)
    holon("callback", "create", "--agent", agent)
    holon.tool("ExecCommand", "--agent", agent, cmd="true", yield_time_ms=60_000)


def record(holon, agent, *entries):
    (holon.agent(agent)).mkdir(parents=True, exist_ok=True)
    with Store(Home(holon.home).agent(agent)).change(RUNTIME) as change:
        for entry in entries:
            change.record(entry)


def skip(timer, outcome="skipped"):
    return e.FiringEnded(timer=timer, outcome=outcome, detail="by its check")


def test_each_list_covers_all_agents_or_only_what_is_recent(holon):
    fill(holon, "a")
    cut = datetime.now(UTC).isoformat()
    fill(holon, "b")
    (brief := holon.agent("a") / "briefs/job.md").write_text(brief.read_text().replace("Ended: 20", "Ended: 19"))
    (brief := holon.agent("b") / "briefs/job.md").write_text(brief.read_text().replace("Ended: 20", "Ended: 21"))
    os.utime(holon.agent("a") / "work-items/job.toml")  # as a clone would
    for kind in LISTS:
        own = [holon(kind, "list", "--agent", agent) for agent in "ab"]
        assert holon(kind, "list", "--all", env={"HOLON_AGENT": "b"}) == f"a\t{own[0]}\nb\t{own[1]}"
        [row] = holon.json(kind, "list", "--agent", "b")
        assert holon.json(kind, "list", "--all", "--since", cut) == [{"agent": "b", **row}]
        bare = holon.run(kind, "list")
        assert (bare.stdout, "Other agents have some (a, b); add --all" in bare.stderr) == ("", True)
    assert holon.run("timer", "list", "--agent", "main").stderr == holon.run("timer", "list", "--json").stderr == ""
    assert "keep one" in holon.run("task", "list", "--all", "--agent", "a", status=2).stderr
    holon("prompt", "Hi", "--agent", "b")
    assert [row["id"] for row in holon.json("agent", "list", "--all", "--since", cut)] == ["b"]

    assert holon("brief", "show", "--agent", "b") == holon("brief", "show", "j", "--agent", "b")
    assert holon.json("brief", "show", "--agent", "a")["objective"] == "Job of a"
    assert "brief list --all" in holon.run("brief", "show", status=1).stderr

    journal = next(holon.agent("a").glob("state/journal/*"))
    journal.write_text("damaged\n" + journal.read_text())
    for command in (["timer", "list"], ["tail"]):
        done = holon.run(*command, "--all", status=1)
        assert {line[:2] for line in done.stdout.splitlines()} == {"b\t"} and "a is left out" in done.stderr


def test_tail_merges_the_agents_and_folds_routine_skips_but_no_failure(holon, clock):
    clock.advance(days=-2)
    record(holon, "a", skip("old"))
    clock.advance(days=1, hours=12)
    for _ in range(30):
        record(holon, "a", skip("disk"), skip("mail"))
        clock.advance(minutes=1)
    record(holon, "b", e.Stopped())
    clock.advance(minutes=1)
    record(holon, "a", skip("disk", "failed"), skip("disk", "failed"), skip("disk"))

    rows = [line.split("\t") for line in holon("tail", "--all", "--since", "1d").splitlines()]
    assert [(row[0], row[3].partition(" since")[0]) for row in rows] == [
        *[("a", "30 times")] * 2,
        ("b", "stopped"),
        *[("a", "disk failed: by its check")] * 2,
        ("a", "disk skipped: by its check"),
    ]
    assert [event["count"] for event in holon.json("tail", "--all")] == [1, 30, 30, 1, 1, 1, 1]
    assert [event["agent"] for event in holon.json("tail", "--all", "-n", 4)] == ["b", "a", "a", "a"]
    assert len(holon("tail", "--agent", "a").splitlines()) == 20


def test_following_all_takes_in_a_new_agent_and_tells_a_run_of_skips_once(holon):
    record(holon, "a", e.Stopped())
    follower = holon.spawn("tail", "--all", "-f", "--json")
    assert json.loads(follower.stdout.readline())["text"] == "stopped"
    record(holon, "new", skip("t"), skip("t"), e.Stopped(), skip("t"))
    seen = [json.loads(follower.stdout.readline()) for _ in range(3)]
    assert [(event["agent"], event["label"]) for event in seen] == [("new", one) for one in ("timer", "agent", "timer")]


def test_the_manuals_commands_run(holon):
    holon("work-item", "complete", holon("work-item", "create", "Job"))
    assert holon.sh(example("fleet.md", "holon tail")).count("\tcompleted\t") == 2
