"""Git in the real sandbox, wherever the workspace lies in its repository."""

import shutil

import pytest
from support.model import call, say
from support.services import require

SUBMODULE = "git clone -q . ~/lib; git -c protocol.file.allow=always submodule -q add ~/lib lib; git commit -qm lib"
LAYOUTS = {
    "subfolder": ("true", "project/app [1]"),
    "linked": ("git worktree add -q ../linked", "linked"),
    "linked subfolder": ("git worktree add -q ../linked", "linked/app [1]"),
    "submodule": (f"{SUBMODULE}; git -C lib checkout -q main", "project/lib"),
}


@pytest.fixture(autouse=True)
def repository(holon):
    require(shutil.which("bwrap"), "bubblewrap")
    holon.sh("""
        git init -q; mkdir 'app [1]' other; echo one | tee file 'app [1]/file' other/file; echo '*.env' > .gitignore
        git add -A; git commit -qm start; echo hush > .env; git remote add origin https://me:hush@example.org/a""")


def work_in(holon, layout, more=""):
    script, place = LAYOUTS.get(layout, ("true", layout))
    holon.sh(script)
    workspace = holon.cwd.parent / place
    holon.write("agents/main/agent.toml", f'workspace = "{workspace}"\npermissions.sandbox = "bubblewrap"\n{more}')
    return lambda script: holon.sh(f"cd '{workspace}'; {script}")


def run(holon, command, status=0):
    result = holon.tool("ExecCommand", cmd=f"set -e; {command}", yield_time_ms=60_000)
    assert result["exit_status"] == status, result["output"]
    return result["output"].strip()


@pytest.mark.parametrize("layout", [*LAYOUTS, "project"])
def test_both_sides_commit_in_turn_and_neither_undoes_the_other(holon, layout):
    outside = work_in(holon, layout)
    assert run(holon, "git status --short; echo two > file; touch new a.env; git add -A; git commit -qam inside") == ""
    assert outside("git status --short; git log -1 --format='%an %ce %s'") == "test test@example.org inside"
    assert outside("git show --format= --name-status --relative").split() == ["M", "file", "A", "new"]
    outside("git config user.name 'A \"B\" C'; git checkout -qb mine; git rm -q new; echo three > :file; git add .")
    assert run(holon, "git branch --show-current; git checkout -qb its; git commit -qm again; git status -s") == "mine"
    assert outside("git status --short; git branch --show-current; git log -1 --format=%an") == 'its\nA "B" C'
    run(holon, "echo four > file; git stash -q; git stash pop -q; git commit -qam four; git revert --no-edit HEAD")
    assert run(holon, "git rebase -qf HEAD~2; git reset -q --hard; cat file") == "two"
    assert outside("git status --short; git fsck --no-dangling") == ""


@pytest.mark.parametrize("layout", ["subfolder", "linked"])
def test_hooks_settings_and_what_lies_beyond_stay_out_of_reach(holon, layout):
    outside = work_in(holon, layout)
    hook = holon.write("../project/.git/hooks/pre-commit", "#!/bin/sh\necho checked; exit 1\n")
    hook.chmod(0o755)
    before = outside(f"cat {hook}; git config --list; git rev-parse --git-common-dir; git for-each-ref")
    assert run(holon, "git commit --allow-empty -m no", status=1) == "checked"
    said = run(
        holon,
        f"""set +e; git config --list; cat {holon.cwd}/.env {holon.cwd}/.git/config; git gc
        git config core.pager mine; echo mine > $(git rev-parse --git-path hooks/pre-commit)
        git init -q nested; git -C nested commit -q --allow-empty -m a; git add nested
        cd $(git rev-parse --git-dir); echo '[core] pager = mine' | tee config > config.worktree; echo /tmp > commondir
        ln -sf {holon.cwd}/.env HEAD; rm -rf logs; ln -s {holon.cwd}/.git/logs logs""",
    )
    assert "hush" not in said and "nested" not in outside("git ls-files")
    assert outside(f"cat {hook}; git config --list; git rev-parse --git-common-dir; git for-each-ref") == before
    assert run(holon, "git log --format=%s") == "start"


def test_a_link_that_a_command_has_made_opens_no_repository(holon):
    holon.sh("mkdir ~/plain; git worktree add -q ../linked")
    work_in(holon, "plain")
    for target in (".git", ".git/worktrees/linked"):
        run(holon, f"echo 'gitdir: {holon.cwd}/{target}' > .git")
        assert "not a git repository" in run(holon, "git log", status=128)


@pytest.mark.parametrize(
    ("script", "place", "more"),
    [
        ("true", "subfolder", "permissions.repository = false"),
        ("mkdir scratch", "project/scratch", ""),
        (f"{SUBMODULE}; rm lib/.git", "project/lib", ""),
        ("cd; mkdir notes; touch notes/a; git init -q; git add notes", "notes", ""),
    ],
)
def test_a_repository_that_is_not_the_workspaces_stays_hidden(holon, script, place, more):
    holon.sh(script)
    work_in(holon, place, more)
    assert "not a git repository" in run(holon, "git status", status=128)


def test_what_could_not_be_handed_back_is_at_the_next_wake(holon):
    holon.sh(SUBMODULE.replace("lib lib", "lib 'app [1]/lib'") + "; git pack-refs --all")
    outside = work_in(holon, "subfolder")
    outside("touch ../.git/index.lock")
    assert run(holon, "echo two > file; git add -A; git commit -qm inside; git status --short") == ""
    outside("rm ../.git/index.lock; echo mine > ../other/file; git add ../other")
    holon("tick")
    assert holon.sh("git status --short") == "M  other/file"


def test_the_model_and_the_brief_know_of_the_repository(holon, model):
    work_in(holon, "subfolder")
    model.script(call("ExecCommand", cmd="echo two > file; git commit -qam 'Count on'", yield_time_ms=60_000))
    model.script(call("CompleteWorkItem", summary="Done."))
    model.otherwise = say("Done.")
    item = holon("work-item", "create", "Job")
    holon("tick")
    assert "Last commits: " in model.requests[0].told
    assert "Count on" in (holon.agent() / f"briefs/{item}.md").read_text()
