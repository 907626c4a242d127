"""One piece of work that makes every kind of durable write, and how it must end whatever befalls it."""

from collections import Counter
from datetime import timedelta

from support.model import call
from support.pictures import picture

MESSAGE_COUNT = "a message was lost or doubled"
TASK_COUNT = "a command was lost or doubled"
RESULT_COUNT = "a result was lost or doubled"
IN_DOUBT = "the change may count all the same"


def play(rig, model, answer=None):
    """The operator tries again only what was not acknowledged."""
    model.otherwise = answer or agent(rig)
    rig.save(rig.home.hooks / "on-brief", f"#!/bin/sh\necho hook >> {rig.folder}/starts\n", 0o755)
    (rig.folder / "shot.png").write_bytes(picture())
    _say(rig, "Go", "prompt")
    rig.settle()
    (rig.folder / "go").touch()
    rig.await_keepers()
    rig.settle()
    _say(rig, "Yes", "answer", rig.journal("created")[0]["id"])
    rig.settle()
    rig.save(rig.agent.inbox / "reply", "No")
    rig.settle()
    rig.ahead += timedelta(hours=2)
    rig.settle()
    url = model.requests[-1].latest("callback_url")
    assert any(rig.post(url, "Green", "first") for _ in range(3)), rig.printed
    rig.post(url, "Green", "first")
    rig.settle()
    for _ in range(3):  # a hook that was cut off runs again
        rig.await_keepers()
        rig.settle()


def check(rig, model):
    journal = rig.journal()
    assert [entry["seq"] for entry in journal] == list(range(1, len(journal) + 1))
    assert rig.messages("operator") == ["Go", "Yes", "No"]
    assert [len(rig.messages(origin)) for origin in ("timer", "callback", "edit")] == [1, 1, 0], MESSAGE_COUNT
    assert model.faults == []
    delivered = [name for entry in rig.journal("delivered") for name in entry["messages"]]
    *messages, last = rig.journal("message")
    assert sorted(delivered) == sorted(entry["id"] for entry in messages)
    assert last["quiet"] and "passed its check" in last["text"]  # which waits for the next turn

    starts = Counter((rig.folder / "starts").read_text().split())
    tasks = [entry["id"] for entry in rig.journal("task_started") if "role" not in entry]
    endings = {entry["id"]: entry["status"] for entry in rig.journal("task_ended")}
    keeper_was_hit = any(role == "keeper" or fault.startswith("power") for role, _, fault in rig.plan)
    results = [entry["result"] for entry in rig.journal("tool_result")]
    assert len(tasks) == 2, TASK_COUNT
    for word, task in zip(("quick", "slow"), tasks, strict=True):
        assert starts[word] == 1 if endings[task] == "completed" else starts[word] <= 1 and keeper_was_hit
        told_at_once = [
            result for result in results if (result.get("task_id"), result.get("status")) == (task, endings[task])
        ]
        told_later = [entry for entry in rig.journal("message") if entry.get("source") == task]
        assert len(told_at_once) + len(told_later) == 1, RESULT_COUNT
    assert starts["hook"] >= 1

    assert rig.agent.standing_orders.read_text() == "- Go\n"
    assert model.requests[-1].images == [picture()]
    assert (rig.agent.workspace / "tally").read_text() == "x+\n"
    assert [len(rig.journal(kind)) for kind in ("briefed", "callback_created", "timer_fired", "parked")] == [1, 1, 1, 0]
    [item], [timer], [brief] = (
        list(folder.glob("[!.]*")) for folder in (rig.agent.work_items, rig.agent.timers, rig.agent.briefs)
    )
    assert 'state = "completed"' in item.read_text()
    assert 'status = "completed"' in timer.read_text()
    assert brief.read_text() == rig.journal("briefed")[0]["text"]
    _check_proof_and_undo(rig, brief.read_text(), starts["check"], keeper_was_hit)


def _check_proof_and_undo(rig, brief, starts, keeper_was_hit):
    """Only a check that was lost runs again. Only a disk that gave an error may cost a checkpoint."""
    assert "- Proof: verified by" in brief and [entry["run"]["passed"] for entry in rig.journal("checked")] == [True]
    assert starts == 1 or (starts > 1 and keeper_was_hit)
    if "added `tally`" not in brief:
        assert any(fault in ("ENOSPC", "EIO") for _, _, fault in rig.plan) and "the checkpoint of" in brief, brief
        return
    rig.call_off_faults()
    rig.holon("undo", rig.journal("briefed")[0]["work_item"])
    assert not (rig.agent.workspace / "tally").exists(), rig.printed


def _say(rig, text, *command):
    """A command that reports an error must have changed nothing, unless the disk also refused to take it back."""
    while not rig.holon(*command, text):
        if text in rig.messages("operator"):
            is_doubt_told = IN_DOUBT in rig.printed and any("EIO: ftruncate" in strike for strike in rig.strikes)
            assert not rig.printed or is_doubt_told, f"journalled although refused: {rig.printed}"
            rig.settle()  # it was never acknowledged, so until the next sync a loss of power may still take it
            if text in rig.messages("operator"):
                return
        else:
            assert not rig.printed or "No space left" in rig.printed or "Input/output" in rig.printed, rig.printed


def agent(rig):
    """It goes by the results so far, so a repeated request gets the same reply; a call that failed, it makes again."""
    starts, go = rig.folder / "starts", rig.folder / "go"
    slow = f"echo slow >> {starts}; until [ -e {go} ] || [ ! -e {starts} ]; do sleep 0.01; done; echo passed"
    verify = f"echo check >> {starts}; grep -q + tally"

    def answer(request):
        def wait(wake, key=None):
            return lambda: call("WaitFor", wake=wake, reason=f"step {done}", resource=key and request.latest(key))

        steps = [
            call("CreateWorkItem", objective="Ship it", plan="Build, ask, wait.", verify=verify),
            call("Remember", quote="Go"),
            call("ReadFile", path=str(rig.folder / "shot.png")),
            call("WriteFile", path="tally", content="x\n"),
            call("EditFile", path="tally", old_text="x", new_text="x+"),
            call("ExecCommand", cmd=f"echo quick >> {starts}", yield_time_ms=60_000),
            call("ExecCommand", cmd=slow, yield_time_ms=0),
            wait("task_result", "task_id"),
            wait("operator_input"),
            wait("operator_input"),
            call("CreateTimer", duration_ms=3_600_000, summary="Look again"),
            wait("timer", "timer_id"),
            call("CreateCallback", summary="CI"),
            wait("external"),
            call("CompleteWorkItem", summary="Shipped."),
        ]
        step = steps[done := sum("error" not in result for result in request.results)]
        return step() if callable(step) else step

    return answer
