"""Views as text: a row for a list, and a page for the one that is chosen."""

from typing import get_args

from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from holon.actions.workspace import Undone
from holon.core.status import HeldState, Question
from holon.core.text import storable
from holon.home.layout import tilde
from holon.tui.reading import BriefWithDiff
from holon.tui.text import ACCENT, BAD, FAINT, GOOD, NOTICE, Prose, line, lines, plain, row, spelled, time_of, when
from holon.views.briefs import BriefInfo
from holon.views.diffs import Diff
from holon.views.items import ItemInfo
from holon.views.models import ModelInfo
from holon.views.status import AgentStatus
from holon.views.tasks import TaskInfo, TaskWithOutput
from holon.views.timers import TimerInfo

HELD = (*get_args(HeldState), "broken")
DIFF_LINES_UNDER_A_BRIEF, LONGEST_DIFF_LINE = 300, 1000

_PROOFS = {True: ("verified", GOOD), False: ("not verified", BAD), None: ("no check", FAINT)}
_DIFF_STYLES = {"+": GOOD, "-": BAD, "@": ACCENT, "d": "bold", "i": FAINT}
_MARKS = {
    state: look
    for states, look in {
        "working running in_progress": ("●", ACCENT),
        "ready runnable": ("○", ACCENT),
        "waiting_on_you awaiting_approval": ("◆", NOTICE),
        "sleeping waiting active": ("◔", FAINT),
        "completed": ("✓", GOOD),
        "failed interrupted parked broken": ("✗", BAD),
        "stopped cancelled": ("■", FAINT),
    }.items()
    for state in states.split()
}


def mark(state: str) -> Text:
    sign, colour = _MARKS.get(state, ("○", FAINT))
    return Text(f"{sign} ", colour)


def named(state: str) -> Text:
    return Text(state.replace("_", " "), mark(state).style)


def state_of(agent: AgentStatus) -> str:
    """An agent may be at work on one item while another waits on you."""
    return "waiting_on_you" if agent.waiting_on_you and agent.state in ("ready", "sleeping") else agent.state


def agent_row(agent: AgentStatus) -> Text:
    count = len(agent.waiting_on_you)
    first = row(mark(state_of(agent)), line(agent.id, "bold"), (f" ({count})" if count else "", NOTICE))
    return lines(first, row("  ", named(state_of(agent))))


def headline(agent: AgentStatus) -> Text:
    state = agent.state
    detail = "" if state in ("waiting_on_you", *HELD) else agent.detail  # the notices have it in full
    return row(line(agent.id, "bold"), "  ", mark(state), named(state), "  ", line(detail, FAINT))


def agent_choice(agent: AgentStatus, name_width: int) -> Text:
    waiting = agent.waiting_on_you
    detail = waiting_row(waiting[0]) if waiting else line(agent.detail, FAINT)
    state = named(state_of(agent))
    state.align("left", len("waiting on you"))
    return row(mark(state_of(agent)), name_column(agent.id, name_width), state, "  ", detail)


def name_column(name: str, width: int) -> Text:
    return plain(f"{name:<{width}}  ", "bold")


def waiting_row(waiting: Question) -> Text:
    if waiting.kind == "approval":
        command = spelled(waiting.text.partition("\n")[2]).replace("\n", r"\n")
        return row(("May I run: ", "bold"), command[:300])
    return line(waiting.text)


def current_item(agent: AgentStatus) -> ItemInfo | None:
    """Between turns there may be no current item, and then the next in order is the one to show."""
    items = agent.work_items
    return next((item for item in items if item.current), items[0] if items else None)


def item_row(item: ItemInfo) -> Text:
    progress = f"{item.steps_done}/{len(item.file.todo_list)} " if item.file.todo_list else ""
    return row(mark(_state_of_item(item)), (progress, FAINT), line(item.file.objective))


def item_page(item: ItemInfo) -> RenderableType:
    steps = Table.grid()
    steps.add_column(width=2)
    for step in item.file.todo_list:
        steps.add_row(mark(step.state), plain(step.text, FAINT if step.state == "completed" else ""))
    recheck = item.file.wait.recheck_at if item.file.wait else None
    waits = item.reason + (f"\nlooks again {when(recheck.astimezone())}" if recheck else "")
    return Group(
        plain(item.file.objective, "bold"),
        row(named(_state_of_item(item)), (" · ", FAINT), line(item.id, FAINT)),
        *_section("Waits for", plain(waits) if waits else None),
        *_section("Todo", steps if item.file.todo_list else None),
        *_section("Plan", Prose(item.file.plan) if item.file.plan else None),
        *_section("Done when", plain(item.file.done_when) if item.file.done_when else None),
        *_section("Check", plain(spelled(item.file.verify)) if item.file.verify else None),
    )


def _state_of_item(item: ItemInfo) -> str:
    return item.readiness if item.file.is_open else item.file.state


def task_row(task: TaskInfo) -> Text:
    age = when(task.ended_at) if task.ended_at else when(task.started_at).removesuffix(" ago")
    summary = spelled(task.cmd) if task.status == "awaiting_approval" else task.summary
    return row(mark(task.status), (f"{age:<10} ", FAINT), line(summary))


def task_page(task: TaskInfo) -> RenderableType:
    status = "" if task.exit_status is None else f"exit status {task.exit_status}"
    facts = " · ".join(filter(None, [status, task.remark, task.id, tilde(task.workdir)]))
    printed = task.output if isinstance(task, TaskWithOutput) else ""
    # A progress bar redraws its line after a carriage return, and only the last state counts.
    output = "\n".join(text.rstrip("\r").rpartition("\r")[2] for text in printed.split("\n"))
    return lines(
        Text(f"$ {spelled(task.cmd)}", "bold"),
        Text.assemble(named(task.status), (" · ", FAINT), line(facts, FAINT), "\n"),
        plain(output.rstrip()) if task.output_bytes else Text("No output.", FAINT),
    )


def timer_row(timer: TimerInfo) -> Text:
    due = timer.next_fire_at if timer.status == "active" else None
    countdown = when(due) if due else timer.status
    return row(mark(timer.status), (f"{countdown:<10} ", ACCENT if due else FAINT), line(timer.summary))


def timer_page(timer: TimerInfo) -> RenderableType:
    due, last = timer.next_fire_at, timer.last_fired_at
    outcome = ", ".join(filter(None, [when(last) if last else None, timer.last_outcome, timer.last_detail]))
    facts = {
        "Schedule": timer.schedule,
        "Check": spelled(timer.file.check),
        "Next": f"{time_of(due)}, {when(due)}" if due else "",
        "Last": outcome,
        "Firings": timer.fire_count,
        "WorkItem": timer.file.work_item,
    }
    return lines(
        plain(timer.summary, "bold"),
        Text.assemble(named(timer.status), (" · ", FAINT), line(timer.id, FAINT), "\n"),
        *(Text.assemble((f"{label:<10}", FAINT), line(str(value))) for label, value in facts.items() if value),
    )


def proof(verified: bool | None) -> Text:
    return Text(*_PROOFS[verified])


def brief_row(brief: BriefInfo) -> Text:
    verdict = proof(brief.verified)
    verdict.align("left", len("not verified  "))
    title = line(brief.objective or brief.id)
    return row(mark(brief.outcome), verdict, title)


def brief_page(brief: BriefInfo) -> RenderableType:
    diff = brief.diff if isinstance(brief, BriefWithDiff) else None
    if isinstance(diff, str):
        return Group(Prose(brief.text), *_section("Diff", plain(diff, FAINT)))
    return Group(
        Prose(brief.text), *_section("Diff", diff_page(diff, DIFF_LINES_UNDER_A_BRIEF) if diff and diff.files else None)
    )


def diff_page(diff: Diff, most_lines: int) -> Text:
    """Control characters are spelled out, since the operator is to judge the change."""
    *every_line, _ = storable(diff.text).split("\n")
    shown = [
        Text(
            spelled(text[:LONGEST_DIFF_LINE]) + ("…" if text[LONGEST_DIFF_LINE:] else ""),
            _DIFF_STYLES.get(text[:1], ""),
        )
        for text in every_line[:most_lines]
    ]
    remarks = [f"Not shown, since a checkpoint lacks its content: {path}" for path in diff.not_shown]
    if every_line[most_lines:]:
        remarks.append(f"… and {len(every_line) - most_lines:,} more lines; `holon diff {diff.id}` has them all.")
    if diff.incomplete:
        remarks.append(f"There may be more, as {diff.incomplete}.")
    return lines(*shown, *(plain(remark, NOTICE) for remark in remarks))


def planned_undo(undone: Undone) -> str:
    actions = {"restored": "restore", "merged": "merge", "deleted": "delete", "kept": "keep"}
    files = [
        f"{actions[file.action]:<8} {spelled(file.path)}" + (f" ({file.reason})" if file.reason else "")
        for file in undone.files
    ]
    commits = ["", "Its commits stay."] if undone.commits else []
    return "\n".join([f"This would take back {undone.about}:", "", *files, *commits])


def model_row(model: ModelInfo, name_width: int) -> Text:
    price = f"{model.price['input']:g} in, {model.price['output']:g} out" if model.price else ""
    return row(name_column(model.id, name_width), (price, FAINT))


def glance(agent: AgentStatus) -> RenderableType:
    """What stands beside the conversation on a wide screen."""
    item, tasks, timers = current_item(agent), agent.tasks, agent.timers
    return Group(
        item_page(item) if item else Text("No open WorkItem.", FAINT),
        *_section("Tasks", Group(*map(task_row, tasks)) if tasks else None),
        *_section("Timers", Group(*map(timer_row, timers)) if timers else None),
    )


def _section(title: str, body: RenderableType | None) -> list[RenderableType]:
    return [] if body is None else [Text(), Text(title, f"bold {ACCENT}"), body]
