"""The brief: first what Holon saw, and then what whoever ended the item says about it."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from typing import NamedTuple, cast

from msgspec import Struct

from holon.core.callback_tokens import hidden
from holon.core.checks import Check, Setter
from holon.core.items import Outcome, WorkItem
from holon.core.text import one_line, printable, storable, verbatim
from holon.core.times import roughly, to_the_second

MOST_LISTED = 12
NO_FILES = "- Files changed: none. Ignored files and other folders are not watched."

_SEEN = "What Holon saw"
_NOT_CHECKED = "The rest is the account of whoever ended the item. Holon has not checked it."
_SETTERS = {"operator": "the operator", "agent": "the agent itself", "parent": "its parent agent"}


class Account(Struct, frozen=True, omit_defaults=True):
    """What is said about an item by whoever ends it."""

    summary: str
    why: str = ""
    changes: Sequence[str] = ()
    verification: str = ""


class CheckRun(Struct, frozen=True, omit_defaults=True):
    command: str
    set_by: Setter
    passed: bool
    result: str  # in words that can follow the command, such as "passed, exit status 0"
    last_lines: str = ""


class Files(NamedTuple):
    changed: Sequence[tuple[str, str]] = ()  # what happened, and the path
    gap: str = ""  # why the list is not whole
    diff_command: str = ""
    commits: Sequence[str] | None = None  # None outside a repository


class Receipt(NamedTuple):
    """What Holon itself knows about an item as it ends."""

    check: Check | None = None
    passing_run: CheckRun | None = None  # only if that is what ends the item
    failed_run: CheckRun | None = None  # the latest
    failures: int = 0
    files: Files = Files()
    failed_command: str = ""  # the last command, if it did not succeed
    failed_edit: str = ""  # the last edit's error, if there was one
    ended_with_it: Sequence[str] = ()
    still_running: Sequence[str] = ()
    took: timedelta | None = None
    tokens: int = 0
    cost: float = 0.0


def write_brief(name: str, item: WorkItem, outcome: Outcome, now: datetime, account: Account, receipt: Receipt) -> str:
    criteria = f"Done when: {item.done_when.strip()}\n\n" if item.done_when.strip() else ""
    said = {
        "What was done": account.summary,
        "Why": account.why or f"The objective was: {item.objective}",
        "Changes": "\n".join(f"- {change.strip()}" for change in account.changes),
        "Verification": criteria + (account.verification.strip() or ("" if receipt.passing_run else "Not verified.")),
    }
    facts = {"WorkItem": name, "Outcome": outcome, "Proof": _proof(receipt), "Ended": to_the_second(now)}
    parts = [
        title_of(item),
        "\n".join(f"- {label}: {fact}" for label, fact in facts.items()),
        f"## {_SEEN}",
        "\n".join(
            [
                *_check_lines(receipt),
                *_file_lines(receipt.files),
                *_commit_lines(receipt.files),
                *_loose_ends(item, receipt),
                *_cost(receipt),
            ]
        ),
        _NOT_CHECKED,
        *(f"## {title}\n\n{_not_as_holons(text.strip())}" for title, text in said.items() if text.strip()),
    ]
    return hidden("\n\n".join(parts) + "\n")


def title_of(item: WorkItem) -> str:
    return f"# {one_line(hidden(item.objective))}"


def outcome_of(brief: str) -> Outcome:
    stated = re.search(r"^- Outcome: (completed|failed|cancelled)", brief, re.MULTILINE)
    return cast(Outcome, stated[1]) if stated else "completed"


def summary_in(brief: str) -> str:
    """A summary may have headings of its own, so it ends at "Why". A brief written by hand may lack that section."""
    rest = brief.partition("\n## What was done\n")[2]
    next_section = "\n## Why\n" if "\n## Why\n" in rest else "\n## "
    return rest.partition(next_section)[0].strip()


def ended_in(brief: str) -> datetime | None:
    """None if it was written by hand, and does not say."""
    stated = re.search(r"^- Ended: (\S+Z)\s*$", brief.partition("\n## ")[0], re.MULTILINE)
    with suppress(ValueError):
        return datetime.fromisoformat(stated[1]) if stated else None
    return None


class Parts(NamedTuple):
    """A brief's Markdown, by whose word it is. One that a person has written may be all `account`."""

    proof: str
    seen: str
    account: str


def parts_of(brief: str) -> Parts:
    head, _, rest = brief.partition(f"\n## {_SEEN}\n")
    seen, divider, account = rest.partition(f"\n{_NOT_CHECKED}\n")
    if not divider:
        return Parts("", "", brief.partition("\n")[2] if brief.startswith("# ") else brief)
    proof = re.search(r"^- Proof: (.*)", head, re.MULTILINE)
    return Parts(proof[1] if proof else "", seen, account)


def verified_in(brief: str) -> bool | None:
    """None if the item had no check."""
    stated = re.search(r"^- Proof: (verified|not verified, as its check)", brief.partition("\n## ")[0], re.MULTILINE)
    return stated[1] == "verified" if stated else None


def _proof(receipt: Receipt) -> str:
    if run := receipt.passing_run:
        return f"verified by {code(run.command)}, which {_SETTERS[run.set_by]} set"
    if receipt.failed_run:
        return "not verified, as its check did not pass"
    return "not verified, as its check was not run" if receipt.check else "not verified, as it had no check"


def _check_lines(receipt: Receipt) -> list[str]:
    lines, failed = [], receipt.failed_run
    if run := receipt.passing_run or failed:
        lines.append(f"- Check: {code(run.command, 1000)}, set by {_SETTERS[run.set_by]}, {run.result}.")
        if printed := printable(run.last_lines.replace("\r\n", "\n").replace("\r", "\n")).strip("\n"):
            lines += ["", *(f"      {line}".rstrip() for line in printed.splitlines()), ""]
    elif check := receipt.check:
        lines.append(f"- Check: {code(check.command, 1000)}, set by {_SETTERS[check.set_by]}, was not run.")
    if failed and receipt.passing_run and failed.command != receipt.passing_run.command:
        lines.append(f"- Earlier: another check, {code(failed.command)}, did not pass, and was then replaced.")
    elif failed and (earlier := receipt.failures - (0 if receipt.passing_run else 1)):
        times = "once" if earlier == 1 else f"{earlier} times"
        lines.append(f"- Earlier: the agent called it completed, and the check failed, {times}.")
    if receipt.failed_command:
        lines.append(f"- The last command that the agent ran did not succeed: {receipt.failed_command}.")
    if receipt.failed_edit:
        lines.append(f"- The last edit that the agent tried was not made: {receipt.failed_edit}.")
    return lines


def _file_lines(files: Files) -> list[str]:
    if not files.changed:
        return [f"- Files changed: not known, as {files.gap}." if files.gap else NO_FILES]
    gap = f" There may be more, as {files.gap}." if files.gap else ""
    heading = f"Files changed: {len(files.changed)}; {code(files.diff_command, 1000)} shows how.{gap}"
    return _listed(heading, [f"{what} {code(path, 200)}" for what, path in files.changed])


def _commit_lines(files: Files) -> list[str]:
    if files.commits:
        return _listed(f"Commits: {len(files.commits)}.", [code(commit) for commit in files.commits])
    return ["- Commits: none."] if files.changed and files.commits is not None else []


def _loose_ends(item: WorkItem, receipt: Receipt) -> list[str]:
    undone = [one_line(step.text) for step in item.todo_list if step.state != "completed"]
    return [
        *_listed(f"Steps left undone, or not ticked off: {len(undone)} of {len(item.todo_list)}.", undone),
        *_listed("Ended with it, and will not fire:", receipt.ended_with_it),
        *_listed("Still running:", receipt.still_running),
    ]


def _cost(receipt: Receipt) -> list[str]:
    if receipt.took is None:
        return ["- The agent never worked on it."]
    money = f"cost {receipt.cost:.4f}" if receipt.cost else "cost unknown, as the model has no price"
    spent = f"{receipt.tokens:,} tokens; {money}" if receipt.tokens else "no tokens or cost that Holon could count"
    return [f"- Took {roughly(max(receipt.took, timedelta(seconds=1)))}; {spent}."]


def _listed(heading: str, rows: Sequence[str]) -> list[str]:
    if len(rows) > MOST_LISTED + 1:
        rows = [*rows[:MOST_LISTED], f"and {len(rows) - MOST_LISTED} more"]
    return [f"- {heading}", *(f"  - {row}" for row in rows)] if rows else []


def code(text: str, width: int = 100) -> str:
    """As a span of Markdown on one line, which nothing in it can end."""
    line = verbatim(storable(hidden(text.strip()))).replace("\n", "\\n")
    line = line if len(line) <= width else line[: width - 1] + "…"
    fence = "`" * (max(map(len, re.findall("`+", line)), default=0) + 1)
    return f"{fence} {line} {fence}" if "`" in line else f"`{line}`"


def _not_as_holons(text: str) -> str:
    """A line that would pass for a part of the receipt is shown as a quotation."""
    return re.sub(
        rf"(?im)^(?=[#*\- \t]*(?:{_SEEN}|(?:Proof|Outcome|Check|Files changed|Commits):))", "> ", printable(text)
    )
