"""The report as plain text, which reads the same in a terminal and in a mail."""

import textwrap
from collections.abc import Sequence
from datetime import datetime

from holon.cli import output
from holon.core.notices import command
from holon.core.text import one_line, printable, verbatim
from holon.core.times import distance_to
from holon.system import clock
from holon.views.report import AgentNotice, Cost, Doing, Ended, Happening, Report

WIDTH = 76
_WIDEST_NAME = WIDTH - 51  # what the figures of a cost leave; a longer name, as a child has, gets its own line
MOST_ROWS = 25  # in a section
_PROOF = {True: "verified", False: "NOT verified: its check did not pass or run", None: "not verified: no check"}


def text_of(page: Report) -> str:
    sections = {
        "Waiting on you": [_notice(row, page.until) for row in page.waiting],
        "Needs mending": [_notice(row, page.until) for row in page.problems],
        "Failed or cancelled": [*map(_ended, page.failed)],
        "Did not run": [*map(_unrun, page.did_not_run)],
        "Finished": [*map(_ended, page.finished)],
        "From timers": [*map(_happening, page.replies)],
        "Trouble that has passed or was dismissed": [*map(_happening, page.past_problems)],
        "Under way": [*map(_doing, page.under_way)],
    }
    parts = [f"Holon, from {_time(page.since)} to {_time(page.until)} {page.until.astimezone(clock.zone()):%Z}"]
    parts += [_wrapped(_summary(page), "")]
    parts += [_section(title, rows, "\n\n") for title, rows in sections.items() if rows]
    if page.costs:
        parts.append(_section("Cost", _cost_lines(page.costs), "\n"))
    return "\n\n".join(parts)


def _summary(page: Report) -> str:
    verified = sum(bool(ended.verified) for ended in page.finished)
    counts = {
        "waiting on you": len(page.waiting),
        "to mend": len(page.problems),
        "failed": sum(ended.outcome == "failed" for ended in page.failed),
        f"finished ({verified} verified)": len(page.finished),
    }
    told = ", ".join(f"{count} {label}" for label, count in counts.items() if count)
    quiet = f" Timers looked {_times(page.quiet_checks)} and found nothing new." if page.quiet_checks else ""
    return f"{told or 'Nothing needs you, and no WorkItem has finished'}.{quiet}"


def _section(title: str, rows: Sequence[str], gap: str) -> str:
    if len(rows) > MOST_ROWS + 1:
        rows = [*rows[:MOST_ROWS], f"  And {len(rows) - MOST_ROWS} more, which `holon report --json` lists."]
    return f"{output.paint(title, 'heading')}\n{'-' * len(title)}\n{printable(gap.join(rows))}"


def _notice(row: AgentNotice, now: datetime) -> str:
    notice = row.notice
    heading = f"  {row.agent}, {distance_to(min(notice.since, now), now)}"
    is_command = notice.kind == "approval"  # which must not be rewrapped
    text = textwrap.indent(verbatim(notice.text), "    ") if is_command else _wrapped(one_line(notice.text, 1000))
    remedy = f"    {notice.remedy}" if notice.is_waiting else _wrapped(notice.remedy)
    return "\n".join(filter(None, (heading, text, remedy)))


def _ended(ended: Ended) -> str:
    verdict = _PROOF[ended.verified] if ended.outcome == "completed" else ended.outcome
    lines = [
        _wrapped(f"{ended.agent}: {ended.objective}", "  "),
        f"    {_time(ended.at)}, {verdict}",
        _wrapped(one_line(ended.summary, 300)),
        f"    {command('brief show', ended.agent, ended.id)}",
    ]
    return "\n".join(filter(None, lines))


def _happening(row: Happening) -> str:
    when = _time(row.at) if row.count == 1 else f"{row.count} times, last {_time(row.at)}"
    return f"  {', '.join(filter(None, (row.agent, row.subject, when)))}\n{_wrapped(one_line(row.text, 400))}"


def _unrun(row: Happening) -> str:
    if row.count:
        return _happening(row)
    return _wrapped(f"{', '.join(filter(None, (row.agent, row.subject)))}: {row.text}", "  ")


def _doing(row: Doing) -> str:
    detail = f": {one_line(row.detail, 200)}" if row.detail else ""
    return _wrapped(f"{row.agent} is {row.state}, with {row.open_work_items} open{detail}", "  ")


def _cost_lines(costs: list[Cost]) -> list[str]:
    sums = {key: sum(getattr(row, key) for row in costs) for key in ("requests", "tokens", "cost")}
    rows = [Cost(agent="In all", **sums), *costs] if len(costs) > 1 else costs
    width = min(max(len(row.agent) for row in rows), _WIDEST_NAME)
    lines = []
    for row in rows:
        name = row.agent
        if len(name) > width:
            lines.append(f"  {name}")
            name = ""
        lines.append(
            f"  {name:<{width}}  {f'{row.cost:.2f}' if row.cost else 'no price':>8}  {row.tokens:>13,} tokens"
            f"  {row.requests:>6,} request{'' if row.requests == 1 else 's'}"
        )
    return lines


def _times(count: int) -> str:
    return "once" if count == 1 else f"{count:,} times"


def _time(instant: datetime) -> str:
    return f"{instant.astimezone(clock.zone()):%a %d %b %H:%M}"


def _wrapped(text: str, indent: str = "    ") -> str:
    later = indent and "    "
    return textwrap.fill(
        text, WIDTH, initial_indent=indent, subsequent_indent=later, break_long_words=False, break_on_hyphens=False
    )
