"""What a journal adds up to, part by part."""

from itertools import chain

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.entries import (
    START,
    add,
    after,
    callback,
    changed,
    created,
    delivered,
    finished,
    message,
    minute,
    reply,
    result,
    task,
)

from holon.core import entries as e
from holon.core.items import Wait
from holon.core.jobs import Job
from holon.core.ledger import Ledger, callbacks, items
from holon.core.ledger.parts import remember
from holon.core.spend import Spent
from holon.core.timers import Firings

BEGIN, END, PARK = e.TurnStarted(), e.TurnEnded(), e.Parked(reason="trouble")
ON_A = [created("a"), e.TurnStarted(work_item="a")]
FRESH = Job("fresh", fresh=True)
CI = Wait(wake="external")
PAID = reply(usage=e.Usage(input=90, output=10, cost=0.5))


@pytest.mark.parametrize(
    ("entries", "pending"),
    [([], "mno"), ([BEGIN, delivered("m", "o")], "n"), ([e.Withdrawn(messages=["n", "unknown"])], "mo")],
)
def test_a_message_is_pending_until_it_is_delivered_or_withdrawn(entries, pending):
    assert [one.id for one in after(*map(message, "mno"), *entries).pending] == list(pending)


@pytest.mark.parametrize(
    ("entries", "expected"),
    [
        ([], (False, False, False)),
        ([e.Stopped()], (True, True, False)),
        ([e.Stopped(with_parent=True)], (True, True, True)),
        ([e.Stopped(with_parent=True), e.Stopped()], (True, True, False)),
        ([PARK], (True, False, False)),
        ([PARK, e.Stopped(with_parent=True), e.Started()], (False, False, False)),
    ],
)
def test_stopping_parking_and_starting(entries, expected):
    control = after(*entries).control
    assert (control.is_halted, control.stopped, control.stopped_with_parent) == expected


@pytest.mark.parametrize(
    ("entries", "expected"),
    [
        ([delivered(), reply("x"), result("x")], [2, 3, 4]),
        ([e.Delivered(messages=[])], []),
        ([delivered(), reply(), END, BEGIN, delivered()], [2, 3, 6]),
        ([delivered(), reply("x"), result("x"), e.Compacted(text="summary", kept=2)], [0, 3, 4]),
        ([delivered(), reply(), e.Compacted(text="summary", kept=0)], [0]),
        # Its call has been deleted by hand.
        ([delivered(), result("x")], [2]),
    ],
)
def test_the_history_by_entry_number(entries, expected):
    assert [entry.seq for entry in after(BEGIN, *entries).history] == expected


def test_a_fresh_job_has_its_own_history():
    ledger = after(BEGIN, reply(text="own"), END, e.TurnStarted(job=FRESH), reply(text="the job's"))
    assert [entry.text for entry in ledger.history] == ["the job's"]
    add(ledger, END)
    assert [entry.text for entry in ledger.history] == ["own"]


@pytest.mark.parametrize(
    ("entries", "is_kept"),
    [
        ([], False),
        ([created("a")], True),
        ([created("a"), finished("a")], False),
        ([task("t")], True),
        ([task("t"), e.TaskEnded(id="t", status="completed")], False),
        ([e.AgentWaits(wait=CI, job=FRESH)], True),
        ([message("m", job=FRESH)], True),
    ],
)
def test_a_jobs_history_is_kept_while_it_has_work_left(entries, is_kept):
    assert ("fresh" in after(e.TurnStarted(job=FRESH), reply("x"), *entries, END).histories) == is_kept


@pytest.mark.parametrize("made", [created("a"), task("a"), callback("a")])
@pytest.mark.parametrize(
    ("before", "job"),
    [([], None), ([reply("x")], FRESH), ([task("run", role="engine")], FRESH), ([reply("x"), END], None)],
)
def test_a_job_owns_only_what_its_calls_or_its_engine_start(made, before, job):
    assert after(e.TurnStarted(job=FRESH), *before, made).job_of.get("a") == job


@pytest.mark.parametrize(("job", "is_apart"), [(Job("j"), False), (Job("j", model="p/m"), True), (FRESH, True)])
def test_a_job_with_its_own_model_or_context_is_apart(job, is_apart):
    ledger = after(e.TimerGaveWork(timer="t", work_item="a", job=job))
    assert ledger.job_apart("a") == (job if is_apart else None)


def test_the_agent_and_each_job_have_one_wait():
    tea = Wait(wake="timer", resource="tea")
    ledger = after(e.AgentWaits(wait=CI), e.AgentWaits(wait=CI, job=FRESH), e.AgentWaits(wait=tea))
    assert [(own.job, own.wait) for own in ledger.waits] == [(FRESH, CI), (None, tea)]
    add(ledger, e.AgentWaits())
    assert [own.job for own in ledger.waits] == [FRESH]


@pytest.mark.parametrize(
    ("entries", "is_reported", "awaits_approval"),
    [
        ([task("t")], True, False),
        ([task("t", role="child")], True, False),
        *[([task("t", role=role)], False, False) for role in ("engine", "check", "hook")],
        ([task("t", needs_approval=True)], True, True),
        ([task("t", needs_approval=True), e.Approved(id="other")], True, True),
        ([task("t", needs_approval=True), e.Approved(id="t")], True, False),
        ([task("t", needs_approval=True), e.TaskStopping(id="t")], False, False),
        ([task("t"), e.TaskStopping(id="t", report=True)], True, False),
    ],
)
def test_a_running_task(entries, is_reported, awaits_approval):
    running = after(*entries).tasks["t"]
    assert (running.is_reported, running.awaits_approval) == (is_reported, awaits_approval)


def test_a_task_goes_to_the_background_and_is_forgotten_at_its_end():
    ledger = after(task("t", inline_until=START), task("h", role="hook"))
    assert (ledger.tasks["t"].inline_until, list(ledger.tasks_in_role("hook"))) == (START, ["h"])
    add(ledger, e.TaskBackgrounded(id="t"))
    assert ledger.tasks["t"].inline_until is None
    add(ledger, e.TaskEnded(id="t", status="failed"))
    assert list(ledger.tasks) == ["h"]


@pytest.mark.parametrize(
    ("entries", "now", "status"),
    [([], 59, "active"), ([], 60, "expired"), ([e.CallbackEnded(id="c", digest="d", status="revoked")], 60, "revoked")],
)
def test_a_callbacks_status(entries, now, status):
    assert after(callback("c", expires_at=minute(60)), *entries).callbacks["c"].status(minute(now)) == status


def test_a_callback_counts_its_calls_and_remembers_their_deliveries():
    one = after(callback("c"), e.CallbackReceived(id="c", delivery="x"), e.CallbackReceived(id="c")).callbacks["c"]
    assert (one.calls, one.called_at, list(one.deliveries)) == (2, minute(3), ["x"])


def test_only_ended_callbacks_are_forgotten():
    names = [str(number) for number in range(callbacks.REMEMBERED_ENDED + 2)]
    endings = [e.CallbackEnded(id=name, digest="d", status="cancelled") for name in names]
    ledger = after(callback("old"), *map(callback, names), *endings, callback("new"))
    assert list(ledger.callbacks) == ["old", *names[2:], "new"]


@pytest.mark.parametrize(
    ("entries", "stalls"),
    [
        ([END], 1),
        ([END, e.TurnStarted(work_item="a"), END], 2),
        ([END, BEGIN, END], 1),
        ([END, e.TurnStarted(work_item="a"), changed("a", plan="P"), END], 0),
        ([END, e.Seen(kind="work_item", id="a", values={"objective": "Edited"})], 0),
        ([END, finished("a")], 0),
    ],
)
def test_turns_without_progress_count_as_stalls(entries, stalls):
    assert after(*ON_A, *entries).items.stalls_of("a") == stalls


@pytest.mark.parametrize(
    ("entries", "current"),
    [([END], "a"), ([e.Picked(work_item="b")], "b"), ([finished("b")], "a"), ([finished("a")], ""), ([END, BEGIN], "")],
)
def test_the_current_item(entries, current):
    assert after(created("b"), *ON_A, *entries).current == current


@pytest.mark.parametrize(
    ("said", "concerned"),
    [
        (message("m"), "ab"),
        (message("m", work_item="c"), "c"),
        (message("m", work_item="gone"), ""),
        (message("m", job=FRESH), "b"),
        (message("m", "callback"), ""),
    ],
)
def test_the_operators_words_are_kept_for_the_items_that_they_may_concern(said, concerned):
    ledger = after(created("b"), created("c"), *ON_A, e.Picked(work_item="b"), said, delivered("m"))
    assert list(ledger.items.instructions) == list(concerned)


def test_the_first_and_the_last_instructions_are_kept_once_each(monkeypatch):
    monkeypatch.setattr(items, "REMEMBERED_INSTRUCTIONS", 4)
    ledger = after(*ON_A)
    for number, text in enumerate("aabcdefg"):
        for entry in (message(str(number), text=text), delivered(str(number)), END, e.TurnStarted(work_item="a")):
            add(ledger, entry)
    assert [one.text for one in ledger.items.instructions["a"]] == list("abfg")


def test_an_items_latest_waits_are_kept():
    waits = [{"reason": str(number)} for number in range(items.REMEMBERED_WAITS + 1)]
    ledger = after(*ON_A, *[changed("a", was={"wait": wait}, wait=None) for wait in waits], changed("a", plan="P"))
    assert ledger.items.efforts["a"].past_waits == waits[1:]


@pytest.mark.parametrize(
    ("entries", "seen"),
    [
        ([changed("a", plan="P")], {"a": {"objective": "Job", "plan": "P"}}),
        ([e.Seen(kind="work_item", id="a", values={"objective": "Edited"})], {"a": {"objective": "Edited"}}),
        ([e.Seen(kind="timer", id="a")], {"a": {"objective": "Job"}}),
        ([finished("a"), changed("a", plan="P")], {}),
    ],
)
def test_what_the_files_last_said(entries, seen):
    assert after(created("a"), *entries).files.seen["work_item"] == seen


@pytest.mark.parametrize(
    ("entries", "steps", "turn", "item", "ever"),
    [
        ([PAID], 2, 200, 200, 200),
        ([reply()], 2, 100, 100, 100),
        ([e.Compacted(text="", kept=0, usage=e.Usage(input=7))], 1, 107, 107, 107),
        ([END, e.TurnStarted(work_item="a"), PAID], 1, 100, 200, 200),
        ([END, BEGIN, PAID], 1, 100, 100, 200),
        (
            [task("t", role="child", work_item="a"), e.TaskEnded(id="t", status="completed", spent=e.Spent(7, 0))],
            1,
            100,
            107,
            107,
        ),
        ([PARK, e.Started(by_operator=True)], 0, 0, 0, 100),
        ([PARK, e.Started()], 1, 100, 100, 100),
        ([e.Stopped(), e.Started(by_operator=True)], 1, 100, 100, 100),
        ([finished("a")], 1, 100, 0, 100),
    ],
)
def test_spending_in_each_scope(entries, steps, turn, item, ever):
    spent = after(*ON_A, PAID, *entries).spending
    assert (spent.steps, spent.turn.tokens, spent.on_item("a").tokens, spent.ever.tokens) == (steps, turn, item, ever)


@pytest.mark.parametrize(
    ("size", "bytes_per_token", "truncates"), [(50, 1, False), (400, 3.6, False), (800, 4, False), (801, 4, True)]
)
def test_a_reply_measures_its_model(size, bytes_per_token, truncates):
    measure = after(BEGIN, reply(usage=e.Usage(input=100, bytes=size))).models.measures["p/m"]
    assert (measure.bytes_per_token, measure.truncates) == (pytest.approx(bytes_per_token), truncates)


def test_an_estimate_measures_nothing():
    assert after(BEGIN, reply(usage=e.Usage(input=1, bytes=900, estimated=True))).models.measures == {}


@pytest.mark.parametrize(
    ("entry", "is_kept"), [(e.Started(on_trial=True), True), (e.Started(), False), (e.SetupSeen(digests={}), False)]
)
def test_what_is_known_of_a_model_is_dropped_when_the_server_may_have_changed(entry, is_kept):
    failure = e.ModelFailed(model="p/m", reason="busy", until=START)
    models = after(e.Overflowed(model="p/m", bytes=1000), failure, entry).models
    assert [measure.most_bytes for measure in models.measures.values()] == [800] * is_kept
    assert list(models.failed) == ["p/m"] * is_kept


@pytest.mark.parametrize(
    ("entries", "owed"),
    [
        ([e.Reopened(work_item="a"), e.TrackedFileWritten(path="x")], ["work_item:a", "brief:a", "file:x"]),
        ([e.Committed(files=["work_item:a"], as_of=1)], []),
        ([changed("a", plan="P"), e.Committed(files=["work_item:a"], as_of=1)], ["work_item:a"]),
        ([e.Committed(failure="locked")], ["work_item:a"]),
    ],
)
def test_a_commit_is_owed_until_one_has_the_files_last_change(entries, owed):
    assert list(after(created("a"), *entries).commits.owed) == owed


def test_effects_are_unapplied_until_the_journal_says_otherwise():
    ledger = after(created("a"), e.Applied(), task("t"), message("m"), changed("a", plan="P"))
    assert [effect.seq for effect in ledger.effects.unapplied] == [3, 5]


def test_a_calls_result_is_remembered_only_until_it_is_journalled():
    ledger = after(e.Remembered(key="mine"), BEGIN, reply("x", "y"))
    first, second = map(ledger.turn.step.key_of, ledger.turn.step.calls)
    for entry in (e.Remembered(key=first), e.Remembered(key=second), result("x")):
        add(ledger, entry)
    assert list(ledger.effects.results) == ["mine", second]


@pytest.mark.parametrize(
    ("entry", "expected"),
    [
        (e.TimerFired(key="t/x"), Firings(minute(1), minute(2), passed=True, count=1, last_fired_at=minute(2))),
        (e.TimerFired(key="t/x", missed=True), Firings(minute(1), minute(2), passed=True)),
        (e.TimerFired(key="t/x", by_hand=True), Firings(minute(1), minute(1), by_hand=1, last_fired_at=minute(2))),
        (e.TimerFired(key="t/other"), Firings(minute(1), minute(1))),
        (e.TimerArmed(key="t/x"), Firings(minute(1), minute(2))),
    ],
)
def test_a_timers_firings(entry, expected):
    assert after(e.TimerArmed(key="t/x"), entry).timers.firings == {"t/x": expected}


def test_a_renamed_item_takes_everything_along():
    ledger = after(
        *[created("old"), e.TimerGaveWork(timer="t", work_item="old", job=FRESH), e.TurnStarted(work_item="old")],
        *[message("read"), delivered("read"), PAID, message("m", work_item="old")],
        *[
            task("t", work_item="old"),
            callback("c", work_item="old"),
            e.Renamed(kind="work_item", old="old", new="new"),
        ],
    )
    tables = ledger.open_items, ledger.items.efforts, ledger.items.instructions, ledger.spending.items, ledger.job_of
    assert [list(table) for table in tables] == [["new"]] * 5
    belongings = ledger.turn, ledger.pending[0], ledger.tasks["t"].spec, ledger.callbacks["c"].spec
    assert [one.work_item for one in belongings] == ["new"] * 4
    assert (ledger.current, ledger.timers.last_item, ledger.items.efforts["new"].first_id) == (
        "new",
        {"t": "new"},
        "old",
    )


def test_a_renamed_timer_takes_everything_along():
    ledger = after(
        *[created("old", "timer"), e.TimerArmed(key="old/cron */5"), e.TimerArmed(key="older/every 1h")],
        *[e.FiringEnded(timer="old", outcome="skipped"), e.TimerGaveWork(timer="old", work_item="a")],
        *[e.AgentWaits(wait=Wait(wake="timer", resource="old")), e.Renamed(kind="timer", old="old", new="new")],
    )
    tables = ledger.files.seen["timer"], ledger.timers.last_outcome, ledger.timers.last_item
    assert [list(table) for table in tables] == [["new"]] * 3
    assert (set(ledger.timers.firings), ledger.waits[0].wait.resource) == ({"new/cron */5", "older/every 1h"}, "new")


@pytest.mark.parametrize("kind", ["work_item", "timer"])
def test_what_a_provider_has_declined_stays_suspect_under_a_new_name(kind):
    declined = e.Declined(reason="no", suspects=["old", "other"])
    assert after(declined, e.Renamed(kind=kind, old="old", new="new")).declines.suspects == ["new", "other"]


@given(st.lists(st.text(max_size=2), unique=True), st.integers(1, 4))
def test_a_bounded_table_keeps_its_latest_rows(keys, most):
    table = {}
    for key in keys:
        remember(table, key, None, most)
    assert list(table) == keys[-most:]


SOME_OF_EACH = [
    *[*ON_A, BEGIN, e.TurnStarted(job=FRESH), END, PARK, e.Started(by_operator=True), e.Resumed(crashed=True)],
    *[message("m", work_item="a"), message("n"), delivered("m", "n"), e.Withdrawn(messages=["n"])],
    *[PAID, reply("x", "y"), result("x"), e.Yielded(at_once=True), e.Compacted(text="summary", kept=0)],
    *[changed("a", plan="P"), finished("a"), e.Applied()],
    *[task("t", work_item="a"), e.TaskEnded(id="t", status="failed", spent=e.Spent(7, 0.25)), e.AgentWaits(wait=CI)],
    *[callback("c", work_item="a"), e.CallbackReceived(id="c", delivery="x"), e.TimerArmed(key="t/x")],
]
RENAME = [e.Applied(), e.Renamed(kind="work_item", old="a", new="b")]  # a store applies what is owed before a change
changes = st.sampled_from([RENAME, *([entry] for entry in SOME_OF_EACH)])
journals = st.lists(changes, min_size=5, max_size=25).map(lambda parts: list(chain(*parts)))


@given(journals, journals)
def test_a_ledger_that_was_stored_on_the_way_ends_as_one_that_was_not(earlier, later):
    restored = msgspec.json.decode(msgspec.json.encode(after(*earlier)), type=Ledger)
    for entry in later:
        add(restored, entry)
    assert restored == after(*earlier, *later)


@given(journals)
def test_all_that_was_ever_spent_is_the_sum_of_the_replies(entries):
    entries = [entry for entry in entries if not isinstance(entry, e.TaskEnded)]
    assert after(*entries).spending.ever == Spent(100 * entries.count(PAID), 0.5 * entries.count(PAID))
