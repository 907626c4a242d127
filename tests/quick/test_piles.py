"""Agents with many WorkItems and timers: what a wake reads, what it still notices, and what is let go."""

import os
import time
from collections import Counter

import msgspec
import pytest
from support.entries import after
from support.model import call, say

from holon.admin import checkpoint_retention, retention
from holon.core import entries as e
from holon.core.actors import RUNTIME, actor_in
from holon.core.ledger import timers as timers_part
from holon.core.timers import Timer
from holon.home import documents, folders, readings
from holon.home.layout import Home
from holon.home.store import Store
from holon.runtime import wake
from holon.views.timers import all_timers
from holon.work import timers
from holon.work.changes import changing

MANY = folders.MANY + 10
DONE = call("CompleteWorkItem", summary="Done.")
OPERATOR = actor_in({})


@pytest.fixture
def parsed(monkeypatch):
    """How often each document has been parsed. Every file counts as settled."""
    counts, read = Counter(), documents.read

    def counting(path, *arguments, **options):
        if path.parent.name in ("timers", "work-items"):
            counts[path.stem] += 1
        return read(path, *arguments, **options)

    monkeypatch.setattr(documents, "read", counting)
    monkeypatch.setattr(readings, "COARSEST_CLOCK", -1)
    monkeypatch.setattr(wake.inbox, "SETTLE_SECONDS", 0)
    monkeypatch.setattr(wake, "PATIENCE", 3600)
    return counts


def store_of(holon):
    return Store(Home(holon.home).agent("main"))


def write_timers(holon, status):
    text = f'summary = "Look"\nat = "2100-01-01T09:00:00+05:45"\nevery = "90m"\nstatus = "{status}"\n'
    return [holon.write(f"agents/main/timers/{status}-{number:02}.toml", text) for number in range(MANY)]


def write_items(holon, runnable):
    """The rest wait."""
    texts = ['objective = "Job"\n' + ('wait = { wake = "external" }\n' if n >= runnable else "") for n in range(MANY)]
    return [holon.write(f"agents/main/work-items/job-{number:02}.toml", text) for number, text in enumerate(texts)]


def test_a_wake_parses_only_what_has_changed_since_the_last(holon, model, clock, parsed):
    ended, active = write_timers(holon, "completed"), write_timers(holon, "active")
    write_items(holon, runnable=0)
    clock.wake()
    before = all_timers(store_of(holon).view())
    parsed.clear()
    clock.wake()
    assert not parsed
    assert all_timers(store_of(holon).view()) == before and len(before) == 2 * MANY
    parsed.clear()
    ended[3].write_text(ended[3].read_text().replace("completed", "active"))
    active[4].write_text(active[4].read_text().replace("active", "completed"))
    clock.wake()
    assert parsed == {"completed-03": 1, "active-04": 1}
    seen = store_of(holon).view().ledger.files.seen["timer"]
    assert "completed-03" in seen and "active-04" not in seen


@pytest.mark.parametrize(
    "damage", [lambda data: data.replace(b"Look", b"Loot"), lambda data: data[:-9], lambda data: b"", bytes.swapcase]
)
def test_a_damaged_cache_is_passed_over(holon, model, clock, parsed, damage):
    write_timers(holon, "active")
    clock.wake()
    cache = holon.agent() / "state/cache/timers.index"
    cache.write_bytes(damage(cache.read_bytes()))
    assert [timer.summary for timer in all_timers(store_of(holon).view())] == ["Look"] * MANY


def test_a_file_that_has_only_just_changed_or_has_a_problem_is_not_cached(holon, model, clock, parsed, monkeypatch):
    paths = write_timers(holon, "active")
    paths[0].write_text(paths[0].read_text() + "enabled = false\n")
    clock.wake()
    monkeypatch.setattr(readings, "COARSEST_CLOCK", 3600)
    paths[1].write_text(paths[1].read_text() + "# a note\n")
    clock.wake()
    parsed.clear()
    assert len(store_of(holon).view().timers.problems) == 1
    assert parsed == {"active-00": 1, "active-01": 1}


def test_the_steps_of_a_backlog_do_not_look_at_the_other_items(holon, model, clock, parsed, monkeypatch):
    looks, of = Counter(), readings.Readings.of
    monkeypatch.setattr(readings.Readings, "of", lambda self, file: looks.update([file]) or of(self, file))
    write_items(holon, runnable=12)
    marks = []
    model.otherwise = lambda request: marks.append(looks["job-40.toml"]) or DONE
    clock.wake()
    assert len(marks) == 12 and marks[1] == marks[-1]  # the first item makes the folder for briefs
    assert len(holon.messages("edit")) == 21 and holon.messages("edit")[-1].startswith(f"{MANY - 20} more ")


def replaced(path, text):
    path.with_name(".saving").write_text(text)
    os.replace(path.with_name(".saving"), path)


CANCELLED = 'objective = "Job"\nstate = "cancelled"\n'


@pytest.mark.parametrize(
    ("edit", "briefed"),
    [
        (lambda paths: None, [0, 1, 2, 3]),
        (lambda paths: paths[1].write_text(CANCELLED), [0, 2, 3]),  # the current one, in place
        (lambda paths: paths[2].write_text(CANCELLED), [0, 1, 3]),  # the next one
        (lambda paths: replaced(paths[2], CANCELLED), [0, 1, 3]),
        (lambda paths: paths[2].unlink(), [0, 1, 3]),
        (lambda paths: paths[2].write_text("objective = "), [0, 1, 3]),
        (lambda paths: paths[40].write_text('objective = "Job"\n'), [0, 1, 2, 3, 40]),
        (lambda paths: paths[0].with_name("job-99.toml").write_text('objective = "More"\n'), [0, 1, 2, 3, 99]),
    ],
)
def test_an_edit_in_the_middle_of_a_backlog_counts(holon, model, clock, parsed, edit, briefed):
    paths = write_items(holon, runnable=4)

    def edit_and_finish(request):
        time.sleep(0.02)  # past the tick of the file system's clock in which Holon last wrote
        edit(paths)
        return DONE

    def finish(request):
        return say("Noted.") if "No current WorkItem" in request.news else DONE

    model.script(DONE, edit_and_finish)
    model.otherwise = finish
    clock.wake()
    assert [entry["work_item"] for entry in holon.journal("briefed")] == [f"job-{number:02}" for number in briefed]


def test_what_another_process_changes_in_a_backlog_is_no_edit_by_hand(holon, model, clock, parsed):
    write_items(holon, runnable=3)

    def change_another(request):
        with changing(store_of(holon), OPERATOR) as change:
            change.update(change.items, "job-40", priority=7)
        return DONE

    model.script(DONE, change_another, DONE)
    clock.wake()
    assert not any("edited" in text for text in holon.messages("edit"))


def test_a_glance_reads_a_finished_item_that_has_just_become_a_dependency(holon, model, clock, parsed):
    write_items(holon, runnable=1)
    model.script(DONE)
    clock.wake()
    store = store_of(holon)
    store.items.patience = 3600
    assert "job-00" not in store.view().items.records
    with changing(store, OPERATOR) as change:
        change.update(change.items, "job-40", depends_on=["job-00"])
        change.items.fetch(["job-00"])
    assert store.view().items.records["job-00"].state == "completed"


def test_deleting_a_file_that_could_not_be_read_is_an_edit(holon, model, clock, parsed):
    path, store = write_items(holon, runnable=0)[7], store_of(holon)
    for edit, is_open in ((lambda: None, True), (lambda: path.write_text("objective = "), True), (path.unlink, False)):
        edit()
        for _ in range(2):  # the second finds all as it was
            with changing(store, OPERATOR) as change:
                assert ("job-07" in change.ledger.open_items) == is_open


def finished_timers(holon, count):
    with changing(store := store_of(holon), OPERATOR) as change:
        names = [timers.create(change, Timer(summary="Look again", cron="@daily")) for _ in range(count)]
    for name in names:
        with changing(store, OPERATOR) as change:
            timers.cancel(change, name)
    return [store.timers.path(name) for name in names]


def collected(holon, dry_run=False):
    removed, failures = retention.collect_now(OPERATOR, [store_of(holon).agent], dry_run=dry_run)
    assert failures == []
    return {row.path for row in removed}


def test_only_holons_own_old_finished_timers_go(holon, model, clock, parsed):
    holon.write("agents/main/agent.toml", "limits.keep_timers = 0\n")
    plain, commented, keyed, renamed, revived = finished_timers(holon, 5)
    commented.write_text("# for the spring\n" + commented.read_text())
    keyed.write_text(keyed.read_text() + 'ticket = "7"\n')
    renamed.rename(renamed.with_name("my-check.toml"))
    revived.write_text(revived.read_text().replace("cancelled", "paused"))
    clock.advance(days=13)
    assert collected(holon) == set()
    clock.advance(days=2)
    assert collected(holon, dry_run=True) == {plain} and plain.exists()
    assert collected(holon) == {plain} and not plain.exists()
    view = store_of(holon).view()
    assert len(all_timers(view)) == 4 and not any(key.startswith(plain.stem) for key in view.ledger.timers.firings)


def test_the_newest_finished_timers_stay(holon, model, clock, parsed):
    holon.write("agents/main/agent.toml", "limits.keep_timers = 3\n")
    paths = finished_timers(holon, 5)
    clock.wake(days=400)
    assert sum(path.exists() for path in paths) == 3


def test_the_ledger_forgets_old_schedules_but_not_those_in_force(monkeypatch):
    monkeypatch.setattr(timers_part, "REMEMBERED_SCHEDULES", 10)
    monkeypatch.setattr(timers_part, "FORGOTTEN_AT_ONCE", 5)

    def size_after(rounds):
        entries = [e.Created(kind="timer", id="old", values={"summary": "S", "every": "1h"})]
        entries.append(e.TimerArmed(key="old/every 1h"))
        for number in range(1000, 1000 + rounds):
            name, every = f"t{number}", f"{number}m"
            entries += [
                e.Seen(kind="timer", id="edited", values={"summary": "S", "every": every}),
                e.TimerArmed(key=f"edited/every {every}"),
                e.Created(kind="timer", id=name, values={"summary": "S", "after": "1m"}),
                e.TimerArmed(key=f"{name}/after 1m"),
                e.TimerGaveWork(timer=name, work_item=name),
                e.FiringEnded(timer=name, outcome="reported"),
                e.Seen(kind="timer", id=name),
            ]
        part = after(*entries).timers
        assert {"old/every 1h", f"edited/every {every}"} <= part.firings.keys()
        return len(msgspec.json.encode(part))

    assert size_after(400) < 2 * size_after(20)


def test_an_item_that_stays_open_keeps_its_latest_changesets_and_a_mark(holon, model, monkeypatch):
    monkeypatch.setattr(checkpoint_retention, "MOST_OF_ONE_ITEM", 3)
    holon.write("agents/main/work-items/job.toml", 'objective = "Job"\n')
    with changing(store := store_of(holon), RUNTIME) as change:
        for number in range(8):
            change.record(e.Checkpoint(workspace="/w", tree=str(number), by=f"turn-{number}", work_item="job"))
    assert collected(holon) and not collected(holon)
    kept = [(one.after, one.trouble) for one in store.view().ledger.checkpoints.changesets]
    assert kept == [("", "its earliest checkpoints have expired"), ("5", ""), ("6", ""), ("7", "")]
