"""Files that were plainly meant for Holon, and that it never reads because of their name, their place or their mode.

Every tick looks for those beside an agent's folders, so that takes one listing, and no search by likeness.
"""

import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from holon.core.channel_settings import EVENTS
from holon.core.errors import InvalidError
from holon.core.text import decode, one_line, squeezed, storable
from holon.home.documents import LARGEST, SUFFIXES, Problem
from holon.home.layout import Agent, Home, as_typed, tilde
from holon.system import durable
from holon.system.listings import names_in

HOOKS = tuple(f"on-{event}" for event in EVENTS)

_TEXT_SUFFIXES = (".md", ".markdown", ".txt", ".text", ".rtf", ".json", ".ini", ".cfg", ".conf", ".timer", ".cron")
_MISTYPED_SUFFIXES = (".tml", ".tom", ".tmol", ".toaml", ".yam", ".ymal", ".yalm", ".ym")
# Notes about a folder, what is put aside on purpose, and what editors and `sed -i` leave.
_HARMLESS = (
    r"(?i)(readme|notes?|license|changelog|agents|claude|template|example|sample)s?(\.|$)|[#_]|sed\w{6}$"
    r"|(archive|attic|backup|disabled|done|draft|later|old|paused|someday)[ds]?$"
    r"|.*(~|\.(bak|backup|orig|old|rej|save|swp|tmp|off|disabled|example|sample|template|log|out)(\.\d+)?)$"
)


def _meant(names_by_right_one: Mapping[str, str]) -> dict[str, str]:
    """From each right name and its likely slips, a table that gives the right name for any of them."""
    return {squeezed(name): right for right, names in names_by_right_one.items() for name in (right, *names.split())}


_SECRETS = "secret.env secrets.env.txt secrets.txt secrets.toml keys.env"
_IN_AGENT = _meant(
    {
        "work-items": "work-item items",
        "timers": "timer schedules",
        "hooks": "hook",
        "skills": "skill",
        "agent.toml": "agents.toml agent.yaml agent.yml agent.json agent.toml.txt",
        "AGENTS.md": "agent.md agents.txt agents.md.txt",
        "standing-orders.md": "standing-order.md standing-orders.txt",
        "../../secrets.env": f"secrets.env {_SECRETS}",
        "../../config.toml": "config.toml",
    }
)
_IN_HOME = _meant(
    {
        "config.toml": "config.yaml config.yml config.toml.txt holon.toml",
        "secrets.env": _SECRETS,
        "hooks": "hook",
        "skills": "skill",
        "agents/NAME/work-items": "work-items",
        "agents/NAME/timers": "timers",
        "agents/NAME/agent.toml": "agent.toml",
        "agents/NAME/standing-orders.md": "standing-orders.md",
    }
)
# Keys that show a file with a common name to be meant for Holon, and not to be some script's own.
_TELLING_KEYS = {
    "config.toml": r"model|fallback|\[?(providers|limits)",
    "work-items": "objective",
    "timers": "every|cron|on_calendar",
}


def of_agent(agent: Agent, among_items: list[str], among_timers: list[str]) -> list[Problem]:
    """The lists are of the names in work-items/ and in timers/ that are not TOML or YAML files."""
    return [
        *_misplaced(agent.path, _IN_AGENT),
        *_loose_documents(agent),
        *_among_documents(agent.work_items, among_items, briefs=agent.briefs),
        *_among_documents(agent.timers, among_timers),
        *idle_hooks(agent.hooks),
    ]


def of_home(home: Home) -> list[Problem]:
    return [*_misplaced(home.path, _IN_HOME), *idle_hooks(home.hooks)]


def looked_at(folder: str) -> list[str]:
    """What `of_agent` depends on in an agent's directory, besides the entries of work-items/ and timers/."""
    names = names_in(folder)
    found = [name for name in names if _IN_AGENT.get(squeezed(name), name) != name or _may_be_a_document(name)]
    if "hooks" in names:
        found += [f"hooks/{name}" for name in names_in(f"{folder}/hooks") if _is_like_a_hook(name)]
    return found


def idle_hooks(folder: Path) -> Iterator[Problem]:
    for name in sorted(filter(_is_like_a_hook, names_in(str(folder)))):
        path = folder / name
        if name not in HOOKS:
            likely = _hook_meant(name)
            if not (likely and (folder / likely).exists()):  # or else it may be what that hook runs
                remedy = f"name it {likely}" if likely else f"name it one of {', '.join(HOOKS)}"
                yield _problem(path, f"this hook never runs; {remedy}")
        elif not os.access(path, os.X_OK):
            yield _problem(path, f"this hook is not executable, so it never runs; type `chmod +x {as_typed(path)}`")


def _is_like_a_hook(name: str) -> bool:
    if name in HOOKS:
        return True
    is_like = re.match(r"(?i:on[-_ ])|on[A-Z]", name) or _hook_meant(name)
    return bool(is_like) and not re.match(_HARMLESS, name)


def _hook_meant(name: str) -> str | None:
    stem = squeezed(name.partition(".")[0]).removeprefix("on")
    return f"on-{stem}" if f"on-{stem}" in HOOKS else None


def _misplaced(folder: Path, meant: Mapping[str, str]) -> Iterator[Problem]:
    for name in sorted(names_in(str(folder))):
        right = meant.get(squeezed(name), name)
        if right != name and _holds_something_for(path := folder / name, os.path.basename(right)):
            place = tilde(os.path.normpath(folder / right)) if "/" in right else right
            yield _problem(path, f"Holon does not read this; what it holds belongs in {place}")


def _holds_something_for(path: Path, right: str) -> bool:
    inside = names_in(str(path))
    if right in ("work-items", "timers"):
        return any(name.lower().endswith(SUFFIXES) for name in inside)
    if right == "hooks":
        return any(map(_is_like_a_hook, inside))
    if right == "skills":
        return any((path / name).is_dir() for name in inside)
    return _has_key(path, _TELLING_KEYS[right]) if right in _TELLING_KEYS else bool(_text_of(path))


def _loose_documents(agent: Agent) -> Iterator[Problem]:
    for name in sorted(names_in(str(agent.path))):
        if _may_be_a_document(name):
            path = agent.path / name
            if folder := next((one for one in ("timers", "work-items") if _has_key(path, _TELLING_KEYS[one])), None):
                yield _problem(path, f"Holon does not read this here; move it into {folder}/")


def _may_be_a_document(name: str) -> bool:
    return name.endswith(SUFFIXES) and squeezed(name) not in _IN_AGENT and not re.match(_HARMLESS, name)


def _among_documents(folder: Path, others: list[str], briefs: Path | None = None) -> Iterator[Problem]:
    for name in sorted(others):
        path, stem = folder / name, re.sub(r"(?i)(\.(toml|ya?ml))?\.\w*\s*$", "", name)
        is_about_a_document = any(os.path.lexists(folder / (stem + suffix)) for suffix in SUFFIXES)
        if is_about_a_document or re.match(_HARMLESS, name):
            continue
        if briefs and (briefs / f"{name.rpartition('.')[0]}.md").exists():
            continue
        if any(inner.lower().endswith(SUFFIXES) for inner in names_in(str(path))):
            yield _problem(path, f"Holon does not look in subfolders; move its files up into {folder.name}/")
        elif _is_like_a_document(path):
            yield _problem(path, f"Holon reads only .toml, .yaml and .yml files here; {_remedy_for(path, stem)}")


def _is_like_a_document(path: Path) -> bool:
    return path.suffix.lower().strip() in ("", *SUFFIXES, *_TEXT_SUFFIXES, *_MISTYPED_SUFFIXES) and bool(_text_of(path))


def _remedy_for(path: Path, stem: str) -> str:
    stem, text = one_line(storable(stem)), _text_of(path)
    found = re.search(r"(?m)^[{ \t\"]*(?:objective|summary)[ \t\"]*([=:])", text)
    has_front_matter = "\n---" in text
    if found and not has_front_matter:
        aside = ", with no space at the end" if path.name[-1].isspace() else ""
        return f"rename it to {stem}{'.toml' if found[1] == '=' else '.yaml'}{aside}"
    keys = 'summary = "…" and a schedule' if path.parent.name == "timers" else 'objective = "…"'
    return f"write {stem}.toml with {keys}, or move this file elsewhere"


def _has_key(path: Path, keys: str) -> bool:
    return re.search(rf"(?m)^({keys})[ \t]*[=:.\]]", _text_of(path)) is not None


def _text_of(path: Path) -> str:
    try:
        return decode(durable.read_regular(path, LARGEST)).strip()
    except (OSError, InvalidError):
        return ""


def _problem(path: Path, message: str) -> Problem:
    return Problem(path if path.name.isprintable() else path.with_name(one_line(storable(path.name))), 1, message)
