"""What can be typed after a `/` in the prompt. Each command may block, and gives back what is to be shown."""

import os
import re
import shlex
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from holon.actions import control, conversation, workspace
from holon.actions.workspace import Undone
from holon.admin import settings
from holon.core.actors import Actor
from holon.core.errors import HolonError, InvalidError, closest
from holon.core.text import storable
from holon.home.layout import Agent
from holon.home.store import Store
from holon.system import durable
from holon.views import models
from holon.views.diffs import Diff
from holon.views.models import ModelInfo
from holon.work import enclosures
from holon.work.enclosures import Upload

_COMMAND = r"/([A-Za-z]*)(?:\s+([\s\S]*))?"


class Context(NamedTuple):
    actor: Actor
    agent: Agent
    attached: list[Upload]  # to go with the agent's next prompt
    chosen_item: str | None = None  # in the tab that is open


class HelpWanted:
    pass


# A remark, or what a dialog is to show: a diff, an undo to confirm, or models to choose from.
Outcome = str | Diff | Undone | list[ModelInfo] | HelpWanted


def enter(context: Context, text: str) -> Outcome:
    """A command, or else a prompt. One that begins with a path, such as /etc/hosts, is a prompt."""
    typed = re.fullmatch(_COMMAND, text)
    if typed is None:
        return _prompt(context, text[1:] if re.fullmatch(f"/{_COMMAND}", text) and text[2:3].isalpha() else text)
    name, argument = typed[1].lower() or "help", typed[2] or ""
    if name not in COMMANDS:
        remedy = f"did you mean /{likely}?" if (likely := closest(name, COMMANDS)) else "/help lists them."
        raise HolonError(f"There is no command /{name}; {remedy} To send it as a prompt, begin with //")
    if argument and not COMMANDS[name].argument:
        raise HolonError(f"/{name} takes nothing after it; send the rest by itself")
    return COMMANDS[name].run(context, argument)


def as_typed(prompt: str) -> str:
    """So that a prompt which is recalled is not taken for a command."""
    return f"/{prompt}" if re.fullmatch(_COMMAND, prompt) else prompt


def matching(text: str) -> list[str]:
    """The commands that what is being typed may become."""
    typed = re.match(r"/([a-z]*)(\s|\Z)", text)
    return [name for name in COMMANDS if typed and (name == typed[1] if typed[2] else name.startswith(typed[1]))]


def _prompt(context: Context, text: str, *, may_answer: bool = True) -> str:
    store, uploads = Store(context.agent), context.attached
    receipt = conversation.prompt(context.actor, store, text, may_answer=may_answer, uploads=uploads).receipt
    uploads.clear()
    return f"That answers {receipt.work_item_id}." if receipt.question else ""


def _new(context: Context, _: str) -> str:
    had_turn = control.reset(context.actor, Store(context.agent))
    return f"{context.agent.name}'s history begins afresh" + (", and its turn has ended." if had_turn else ".")


def _model(context: Context, name: str) -> Outcome:
    return use_model(context, name) if name else models.within_reach(context.agent)


def use_model(context: Context, name: str) -> str:
    settings.choose_model(context.actor, context.agent, name)
    return f"{context.agent.name} uses {name} from its next step on."


def _diff(context: Context, item: str) -> Outcome:
    found = workspace.diff(Store(context.agent), item or context.chosen_item, only_sizes=False)
    return found if found.files else f"{found.id or context.agent.name} has changed no file that is on record."


def _undo(context: Context, item: str) -> Outcome:
    planned = workspace.undo(context.actor, Store(context.agent), item or context.chosen_item, dry_run=True)
    return planned if planned.files else f"Nothing that {planned.undoes} changed is left to take back."


def _attach(context: Context, typed: str) -> str:
    if not typed:
        had_files = bool(context.attached)
        context.attached.clear()
        return "The files are no longer attached." if had_files else "Type a path after /attach."
    path = _path_meant(typed)
    try:
        upload = Upload(storable(path.name), durable.read_regular(path, enclosures.LARGEST))
    except InvalidError:
        raise HolonError(
            f"{typed} is not a file of up to {enclosures.LARGEST >> 20} MiB; name it in the prompt"
        ) from None
    enclosures.check([*context.attached, upload])
    context.attached.append(upload)
    return ""


def _path_meant(typed: str) -> Path:
    """A terminal quotes a file that is dragged onto it."""
    if not os.path.exists(os.path.expanduser(typed)):
        with suppress(ValueError):
            [typed] = shlex.split(typed)
    return Path(os.path.expanduser(typed))


class Command(NamedTuple):
    argument: str
    purpose: str
    run: Callable[[Context, str], Outcome]


COMMANDS = {
    "help": Command("", "List the commands and the keys", lambda *_: HelpWanted()),
    "new": Command("", "Begin the history afresh; work and notes stay", _new),
    "model": Command("[NAME]", "Choose this agent's model", _model),
    "diff": Command("[ITEM]", "Show what the last turn or an item changed", _diff),
    "undo": Command("[ITEM]", "Take that back, after asking", _undo),
    "attach": Command("[PATH]", "Send a file with the next prompt; alone, drop all", _attach),
    "aside": Command("TEXT", "Send a prompt that answers no question", partial(_prompt, may_answer=False)),
}
