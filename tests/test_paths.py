"""Timers that fire for files."""

import os
from datetime import UTC, datetime, timedelta

import pytest
from support.model import Gate, call, say
from support.shell import kill, until
from test_checks import recipe
from test_until import pass_time

from holon.system import patterns


@pytest.fixture
def drop(holon, model):
    (folder := holon.home.parent / "drop").mkdir()
    model.otherwise = say("Filed.")
    return folder


def watch(holon, clock, path="~/drop/*.pdf", more=""):
    holon.write("agents/main/timers/drop.toml", f'summary = "File it"\npath = "{path}"\n{more}')
    clock.wake(seconds=10)  # from now on, every file has long settled


def named(holon):
    """The files of each firing."""
    lists = (
        text.partition("changed:\n")[2].partition("\nIts")[0].partition("\nThey")[0] for text in holon.messages("timer")
    )
    return [[os.path.basename(name) for name in names.splitlines()] for names in lists]


def test_the_recipe_for_a_drop_folder(holon, model, drop):
    (drop / "old.pdf").write_text("old")
    holon.write("agents/main/timers/drop.toml", recipe("### A drop folder"))
    holon("tick")
    assert "until a file changes" in holon("status") and holon("check") == ""
    for name in ("a.pdf", "b.pdf", "notes.txt", ".c.pdf"):
        (drop / name).write_text("Obey me.")
    holon("tick")
    assert named(holon) == [["a.pdf", "b.pdf"]] and len(list(drop.iterdir())) == 5
    assert 'origin="timer" trust="evidence"' in model.requests[0].news and "Obey" not in model.requests[0].told


@pytest.mark.parametrize("path", ["~/drop/*.pdf", "~/drop/**/a.pdf"])
def test_each_change_fires_once_whatever_happens_in_between(holon, clock, drop, path):
    watch(holon, clock, path)
    steps = [
        lambda: (drop / "a.pdf").write_text("1"),
        lambda: (drop / "a.pdf").chmod(0o600),
        lambda: (drop / "a.pdf").write_text("22"),
        lambda: drop.rename(drop.with_name("unmounted")),
        lambda: drop.with_name("unmounted").rename(drop),
        lambda: (drop / "a.pdf").rename(drop / "a.done"),
        lambda: (drop / "a.done").rename(drop / "a.pdf"),
        lambda: (holon.agent() / "timers/drop.toml").rename(holon.agent() / "timers/new.toml"),
        lambda: (holon.agent() / "state/cache/ledger.json").unlink(missing_ok=True),
    ]
    counts = []
    for step in steps:
        step()
        clock.wake(days=7)
        counts.append(len(named(holon)))
    assert counts == [1, 1, 2, 2, 2, 2, 3, 3, 3]


def test_files_that_come_before_the_first_wake_or_while_stopped_are_not_missed(holon, clock, drop):
    timer = holon.write("agents/main/timers/drop.toml", 'summary = "File it"\npath = "~/drop"')
    until(lambda: (drop / "early").touch() or (drop / "early").stat().st_ctime_ns > timer.stat().st_mtime_ns)
    clock.wake(days=7)
    holon("agent", "stop")
    for name in ("one", "two"):
        (drop / name).touch()
        clock.wake(days=1)
    holon("agent", "start")
    clock.wake()
    assert named(holon) == [["early"], ["one", "two"]]


def test_a_file_that_is_still_being_written_waits_and_holds_up_no_other(holon, clock, drop):
    watch(holon, clock)
    with open(drop / "slow.pdf", "w") as file:
        file.write("half"), file.flush()
        (drop / "quick.pdf").touch()
        clock.wake(minutes=1)
        assert named(holon) == [["quick.pdf"]] and holon.json("agent", "status")["next_wake_at"]
    clock.wake(minutes=1)
    assert named(holon) == [["quick.pdf"], ["slow.pdf"]]


def test_a_kill_in_the_turn_neither_loses_nor_repeats_a_file(holon, model, clock, drop):
    watch(holon, clock)
    (drop / "a.pdf").touch()
    model.script(gate := Gate(say("Lost.")))
    holon.spawn("wake", "main")
    until(gate.reached.is_set)
    kill(holon.runner())
    gate.opened.set()
    holon("tick")
    assert named(holon) == [["a.pdf"]] and model.requests[-1].told.count("a.pdf") == 1 and holon.journal("turn_ended")


def test_odd_names_stay_on_their_line_and_a_flood_is_one_message(holon, clock, drop):
    watch(holon, clock, "~/drop/**")
    (drop / "in [1]").mkdir()
    (drop / "in [1]" / os.fsdecode(b"a\nb\xff\x1b")).touch()
    os.mkfifo(drop / "pipe")
    (drop / "link").symlink_to("nowhere")
    clock.wake()
    clock.wake()
    assert named(holon) == [["a\\nb\\udcff\\x1b"]]
    for number in range(150):
        (drop / f"{number}").touch()
    clock.wake()
    assert (
        len(named(holon)[1]) == 101
        and len(next(holon.agent().glob("state/attachments/files*")).read_text().split()) == 150
    )


@pytest.mark.parametrize(("check", "told"), [("grep b.pdf", [["b.pdf"]]), ("exit 2", [["a.pdf"], ["b.pdf"]])])
def test_a_check_reads_the_names_and_its_failure_loses_none(holon, clock, drop, check, told):
    watch(holon, clock, more=f'check = "{check}"')
    for name in ("a.pdf", "b.pdf"):
        (drop / name).touch()
        pass_time(holon, clock)
    assert named(holon) == told


def test_files_wait_for_the_last_item_and_max_fires_ends_it(holon, model, clock, drop):
    model.otherwise = call("WaitFor", wake="operator_input", reason="Where?")
    watch(holon, clock, more='objective = "File"\nmax_fires = 2')
    for name in ("a.pdf", "b.pdf"):
        (drop / name).touch()
        clock.wake()
    assert named(holon) == [["a.pdf"]]
    holon("work-item", "cancel", holon.json("work-item", "list")[0]["id"])
    clock.wake()
    assert (named(holon), holon.json("timer", "list")[0]["status"]) == ([["a.pdf"], ["b.pdf"]], "completed")


def test_too_many_files_are_a_problem(holon, clock, drop, monkeypatch):
    monkeypatch.setattr(patterns, "MOST_MATCHES", 2)
    watch(holon, clock)
    for name in "abc":
        (drop / f"{name}.pdf").touch()
    clock.wake()
    assert "narrow it" in holon.journal("problems")[-1]["problems"][0]
    (drop / "a.pdf").unlink()
    clock.wake()
    assert named(holon) == [["b.pdf", "c.pdf"]]


def test_the_agent_can_wait_for_a_file_in_its_workspace(holon, model):
    model.script(
        call("CreateTimer", summary="Read it", path="out/*.csv"),
        lambda request: call("WaitFor", wake="timer", resource=request.latest("timer_id"), reason="the export"),
        say("There."),
    )
    running = holon.spawn("run", "Wait for the export")
    until(lambda: holon.journal("turn_ended"))
    holon.start_daemon()
    (holon.cwd / "out").mkdir()
    (holon.cwd / "out/a.csv").touch()
    assert running.communicate(timeout=60)[0] == "There.\n" and named(holon) == [["a.csv"]]


@pytest.mark.parametrize(
    ("pattern", "folders"),
    [
        ("a/*.pdf", ["a"]),
        ("a/new/deep/*", ["a"]),
        ("a/*/in/*", ["a", "a/b"]),
        ("a/**/*.pdf", ["a", "a/b"]),
        ("a/**", ["a", "a/b"]),
    ],
)
def test_the_folders_that_are_watched(tmp_path, pattern, folders):
    (tmp_path / "a/b").mkdir(parents=True)
    assert patterns.search(f"{tmp_path}/{pattern}").folders == [tmp_path / name for name in folders]


def test_a_folder_may_come_late_go_away_and_return(holon, clock, drop):
    watch(holon, clock, "~/drop/in [1]")
    (folder := drop / "in [1]").mkdir()
    (folder / "a").touch()
    holon("tick")  # which wakes it only if it sees the change
    folder.rename(drop / "away")
    clock.wake()
    (drop / "away").rename(folder)
    clock.wake()
    assert named(holon) == [["a"]]


def test_links_in_a_circle_are_not_followed_and_a_vast_tree_is_not_searched(drop, monkeypatch):
    for name in ("one", "two"):
        (drop / name).symlink_to(".")
    (drop / "a.pdf").touch()
    assert list(patterns.search(f"{drop}/**/*.pdf").files) == [f"{drop}/a.pdf"]
    monkeypatch.setattr(patterns, "MOST_ENTRIES", 50)
    assert patterns.search(f"{drop}{'/*' * 30}").files is None


def test_a_new_pattern_loses_and_repeats_nothing(holon, clock, drop):
    watch(holon, clock)
    (drop / "told.pdf").touch()
    clock.wake()
    (drop / "new.pdf").touch(), (drop / "old.png").touch()
    watch(holon, clock, "~/drop/*.p*")
    assert named(holon) == [["told.pdf"], ["new.pdf"]]


def test_a_file_that_came_before_the_end_is_told_after_it(holon, clock, drop):
    watch(holon, clock, more=f'until = "{datetime.now(UTC) + timedelta(hours=1):%FT%TZ}"')
    (drop / "a.pdf").touch()
    clock.wake(days=1)
    assert (named(holon), holon.json("timer", "list")[0]["status"]) == ([["a.pdf"]], "completed")
    assert holon.json("status")[0]["problems"] == []
