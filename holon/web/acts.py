"""What the page's forms do. Each calls one action, and says what came of it."""

import os
from collections.abc import Callable
from hashlib import sha256
from typing import NamedTuple

from starlette.requests import Request

from holon.actions import control, conversation, items, notices, tasks, timers, workspace
from holon.core import page_paths
from holon.core.actors import OPERATOR
from holon.core.briefs import Account
from holon.core.items import WorkItem
from holon.core.records import build
from holon.home.store import Store
from holon.serving.bodies import whole_number
from holon.web.words import count
from holon.work.enclosures import Upload

REMEMBERED = 1000  # receipts


class Form(NamedTuple):
    id: str  # of the item, timer, task or notice in the path
    texts: dict[str, str]
    uploads: list[Upload]
    key: str  # the same only for the same form, sent again unchanged

    @classmethod
    def of(cls, request: Request, texts: dict[str, str], uploads: list[Upload]) -> "Form":
        nonce = texts.get("key") or os.urandom(12).hex()
        digest = sha256(ascii((nonce, request.scope["path"], texts, [one.name for one in uploads])).encode())
        for upload in uploads:
            digest.update(upload.data)
        return cls(request.path_params.get("id", ""), texts, uploads, f"page:{digest.hexdigest()[:24]}")

    def text(self, name: str) -> str:
        return self.texts.get(name, "")

    @property
    def back(self) -> str:
        """Where a browser without scripts goes afterwards, from the page's root."""
        return self.text("back") if self.text("back").startswith("agents/") else ""


class Done(NamedTuple):
    said: str
    go: str = ""  # another page to show, from the root


Act = Callable[[Store, Form], Done]


class Receipts:
    """A repeated form gets the first one's answer. What would do harm twice has its key in the journal as well."""

    def __init__(self) -> None:
        self._done: dict[str, Done] = {}

    def once(self, key: str, act: Callable[[], Done]) -> Done:
        if (done := self._done.get(key)) is None:
            done = self._done[key] = act()
            for old in list(self._done)[:-REMEMBERED]:
                self._done.pop(old, None)
        return done


def _prompt(store: Store, form: Form) -> Done:
    """A question has a box of its own, so this answers none by accident."""
    conversation.prompt(OPERATOR, store, form.text("text"), may_answer=False, key=form.key, uploads=form.uploads)
    return Done("")


def _reply(store: Store, form: Form) -> Done:
    words = {"approve": "approve", "deny": f"deny: {form.text('text')}"}.get(form.text("verdict"), form.text("text"))
    seq = whole_number("seq", form.text("seq")) or 0
    return Done(notices.reply_to_shown(OPERATOR, store, form.id, seq, words, form.key))


def _dismiss(store: Store, form: Form) -> Done:
    notices.acknowledge(OPERATOR, [store.agent], form.id)
    return Done("Dismissed.")


def _stop(store: Store, form: Form) -> Done:
    control.stop(OPERATOR, store, form.key)
    return Done(f"Stopped {store.agent.name}.")


def _start(store: Store, form: Form) -> Done:
    control.start(OPERATOR, store, form.key)
    return Done(f"Started {store.agent.name}.")


def _abort(store: Store, form: Form) -> Done:
    return Done("Aborted the turn." if control.abort(OPERATOR, store, form.key) else "There was no turn to abort.")


def _create_item(store: Store, form: Form) -> Done:
    item = build(WorkItem, {name: form.text(name).strip() for name in ("objective", "done_when", "verify")})
    name = items.create(OPERATOR, store, item, form.key)
    return Done(f"Created {name}.", page_paths.of_agent(store.agent.name, "items", name))


def _cancel_item(store: Store, form: Form) -> Done:
    name, _ = items.finish(OPERATOR, store, form.id, "cancelled", Account(form.text("reason").strip() or "Cancelled."))
    return Done(f"Cancelled {name}.")


def _undo(store: Store, form: Form) -> Done:
    undone = workspace.undo(OPERATOR, store, form.id, dry_run=False)
    kept = undone.kept
    said = f"Took back the changes to {count(len(undone.files) - len(kept), 'file')}."
    if kept:
        said += f" Left as they are: {', '.join(kept[:5])}{' and more' if kept[5:] else ''}."
    if undone.incomplete:
        said += f" Note that {undone.incomplete}."
    is_item = undone.undoes in store.items.files
    return Done(said, page_paths.of_agent(store.agent.name, "items", *([undone.undoes] if is_item else [])))


ACTS: dict[str, Act] = {
    "/prompt": _prompt,
    "/stop": _stop,
    "/start": _start,
    "/abort": _abort,
    "/notices/{id}/reply": _reply,
    "/notices/{id}/dismiss": _dismiss,
    "/items": _create_item,
    "/items/{id}/cancel": _cancel_item,
    "/items/{id}/reopen": lambda store, form: Done(f"Reopened {items.reopen(OPERATOR, store, form.id)}."),
    "/items/{id}/undo": _undo,
    "/tasks/{id}/stop": lambda store, form: Done(f"Stopped {tasks.stop(OPERATOR, store, form.id).id}."),
    "/timers/{id}/fire": lambda store, form: Done(f"Fired {timers.fire(OPERATOR, store, form.id, form.key).id}."),
    "/timers/{id}/pause": lambda store, form: Done(f"Paused {timers.pause(OPERATOR, store, form.id).id}."),
    "/timers/{id}/resume": lambda store, form: Done(f"Resumed {timers.resume(OPERATOR, store, form.id).id}."),
}
