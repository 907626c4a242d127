"""The morning page, and the metrics."""

from urllib.request import Request, urlopen

from support.http import send
from support.model import Refusal, call, say
from support.shell import until

ODD_TIMER = 'a "b" \\ ü'


def live_a_night(holon, model, clock):
    holon.use_hosted(model, "anthropic/claude-sonnet-5-6")
    holon("agent", "create", "night")
    holon("agent", "create", "held")
    holon("agent", "stop", "held")
    holon.write("agents/main/timers/missed.toml", 'summary = "S"\nevery = "2d"\nmissed = "skip"')
    holon.write(f"agents/main/timers/{ODD_TIMER}.toml", 'summary = "S"\nevery = "30d"')
    holon.write("agents/held/timers/resting.toml", 'summary = "S"\nevery = "1h"\nstatus = "paused"')
    clock.wake(hours=-50)
    model.script(call("CompleteWorkItem", summary="Long ago."))
    holon("work-item", "create", "Old job")
    clock.wake()
    clock.advance(hours=50)
    endings = {
        "Proved": call("CompleteWorkItem", summary="It builds. \x1b[2J" + "Word " * 40),
        "Unproved": call("CompleteWorkItem", summary="Trust me."),
        "Hopeless": call("CompleteWorkItem", summary="No access.", outcome="failed"),
        "Asking": call("WaitFor", wake="operator_input", reason="Which port?"),
    }
    for objective, ending in endings.items():
        model.script(ending)
        item = holon(
            "work-item", "create", "--agent", "night", objective, *["--verify", "true"] * (objective == "Proved")
        )
        holon("work-item", "wait", "--agent", "night", item, status=None)
    model.script(Refusal(401), say("The disk is at 91%."))
    watch = holon("timer", "create", "--summary", "Watch the disk", "--every", "1h")
    quiet = holon("timer", "create", "--summary", "Quiet", "--every", "1h", "--check", "false")
    holon("timer", "fire", watch)
    holon("tick")
    holon("agent", "start")
    holon("timer", "fire", quiet)
    until(lambda: holon("tick") or "by its check" in str(holon.journal("firing_ended")))


def test_the_report_tells_of_the_night(holon, model, clock):
    assert "Nothing needs you" in holon("report") and not holon.home.joinpath("agents").exists()
    live_a_night(holon, model, clock)
    holon.write("agents/night/timers/broken.toml", "oops")
    page, text = holon.json("report"), holon("report")
    assert [(row["objective"], row["verified"]) for row in page["finished"]] == [("Proved", True), ("Unproved", None)]
    assert [(row["objective"], row["summary"]) for row in page["failed"]] == [("Hopeless", "No access.")]
    assert [row["notice"]["text"] for row in page["waiting"]] == ["Which port?"]
    assert ["broken.toml" in row["notice"]["text"] for row in page["problems"]] == [True]
    assert ["401" in row["text"] for row in page["past_problems"]] == [True]
    assert sorted(row["text"].split()[0] for row in page["did_not_run"]) == ["failed:", "missed:", "paused", "stopped;"]
    assert ([row["text"] for row in page["replies"]], page["quiet_checks"]) == (["The disk is at 91%."], 1)
    assert {row["agent"]: row["requests"] for row in page["costs"]} == {"night": 4, "main": 1}
    assert "1 waiting on you, 1 to mend, 1 failed, 2 finished (1 verified)." in text and "\x1b" not in text
    assert [line for line in text.splitlines() if len(line) > 78 and " " in line.strip()] == []
    assert "It builds." in holon.sh(
        next(line for line in text.splitlines() if "brief show" in line and "proved" in line)
    )
    assert "Old job" in holon("report", "--since", "3d") and "Old job" not in text
    assert "Proved" not in holon("report", "--agent", "main")

    next(holon.agent("held").glob("state/journal/*")).write_text('{"type":"nonsense"}\n')
    assert "cannot be read" in " ".join(holon("report").split()) and "Proved" in holon("report")


def test_metrics_are_the_same_by_command_and_behind_the_token(holon, model):
    holon.tool("WaitFor", wake="operator_input", reason="Which port?")
    holon.start_daemon()
    holon.rest()
    text, url = holon("metrics"), f"http://127.0.0.1:{holon.port}/metrics"
    for line in ('holon_agent_notices{agent="main",kind="question"} 1', "holon_driver_up 1"):
        assert line in text.splitlines()
    assert 'holon_agent_state{agent="main",state="waiting_on_you"} 1' in text
    assert send(url, method="GET").status == 401
    answer = urlopen(Request(url, headers={"Authorization": f"Bearer {holon('daemon', 'token')}"}))
    assert (answer.status, answer.read().decode()) == (200, text + "\n")


def test_a_long_name_keeps_the_costs_within_the_page(holon, model):
    model.otherwise = say("Hello.")
    for name in ("a" * 25, "b" * 26):
        holon("run", "--agent", holon("agent", "create", name), "Greet me")
    lines = holon("report").partition("Cost\n")[2].splitlines()
    assert max(map(len, lines)) == 76 and f"  {'b' * 26}" in lines and f"  {'a' * 25}" not in lines
