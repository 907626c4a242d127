"""Checkpoints, `holon diff` and `holon undo`, on real repositories and plain folders."""

import os
import shutil

import pytest
from support.model import Gate, call, say
from support.project import MEND, TEST, failing_repository, work_here
from support.shell import tree_of, until

from holon.system.trees import taking
from holon.system.trees.store import TreeStore

DONE = call("CompleteWorkItem", summary="Done.")
LINES = "".join(f"line {number}\n" for number in range(1, 21))


def item_that_runs(holon, model, *commands):
    model.script(*(call("ExecCommand", cmd=command) for command in commands), DONE)
    holon("work-item", "wait", item := holon("work-item", "create", "Job"))
    assert "did not succeed" not in brief_of(holon, item)
    return item


def brief_of(holon, item):
    return holon.json("work-item", "get", item)["brief"]


def changed(holon, *name):
    return {file["path"]: file["change"] for file in holon.json("diff", *name)["files"]}


def git_files(holon):
    return {path: path.read_bytes() for path in (holon.cwd / ".git").rglob("*") if path.is_file()}


@pytest.mark.parametrize("is_repository", [True, False])
def test_undo_restores_the_tree_byte_for_byte_and_can_be_undone(holon, model, is_repository):
    work_here(holon)
    holon.sh(
        r"""
        printf '* text=auto ident filter=spoil\n' > .gitattributes
        printf 'a\r\n$Id: x $\r\n' > crlf; printf '\377\000\001' > binary; printf 'x' > 'odd: "name" é'
        printf x > "$(printf 'new\nline')"; printf x > "$(printf 'not\377utf8')"
        echo secret > private; chmod 600 private; echo true > program; chmod 755 program
        mkdir -p deep/er becomes-file; echo x > deep/er/file; echo x > becomes-file/x; echo x > becomes-folder
        ln -s crlf link; echo x > becomes-link
        """
    )
    if is_repository:
        holon.sh("git init -q; git add crlf; git commit -qm first; git add binary")
        holon.sh("git config --global core.autocrlf true; git config --global filter.spoil.clean 'echo spoiled'")
        holon.sh("git config core.fsmonitor 'touch ../ran'; git config --global core.hooksPath $PWD/../hooks")
        (hook := holon.cwd.parent / "hooks/post-index-change").parent.mkdir()
        hook.write_text(f"#!/bin/sh\ntouch {holon.cwd.parent}/ran\n")
        hook.chmod(0o755)
    before, repository = tree_of(holon.cwd), git_files(holon)
    item = item_that_runs(
        holon,
        model,
        "echo more >> crlf; echo x >> binary; rm odd* new* not*; rm private; chmod -x program; mv deep moved",
        "rm -r becomes-* link; echo y > becomes-file; mkdir becomes-folder; echo y > becomes-folder/y",
        "ln -s binary link; ln -s /etc becomes-link; mkdir -p made/here; touch made/here/empty",
    )
    after = tree_of(holon.cwd)
    assert "would restore\tcrlf" in holon("undo", item, "--dry-run") and tree_of(holon.cwd) == after
    holon("undo", item)
    assert tree_of(holon.cwd) == before
    assert "left to take back" in holon.run("undo", item).stderr
    holon("undo")
    assert tree_of(holon.cwd) == after
    assert git_files(holon) == repository and not (holon.cwd.parent / "ran").exists()


def test_the_diff_is_a_patch_of_the_items_own_changes(holon, model):
    failing_repository(holon)
    (holon.cwd / "draft").write_text("a person's, from before\n")
    model.script(MEND, call("ExecCommand", cmd=r"printf 'a\r\n' > crlf; printf '\0' > binary; touch passing"))
    model.script(call("ExecCommand", cmd="rm passing"), DONE)
    holon("work-item", "wait", item := holon("work-item", "create", "Mend", "--verify", f"{TEST} > log"))
    holon.rest()
    (holon.cwd / "later").write_text("a person's, from afterwards\n")
    assert changed(holon, item) == {"sum.py": "changed", "crlf": "added", "binary": "added", "log": "added"}
    assert "4 files changed" in holon("diff", item[:4], "--stat")
    after = tree_of(holon.cwd)
    holon.sh(f"holon diff {item} > ../patch; holon undo {item}; git apply ../patch")
    assert tree_of(holon.cwd) == after


def test_undo_keeps_what_others_have_done_since_and_names_what_it_cannot(holon, model):
    work_here(holon)
    for name in ("apart", "clash", "other", "gone"):
        (holon.cwd / name).write_text(LINES)
    first = item_that_runs(holon, model, "sed -i 's/^line 2$/agent/' apart clash other gone; echo new > made")
    second = item_that_runs(holon, model, "sed -i 's/^line 19$/second item/' other")
    holon.sh("echo person >> apart; sed -i 's/agent/person/' clash; echo person >> made; rm gone; touch own")
    undone = holon.json("undo", first, status=1)
    actions = {file["path"]: file["action"] for file in undone["files"]}
    assert actions == {"apart": "merged", "other": "merged", "clash": "kept", "made": "kept", "gone": "kept"}
    assert {path.name: path.read_text() for path in holon.cwd.iterdir()} == {
        "apart": LINES + "person\n",
        "other": LINES.replace("line 19", "second item"),
        "clash": LINES.replace("line 2\n", "person\n"),
        "made": "new\nperson\n",
        "own": "",
    }
    holon("undo", second)
    assert (holon.cwd / "other").read_text() == LINES
    holon("undo", undone["id"])
    assert (holon.cwd / "other").read_text() == LINES.replace("line 2\n", "agent\n")
    model.script(say("Seen."))
    holon("run", "Hi")
    assert f"took back WorkItem {first}, in: {holon.cwd}/apart, {holon.cwd}/other" in model.requests[-1].news
    assert "reversed an earlier undo" in model.requests[-1].news
    assert [holon.json("work-item", "get", item)["undone_by"] is None for item in (first, second)] == [True, False]


@pytest.mark.parametrize("wake", ["operator_input", "external"])
def test_what_a_person_does_while_the_item_waits_with_a_server_running_is_not_the_items(holon, model, latch, wake):
    work_here(holon)
    (file := holon.cwd / "file").write_text(LINES)
    model.script(call("ExecCommand", cmd="sed -i 's/^line 1$/first/' file"))
    model.script(call("ExecCommand", cmd=latch.command, yield_time_ms=0))
    model.script(call("WaitFor", wake=wake, reason="Well?"))
    model.script(call("ExecCommand", cmd="sed -i 's/^line 20$/second/' file"), DONE)
    item = holon("work-item", "create", "Job")
    holon("tick")
    holon.sh("sed -i 's/^line 10$/person/' file; touch own")
    holon("prompt", "--wait", "--work-item", item, "Go on")
    assert "person" not in [line[1:] for line in holon("diff", item).splitlines() if line[:1] == "+"]
    holon("undo", item)
    assert (file.read_text(), (holon.cwd / "own").exists()) == (LINES.replace("line 10", "person"), True)


def test_a_command_that_outlasts_its_turn_is_covered(holon, model, latch):
    work_here(holon)
    model.script(call("ExecCommand", cmd=f"{latch.command}; touch late", yield_time_ms=0))
    model.script(lambda request: call("WaitFor", wake="task_result", resource=request.latest("task_id"), reason="R"))
    model.script(DONE)
    item = holon("work-item", "create", "Job")
    holon("tick")
    assert "still at work" in holon.run("undo", item, status=1).stderr
    latch.release()
    assert "added `late`" in holon("work-item", "wait", item)


def test_an_approved_command_is_covered_and_the_wait_for_approval_is_not(holon, model):
    work_here(holon, 'permissions.ask = ["touch *"]')
    model.script(call("ExecCommand", cmd="touch approved"), DONE)
    holon("work-item", "wait", item := holon("work-item", "create", "Job"), status=3)
    holon.sh("touch own")
    holon("approve", holon.json("task", "list")[0]["id"])
    holon("work-item", "wait", item)
    assert changed(holon, item) == {"approved": "added"}


def test_without_an_item_it_is_the_last_turn_that_changed_a_file(holon, model):
    assert "nothing to undo" in holon.run("undo", status=1).stderr and not (holon.home / "agents").exists()
    for command in ("touch one", "touch two", "ls"):
        model.script(call("ExecCommand", cmd=command), say("Done."))
        holon("run", "Go")
    assert changed(holon) == {"two": "added"}
    assert (holon("undo"), os.listdir(holon.cwd)) == ("deleted\ttwo", ["one"])


def test_work_from_before_its_item_was_made_is_the_items_also_after_a_rename(holon, model):
    model.script(call("WriteFile", path="early", content=""), call("CreateWorkItem", objective="Late"))
    model.script(call("WaitFor", wake="operator_input", reason="Well?"))
    item = holon.json("run", "Go", status=3)["work_item_id"]
    (holon.agent() / f"work-items/{item}.toml").rename(holon.agent() / "work-items/renamed.toml")
    holon("work-item", "cancel", "renamed")
    assert changed(holon, "renamed") == {"early": "added"} and "added `early`" in brief_of(holon, "renamed")


def test_a_childs_changes_are_its_parents_too(holon, model):
    def answer(request):
        if "You are main" not in request.system:
            return DONE if request.results else call("WriteFile", path="childs", content="")
        if len(request.results) == 1:
            return call("WaitFor", wake="task_result", resource=request.latest("task_id"), reason="Help")
        return DONE if request.results else call("SpawnAgent", initial_message="Help")

    model.otherwise = answer
    assert "added `childs`" in holon("work-item", "wait", holon("work-item", "create", "Job"))


def test_a_scripts_changes_are_covered(holon):
    holon("agent", "create", "script")
    holon.use_script('touch "$HOLON_WORKSPACE/scripts"; holon work-item complete "$HOLON_WORK_ITEM"', "script")
    brief = holon("work-item", "wait", holon("work-item", "create", "Job", "--agent", "script"), "--agent", "script")
    assert "added `scripts`" in brief
    assert holon("undo", "--agent", "script") == "deleted\tscripts"


def test_ignored_files_are_left_alone_unless_the_repository_tracks_them(holon, model):
    holon.sh(
        """git init -q; mkdir pkg; printf '*.log\\n/pkg/build\\n' > .gitignore; echo '*.own' > .git/info/exclude
        echo old > pkg/tracked.log; git add -f pkg/tracked.log; echo .env > pkg/.gitignore; echo key > pkg/.env"""
    )
    holon.write("agents/main/agent.toml", f'workspace = "{holon.cwd}/pkg"')
    command = "mkdir build; touch build/x new.log x.own ../outside; echo new > tracked.log; : > .gitignore"
    item = item_that_runs(holon, model, command)
    assert changed(holon, item) == {"tracked.log": "changed", ".gitignore": "changed", ".env": "appeared"}
    assert "kept\t.env" in holon("undo", item, status=1)
    assert holon.sh("cat pkg/.env pkg/tracked.log; ls pkg/build") == "key\nold\nx"


def test_a_file_that_is_ignored_from_now_on_drops_out(holon, model):
    work_here(holon)
    item_that_runs(holon, model, "echo one > cache")
    holon.sh("echo cache > .gitignore")
    assert changed(holon, item_that_runs(holon, model, "echo two > cache; touch file")) == {"file": "added"}


def test_repositories_within_the_agents_own_workspace_are_covered(holon, model):
    holon("init", "--git")
    cloning = item_that_runs(holon, model, "git init -q empty; git init -q clone; cd clone; echo a > file; git add -A")
    editing = item_that_runs(holon, model, "cd clone; git commit -qm x; echo b > file; git init -q in; touch in/deep")
    assert changed(holon, cloning) == {"clone/file": "added"}
    assert changed(holon, editing) == {"clone/file": "changed", "clone/in/deep": "added"}
    holon("undo", editing)
    assert (holon.agent() / "workspace/clone/file").read_text() == "a\n"


def test_a_home_within_the_workspace_is_left_out(holon, model):
    shutil.copytree(holon.home, home := holon.cwd / "my [home]")
    holon.home, holon.env["HOLON_HOME"] = home, str(home)
    work_here(holon)
    assert changed(holon, item_that_runs(holon, model, "touch file")) == {"file": "added"}


def test_undo_writes_through_no_link_that_has_taken_a_folders_place(holon, model):
    work_here(holon)
    holon.sh("mkdir folder ../elsewhere; echo x > folder/file")
    item = item_that_runs(holon, model, "rm -r folder")
    holon.sh("ln -s ../elsewhere folder")
    assert "something else is in its place" in holon("undo", item, status=1)
    assert os.listdir(holon.cwd.parent / "elsewhere") == []


def test_a_huge_file_is_named_but_not_kept(holon, model):
    work_here(holon)
    with open(holon.cwd / "huge", "wb") as huge:
        huge.truncate(taking.LARGEST_FILE + 1)
    assert changed(holon, item_that_runs(holon, model, "touch small")) == {"small": "added"}
    item = item_that_runs(holon, model, "echo x > huge")
    assert "lacks its content: huge" in holon.run("diff", item).stderr
    assert "kept\thuge\t(it was too large" in holon("undo", item, status=1)
    assert (holon.cwd / "huge").read_text() == "x\n"


@pytest.mark.parametrize(
    ("setting", "reason"),
    [
        ("limits.keep_bytes = 10_000", "too large for a checkpoint: its files come to"),
        ('workspace = "~"', "your whole home directory"),
        ("checkpoints = false", "checkpoints are turned off"),
    ],
)
def test_a_workspace_that_is_passed_over_is_said_to_be(holon, model, setting, reason):
    holon.sh("touch 1 2 3")
    work_here(holon, setting)
    if setting.startswith("workspace"):
        holon.write("agents/main/agent.toml", setting)
    item = item_that_runs(holon, model, "touch made")
    assert "- Files changed: not known" in brief_of(holon, item) and reason in brief_of(holon, item)
    for command in (("diff", item), ("undo", item), ("undo",)):
        assert reason in holon.run(*command, status=1).stderr
    assert list(holon.agent().glob("state/checkpoints/objects/*/*")) == []


def test_no_checkpoint_comes_before_the_first_request_or_a_read(holon, model):
    failing_repository(holon)
    model.script(call("ReadFile", path="sum.py"), say("Read."))
    holon("run", "Read it")
    assert holon.journal("checkpoint") == [] and not (holon.agent() / "state/checkpoints").exists()


def test_work_under_way_can_be_seen_but_undone_only_once_it_is_stopped(holon, model):
    work_here(holon)
    model.script(call("WriteFile", path="half", content="x"), gate := Gate(say("Late.")))
    holon.spawn("run", "Go")
    assert gate.reached.wait(60)
    assert changed(holon) == {"half": "added"}
    assert "still at work" in holon.run("undo", status=1).stderr
    assert "only the operator" in holon.run("undo", status=1, env={"HOLON_CALLER": "main"}).stderr
    holon("agent", "stop")
    assert holon("undo") == "deleted\thalf"
    gate.opened.set()


def test_checkpoints_obey_the_retention_limits_and_open_work_is_spared(holon, model):
    work_here(holon)
    old, _ = (item_that_runs(holon, model, "head -c 400000 /dev/urandom > file") for _ in range(2))
    last = item_that_runs(holon, model, "echo small > file; touch other")
    assert holon.json("gc") == []
    holon.use_model(model, top="limits.keep_bytes = 600_000")
    assert [row["id"] for row in holon.json("gc")] == ["checkpoints"]
    assert "expired" in holon.run("undo", old, status=1).stderr
    holon("undo", last)
    assert (holon.cwd / "file").stat().st_size == 400_000

    holon.use_model(model, top="limits.keep_days = 0")
    item = holon.tool("CreateWorkItem", objective="Open")["work_item_id"]
    holon.tool("WriteFile", path="open", content="x")
    holon("gc")
    assert "+x" in holon("diff", item)
    holon("work-item", "cancel", item)
    holon("gc")
    assert not (holon.agent() / "state/checkpoints").exists()


@pytest.mark.parametrize("damage", ["rm -r $PWD", "for f in indexes/*.index; do echo x > $f; touch $f.lock; done"])
def test_a_damaged_store_holds_up_no_work(holon, model, damage):
    work_here(holon)
    item_that_runs(holon, model, "touch one")
    until(lambda: not holon.runner())
    holon.sh(f"cd {holon.agent()}/state/checkpoints; {damage}")
    assert changed(holon, item_that_runs(holon, model, "touch two")) == {"two": "added"}


def test_an_edit_that_leaves_the_size_and_the_second_as_they_were_is_seen(holon, tmp_path):
    """git tells such an edit only by the index being no newer than the file, which rewriting the index would hide."""
    store, file, gone = TreeStore(tmp_path / "store"), holon.cwd / "file", holon.cwd / "gone"

    def write(text):
        file.write_text(text)
        os.utime(file, (1e9, 1e9))
        return int(file.stat().st_ctime)

    def take():
        return taking.take(store, holon.cwd, most_bytes=10**6, leave_out=holon.home, is_baseline=False)

    def tree_before_an_edit_in_the_same_second():
        gone.touch()
        second, before = write("old"), take()
        return write("new") == second and before

    before = until(tree_before_an_edit_in_the_same_second)
    gone.unlink()
    os.utime(next(store.indexes.glob("*.index")), (1e9, 1e9))
    assert set(store.differences([(before, take())])[0]) == {"file", "gone"}


@pytest.mark.parametrize(
    ("command", "survivor"),
    [
        ("mv app web", "web/data/only"),
        ("echo '!*.env' > app/.gitignore; echo more >> app/prod.env", "app/prod.env"),
        ("rm -rf .git; git init -q", "NOTES"),
        ("mv ../elsewhere here", "here/only"),
    ],
)
def test_undo_deletes_no_file_that_was_only_out_of_sight(holon, model, command, survivor):
    work_here(holon)
    holon.sh(
        """git init -q; mkdir -p app/data ../elsewhere; printf '/app/data\n*.env\n' > .gitignore; echo code > app/code
        echo NOTES > .git/info/exclude
        for f in app/data/only app/prod.env NOTES ../elsewhere/only; do echo $f > $f; done"""
    )
    item = item_that_runs(holon, model, command)
    assert f"kept\t{survivor}\t(it is older than the work" in holon("undo", item, status=1)
    assert (
        (holon.cwd / survivor).exists() and (holon.cwd / "app/code").exists() and not (holon.cwd / "web/code").exists()
    )


def test_what_the_work_unpacked_with_old_dates_or_linked_is_taken_back(holon, model):
    work_here(holon)
    holon.sh("echo a > a; echo b > b; echo old > ../old; touch -t 200001010000 ../old")
    before = tree_of(holon.cwd)
    holon("undo", item_that_runs(holon, model, "cp -p ../old copy; ln -f b a; ln b c"))
    assert tree_of(holon.cwd) == before


def test_commits_are_named_and_stay(holon, model):
    failing_repository(holon)
    holon("agent", "create", "other", "--workspace", holon.cwd)
    model.script(MEND, call("ExecCommand", cmd="git commit -qam 'Mend the sum'"), DONE)
    item = holon("work-item", "create", "Job", "--agent", "other")
    brief, commit = holon("work-item", "wait", item, "--agent", "other"), holon.sh("git rev-parse --short=7 HEAD")
    assert f"- Commits: 1.\n  - `{commit} Mend the sum`" in brief
    assert f"Its commits stay: {commit}" in holon.run("undo", item).stderr
    assert holon.sh("git status --short; git rev-parse --short=7 HEAD") == f"M sum.py\n{commit}"


def test_a_turn_that_is_only_a_part_of_an_item_says_so(holon, model):
    work_here(holon)
    model.script(
        call("WriteFile", path="first", content="1"), DONE, call("WriteFile", path="second", content="2"), DONE
    )
    item = holon.json("run", "--verify", "test -e second", "Job")["work_item_id"]
    assert f"only a part of WorkItem {item}" in holon.run("diff").stderr
    assert f"only a part of WorkItem {item}" in holon.run("undo").stderr
    assert holon("undo", item) == "deleted\tfirst" and tree_of(holon.cwd) == {}

    whole = item_that_runs(holon, model, "touch third")
    assert f"(on WorkItem {whole})" in holon.run("diff").stderr
