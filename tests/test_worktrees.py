"""Worktrees of repositories that have hooks, submodules, or branches in the way."""

import pytest

from holon.core.errors import HolonError
from holon.home.layout import Home
from holon.work import worktrees

COMMIT = "git commit -q --allow-empty -m work"
ADD = "git -c protocol.file.allow=always submodule -q"


@pytest.fixture
def agent(holon):
    holon.sh("echo one > file; git init -q; git add -A; git commit -qm start")
    return Home(holon.home).agent("main")


def hook(holon, script):
    holon.write("../project/.git/hooks/post-checkout", f"#!/bin/sh\n{script}\n").chmod(0o755)


def make(holon, agent, name="a"):
    worktrees.make(agent, name, holon.cwd)
    return agent.worktrees / name


def test_a_hook_runs_once_and_in_the_final_place(holon, agent):
    hook(holon, "pwd >> ~/seen")
    make(holon, agent)
    assert holon.sh("cat ~/seen") == str(make(holon, agent))


def test_what_a_failed_hook_leaves_is_made_again_or_removed_and_never_taken_for_work(holon, agent):
    hook(holon, "touch half; echo no luck >&2; exit 1")
    for name in "ab":
        with pytest.raises(HolonError, match="no luck"):
            make(holon, agent, name)
    hook(holon, "")
    assert sorted(path.name for path in make(holon, agent).iterdir()) == [".git", "file"]
    assert worktrees.remove_if_clean(agent.worktrees / "b")
    assert len(holon.sh("git worktree list").splitlines()) == 2


@pytest.mark.parametrize(
    ("other", "branch"),
    [
        ("holon", "holon-main/a"),
        ("holon/main", "holon-main/a"),
        ("holon/main/a/b", "holon-main/a"),
        ("holon/mai", "holon/main/a"),
    ],
)
def test_a_branch_in_the_way_is_avoided_and_the_item_finds_its_own_again(holon, agent, other, branch):
    holon.sh(f"git branch {other}")
    path = make(holon, agent)
    assert holon.sh(f"cd {path}; {COMMIT}; git branch --show-current") == branch
    assert worktrees.remove_if_clean(path)
    holon.sh(f"git branch -D {other}")
    assert holon.sh(f"git -C {make(holon, agent)} log -1 --format=%s") == "work"


def test_submodules_are_checked_out_and_keep_the_worktree_only_while_they_hold_work(holon, agent):
    holon.sh(f"""
        git clone -q . ~/inner; git clone -q . ~/lib; (cd ~/lib; {ADD} add ~/inner inner; {COMMIT})
        {ADD} add ~/lib 'my lib'; {ADD} add ~/inner unused; git config -f .gitmodules 'submodule.my lib.ignore' all
        {ADD} update --init --recursive; git add -A; {COMMIT}; {ADD} deinit unused; mv ~/lib ~/away""")
    path = make(holon, agent)
    assert (path / "my lib/inner/file").read_text() == "one\n" and not any((path / "unused").iterdir())
    assert holon.sh(f"git -C '{path}/my lib' remote get-url origin") == str(holon.cwd.parent / "lib")
    for work, undo in (
        ("touch inner/new", "rm inner/new"),
        ("cd inner; echo two > file; git stash -q", "git -C inner stash drop"),
        (f"{COMMIT}; cd ..; git add -f 'my lib'; {COMMIT}", "git push -q origin HEAD:refs/heads/work"),
    ):
        holon.sh(f"cd '{path}/my lib'; {work}")
        assert not worktrees.remove_if_clean(path)
        holon.sh(f"ln -sfn away ~/lib; cd '{path}/my lib'; {undo}")
    assert worktrees.remove_if_clean(path)
    assert holon.sh("git status --porcelain --ignore-submodules=none; cat 'my lib/inner/file'") == "one"


def test_a_worktree_follows_a_home_that_is_moved_but_not_one_that_is_copied(holon, agent):
    make(holon, agent)
    for command, name in (("mv ~/.holon", "moved"), ("cp -a ~/moved", "copied")):
        holon.sh(f"{command} ~/{name}")
        make(holon, Home(holon.home.with_name(name)).agent("main"))
        assert "/moved/agents/main/worktrees/a " in holon.sh("git worktree prune; git worktree list")
