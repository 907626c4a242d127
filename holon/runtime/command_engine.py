"""The command engine: a program, run once a turn. A keeper runs it, so the runner's death does not repeat it."""

import os

import msgspec

from holon.core.entries import Delivered, Resumed, TaskStarted
from holon.core.masking import masked
from holon.core.names import new_id
from holon.core.settings import Settings
from holon.core.text import clip, with_detail
from holon.core.times import format_instant
from holon.home.store import Change
from holon.runtime import parking
from holon.runtime.run import Run
from holon.tasks import output
from holon.tasks.control import Keeper, TaskState
from holon.views import bearings, memory
from holon.views.base import as_json
from holon.views.items import one_item
from holon.work import checkpoints, circles, enclosures, guidance, orders, results, skills, tasks, turns, workspaces

LONGEST_REPLY = 2**20
LARGEST_STDOUT = 64 * 2**20  # beyond which the program is taken to be in an endless loop
KILLED = (137, 143)  # by SIGKILL or SIGTERM


def step(run: Run, settings: Settings) -> None:
    earlier = list(run.store.ledger.tasks_in_role("engine"))
    if not earlier:
        checkpoints.before_change(run.store)
        surroundings = bearings.of_workspace(run.store.view())
        with run.changing() as change:
            _start(run, change, settings, surroundings)
        return
    keeper = Keeper(run.agent, earlier[0])  # this turn's, or an aborted one's that has yet to die

    def look_and_sleep(seconds: float) -> None:
        if _is_flooding(keeper):
            keeper.stop()
        run.signals.sleep(seconds)

    keeper.wait(float("inf"), look_and_sleep)
    checkpoints.bring_up_to_date(run.store, turn_is_over=True)
    with run.changing() as change:
        is_ours = run.turn.engine == earlier[0]
        state = tasks.collect(change, earlier[0])
        if is_ours:
            _conclude(change, keeper, state)


def _start(run: Run, change: Change, settings: Settings, surroundings: str) -> None:
    if not run.turn.given.messages:  # a repeated run gets the same ones
        change.record(Delivered(messages=[message.id for message in turns.deliverable(change)]))
        if circles.is_warning_due(change.ledger):
            change.record(Delivered(messages=[circles.warn(change).id]))
    current = change.ledger.current if change.ledger.current in change.items.records else ""
    owed = change.ledger.owed_results.get(run.turn.job.id) if run.turn.job else None
    request = {
        "agent": run.agent.name,
        "messages": [
            {
                "id": message.id,
                "origin": message.origin,
                "trust": message.trust,
                "text": message.text,
                "at": format_instant(message.at),
                "source": message.source or None,
                "work_item_id": message.work_item or None,
                "question": message.question or None,
            }
            for given in run.turn.given.messages
            for message in (given, *enclosures.as_messages(run.agent, given))
        ],
        "work_item": as_json(one_item(change, current)) if current else None,
        "local_time": bearings.local_time(change.now),
        "bearings": surroundings,
        "standing_orders": orders.in_force(run.agent),
        "notes": memory.notes(change),
        "guidance": [{"path": str(guide.path), "text": guide.text} for guide in guidance.of_workspace(change)],
        "skills": skills.for_the_prompt(change),
        "schema": msgspec.Raw(results.schema_of(run.agent, owed.job)) if owed else None,
    }
    spec = TaskStarted(
        id=new_id("engine"),
        role="engine",
        summary=" ".join(settings.agent.command),
        argv=settings.agent.command,
        workdir=str(run.agent.path),
        workspace=workspaces.real(change),
        output_bytes=settings.limit("task_output_bytes"),
        stdin=msgspec.json.encode(request).decode() + "\n",
        env={"HOLON_WORK_ITEM": current, "HOLON_WORKSPACE": str(workspaces.location(change))},
    )
    tasks.start(change, spec)


def _is_flooding(keeper: Keeper) -> bool:
    try:
        return (keeper.folder / "stdout").stat().st_size > LARGEST_STDOUT
    except FileNotFoundError:
        return False


def _conclude(change: Change, keeper: Keeper, state: TaskState) -> None:
    name = change.agent.name
    if _is_flooding(keeper):
        reason = f"{keeper.spec().summary} printed over {LARGEST_STDOUT >> 20} MiB, but stdout is for its reply"
        parking.park(change, reason, f"send the rest to stderr or a file; `holon agent start {name}` tries again")
        change.afterwards.append(keeper.discard)
        return
    if state.status == "completed":
        with open(keeper.folder / "stdout", "rb") as stdout:
            reply = stdout.read(4 * LONGEST_REPLY).decode(errors="replace")
        reply = clip(masked(change.provider_keys, reply.rstrip()), LONGEST_REPLY)
        if not (circles.is_question_due(change.ledger) and circles.ask(change, reply)):
            turns.end(change, reply)
        change.afterwards.append(keeper.discard)
        return
    if state.status != "failed" or state.exit_status in KILLED:
        change.record(Resumed(crashed=True))
        return
    ending = f"{keeper.spec().summary} exited with status {state.exit_status}"
    reason = with_detail(ending, output.last_line(keeper.folder, 300))
    if state.exit_status == os.EX_TEMPFAIL:
        parking.retry_later(change, reason)
    else:
        reason += f"; `holon task output --agent {name} {keeper.folder.name}` shows its stderr"
        parking.park(change, reason, f"`holon agent start {name}` tries again")
