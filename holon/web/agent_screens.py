"""The screens about one agent."""

from collections.abc import Callable

from starlette.requests import Request

from holon.actions import workspace
from holon.core import briefs
from holon.core.actors import OPERATOR
from holon.core.errors import HolonError
from holon.home.store import Store, View
from holon.views import events, holds
from holon.views.briefs import latest_briefs
from holon.views.diffs import diff_of, find_work
from holon.views.items import all_items, one_item
from holon.views.status import AgentStatus, agent_status
from holon.views.tasks import latest_tasks, with_last_output
from holon.views.timers import all_timers
from holon.web import blocks, patches, prose
from holon.web.cards import card_of
from holon.web.paging import Page, number_in
from holon.web.rendering import Screen

AgentScreen = Callable[[Store, Request], Screen]

# On one screen.
EVENTS = 80
ROWS = 30
CARDS = 10
OUTPUT_BYTES = 100_000

_TIMERS_IN_ORDER = ("active", "paused", "completed", "cancelled")


def pulse(store: Store) -> dict[str, object]:
    """What an open tab asks for again and again: whether to fetch its screen anew, and the reply that is coming in."""
    ledger = store.view().ledger
    return {
        "seq": ledger.seq,
        "busy": ledger.turn is not None and ledger.turn.state != "paused",
        "reply": str(prose.markdown(events.reply_so_far(store.agent, ledger.seq))),
    }


def conversation(store: Store, request: Request) -> Screen:
    status, before = agent_status(view := store.view()), number_in(request, "before")
    said, earlier = events.transcript_page(store.agent, before or view.ledger.seq + 1, EVENTS)
    needs = [notice for notice in status.notices if notice.kind != "brief"]
    return _screen(
        "conversation.html",
        view,
        status,
        blocks=blocks.of_events(said),
        earlier=earlier,
        is_latest=not before,
        cards=[card_of(view, notice) for notice in needs[:CARDS]],
        trouble=holds.engine_trouble(store.agent),
    )


def notice(store: Store, request: Request) -> Screen:
    status = agent_status(view := store.view())
    cards = [card_of(view, one) for one in status.notices if one.id == request.path_params["id"]]
    return _screen("notice.html", view, status, cards=cards)


def items(store: Store, request: Request) -> Screen:
    view, start = store.view(), number_in(request, "finished")
    finished, total = latest_briefs(store.agent, start, ROWS)
    return _screen(
        "items.html",
        view,
        open=Page.of(request, "open", all_items(view, finished_too=False), ROWS),
        finished=Page(request, "finished", finished, start, ROWS, total),
    )


def item(store: Store, request: Request) -> Screen:
    """Its diff ends at the last checkpoint, since a screen that is fetched again and again must take none."""
    status = agent_status(view := store.view())
    shown = one_item(view, name := view.items.find(request.path_params["id"]))
    try:
        diff, no_diff = diff_of(view, find_work(view, name)), ""
    except HolonError as error:
        diff, no_diff = None, str(error)
    cards = (card_of(view, one) for one in status.notices if one.is_waiting)
    return _screen(
        "item.html",
        view,
        status,
        item=shown,
        brief=briefs.parts_of(shown.brief) if shown.brief else None,
        ended_at=briefs.ended_in(shown.brief or ""),
        cards=[card for card in cards if card.item == name],
        diff=diff,
        no_diff=no_diff,
        files=patches.files_in(diff.text) if diff else [],
    )


def undo(store: Store, request: Request) -> Screen:
    plan = workspace.undo(OPERATOR, store, request.path_params["id"], dry_run=True)
    view = store.view()
    return _screen("undo.html", view, plan=plan, item=view.items.get(plan.undoes))


def tasks(store: Store, request: Request) -> Screen:
    view, start = store.view(), number_in(request, "tasks")
    rows, has_more = latest_tasks(view, start, ROWS)
    known = start + len(rows) + (1 if has_more else 0)
    return _screen("tasks.html", view, tasks=Page(request, "tasks", rows, start, ROWS, known))


def task(store: Store, request: Request) -> Screen:
    status = agent_status(view := store.view())
    shown = with_last_output(view, request.path_params["id"], OUTPUT_BYTES)
    cards = [card_of(view, one) for one in status.notices if one.subject == shown.id]
    return _screen("task.html", view, status, task=shown, is_cut=shown.output_bytes > OUTPUT_BYTES, cards=cards)


def timers(store: Store, request: Request) -> Screen:
    view = store.view()
    rows = sorted(all_timers(view), key=lambda one: (_TIMERS_IN_ORDER.index(one.status), one.next_fire_at or view.now))
    return _screen("timers.html", view, timers=Page.of(request, "timers", rows, ROWS))


def _screen(template: str, view: View, status: AgentStatus | None = None, **values: object) -> Screen:
    shared = {"agent": status or agent_status(view), "seq": view.ledger.seq, "in_turn": view.ledger.turn is not None}
    return Screen(template, shared | values)


SCREENS: dict[str, AgentScreen] = {
    "": conversation,
    "/notices/{id}": notice,
    "/items": items,
    "/items/{id}": item,
    "/items/{id}/undo": undo,
    "/tasks": tasks,
    "/tasks/{id}": task,
    "/timers": timers,
}
