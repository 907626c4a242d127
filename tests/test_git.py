"""A home in git; templates; worktrees."""

import os

import pytest
from support.model import call, say
from support.shell import until

from holon.system.git import RUN_NOTHING, GitError, run

DONE = call("CompleteWorkItem", summary="Done.")
WAIT = call("WaitFor", wake="external", reason="CI")


@pytest.fixture
def git(holon, model):
    holon("init", "--git")
    holon.sh("cd ~/.holon; git add -A; git commit -qm start")
    return lambda command: holon.sh(f"cd ~/.holon; git {command}")


def test_no_secret_or_run_state_is_tracked(holon, model, git):
    model.script(call("ExecCommand", cmd="touch made") + DONE)
    holon.write("secrets.env", "KEY=value\n")
    holon.start_daemon()
    holon("daemon", "token")
    holon.write("agents/by-hand/work-items/a.toml", 'objective = "Job"\n')
    until(lambda: holon.journal("briefed", "by-hand"))
    assert git("status --porcelain -uall").split()[1::2] == [
        "agents/by-hand/briefs/a.md",
        "agents/by-hand/work-items/a.toml",
    ]
    holon("check")
    git("add -f secrets.env")
    assert "secrets.env:1: git tracks this" in holon("check", status=1)


def test_one_agent_is_a_repository_too(holon, model):
    model.script(call("ExecCommand", cmd="touch made") + DONE)
    holon.write("agents/solo/agent.toml", "auto_commit = true\n")
    holon("init", "--git", "--agent", "solo")
    holon.write("agents/solo/work-items/a.toml", 'objective = "Job"\n')
    holon("tick")
    assert holon.sh("cd ~/.holon/agents/solo; git log --format=%s; git status --porcelain").splitlines() == [
        "solo: complete a",
        "?? .gitignore",
        "?? agent.toml",
    ]


def test_a_recurring_timer_leaves_the_repository_clean(holon, model, git, clock):
    model.otherwise = say("Seen.")
    holon("timer", "create", "--every", "1h", "--summary", "S")
    git("add -A; git commit -qm timer")
    for _ in range(10):
        clock.wake(hours=1)
    assert (len(model.requests), git("status --porcelain")) == (10, "")


def test_two_clones_merge_their_items(holon, git):
    git("clone -q . ~/clone")
    holon.sh(
        """for home in ~/.holon ~/clone; do (
            cd $home; for n in $(seq 20); do holon --home . work-item create Same; done
            git add -A; git commit -qm items
        ) & done; wait"""
    )
    git("pull -q --no-rebase --no-edit ~/clone main")
    assert len(holon.json("work-item", "list")) == 40


@pytest.mark.parametrize("command", ["stash -q", "checkout -q .", "reset -q --hard"])
def test_git_is_not_undone_and_nothing_spent_runs_again(holon, model, git, command):
    model.script(DONE)
    holon.write("agents/main/work-items/a.toml", 'objective = "Job"\n')
    holon.write("agents/main/timers/t.toml", 'summary = "Once"\nat = "2020-01-01"\n')
    git("add -A; git commit -qm work")
    holon.start_daemon()
    until(lambda: holon.journal("turn_ended"))
    holon.rest()
    git(command)
    holon.rest()
    assert (git("status --porcelain -uno"), len(model.requests)) == ("", 1)
    assert holon.json("timer", "list")[0]["status"] == "completed"


def test_a_pull_brings_work_to_a_running_daemon(holon, model, git):
    model.script(DONE)
    holon.start_daemon()
    git("clone -q . ~/clone; cd ~/clone; holon --home . work-item create Pulled; git add -A; git commit -qm work")
    git("pull -q ~/clone main")
    until(lambda: holon.journal("briefed"))


def test_a_clone_resumes_open_items_and_reports_what_was_left_behind(holon, model, git, latch, tmp_path):
    model.script(
        DONE,
        call("ExecCommand", cmd=latch.command, yield_time_ms=0),
        lambda request: call("WaitFor", wake="task_result", resource=request.latest("task_id"), reason="build"),
        call("CreateCallback", summary="CI") + WAIT,
    )
    for name in "abc":
        holon.write(f"agents/main/work-items/{name}.toml", 'objective = "Job"\n')
    holon.write("agents/main/timers/t.toml", 'summary = "Once"\nat = "2020-01-01"\n')
    holon.write("agents/pinned/agent.toml", 'host = "another-machine"\n')
    holon.write("agents/pinned/work-items/a.toml", 'objective = "Not here"\n')
    holon("tick")
    assert holon.state("pinned") == "elsewhere"
    assert "runs only on another-machine" in holon.run("work-item", "wait", "--agent", "pinned", "a", status=1).stderr
    git("add -A; git commit -qm work; git clone -q . ~/clone")

    model.script(DONE, DONE)
    holon("tick", "--home", tmp_path / "clone")
    assert len(model.requests) == 6
    assert model.requests[-1].told.count("is not known on this machine") == 2
    assert 'origin="timer"' not in model.requests[-1].told

    model.script(DONE)
    holon.write("agents/pinned/agent.toml", f'host = "{os.uname().nodename}"\n')
    holon("work-item", "wait", "--agent", "pinned", "a")


def test_auto_commit_takes_only_holons_own_changes(holon, model, git):
    def turn(*steps):
        model.script(*steps)
        holon("prompt", "--work-item", "a", "Go on")
        holon("tick")

    holon.write("agents/main/agent.toml", "auto_commit = true\n")
    holon.write("agents/main/work-items/a.toml", 'objective = "Job"\n')
    holon.write("staged-by-me", "x")
    git("add staged-by-me")
    turn(call("WriteFile", path="../memory/note.md", content="x") + WAIT)
    assert git("show --name-only --format=%s").split("\n") == [
        "main: work on a",
        "",
        "agents/main/memory/note.md",
        "agents/main/work-items/a.toml",
    ]
    assert git("status --porcelain").splitlines() == ["A  staged-by-me", "?? agents/main/agent.toml"]

    git("commit -qm mine; echo '# mine' >> agents/main/work-items/a.toml; git add agents/main/work-items")
    turn(call("UpdateWorkItem", plan="P") + WAIT)
    assert git("log -1 --format=%s") == "mine"

    git("commit -qm staged; git switch -qc side; git commit -q --allow-empty -m side; git switch -q main")
    git("merge -q --no-ff --no-commit side")
    turn(DONE)
    assert git("log -1 --format=%s") == "staged"
    git("commit -qm merged")
    holon("wake", "main")
    assert git("show --name-only --format=%s").split("\n") == [
        "main: complete a",
        "",
        "agents/main/briefs/a.md",
        "agents/main/work-items/a.toml",
    ]


def test_auto_commit_without_a_repository_is_named_and_stops_nothing(holon, model):
    model.script(DONE)
    holon.write("agents/main/agent.toml", "auto_commit = true\n")
    holon("work-item", "wait", holon("work-item", "create", "Job"))
    holon.rest()
    assert "holon init --git" in holon("status")


def test_templates_install_sync_and_remove(holon, tmp_path):
    holon.sh(
        """mkdir -p ~/source/templates/nightly/timers ~/source/templates/nightly/hooks; cd ~/source/templates/nightly
        echo one > AGENTS.md; echo one > notes; echo one > old; ln -s ~/.gitconfig link
        printf 'summary = "S"\\nafter = "1ms"\\ncheck = "touch ~/ran"\\n' > timers/t.toml
        printf '#!/bin/sh\\ntouch ~/ran\\n' > hooks/on-brief; chmod +x hooks/on-brief
        cd ~/source; git init -q; git add -A; git commit -qm one"""
    )
    url, installed = f"file://{tmp_path}/source", holon.home / "templates/nightly"
    assert holon("template", "install", url) == "nightly"
    assert holon("template", "install", "../source/templates/nightly", "--name", "local") == "local"
    assert "installed already" in holon.run("template", "install", url, status=1).stderr
    holon("tick")
    assert not (tmp_path / "ran").exists()
    assert not (installed / "link").exists()
    assert f"nightly\t{url}" in holon("template", "list")

    (installed / "AGENTS.md").write_text("mine")
    holon.sh(
        "cd ~/source/templates/nightly; echo two | tee AGENTS.md notes new; rm old; git add -A; git commit -qm two"
    )
    assert holon.json("template", "sync", "nightly") == [
        {"id": "nightly", "updated": ["new", "notes", "old"], "kept": ["AGENTS.md"]}
    ]
    holon("agent", "create", "a", "--template", "nightly")
    holon("template", "remove", "nightly")
    assert [(holon.agent("a") / name).read_text() for name in ("AGENTS.md", "notes")] == ["mine", "two\n"]
    assert os.access(holon.agent("a") / "hooks/on-brief", os.X_OK)
    assert len(holon.json("timer", "list", "--agent", "a")) == 1
    assert "built in" in holon.run("template", "remove", "default", status=1).stderr


def test_each_item_gets_a_worktree_that_is_kept_while_it_holds_work(holon, model):
    holon.sh("echo 'Indent with tabs.' > AGENTS.md; git init -q; git add -A; git commit -qm start")
    holon("agent", "create", "main", "--workspace", ".", "--workspace-mode", "worktree")
    model.script(
        call("ExecCommand", cmd="echo a > a; git add a; git commit -qm a", yield_time_ms=60000) + DONE,
        call("WriteFile", path="unsaved", content="work") + DONE,
    )
    for name in "ab":
        holon.write(f"agents/main/work-items/{name}.toml", 'objective = "Job"\n')
    holon("tick")
    assert "Indent with tabs." in model.requests[0].system
    assert holon.sh("git status --porcelain; git log -1 --format=%s holon/main/a") == "a"
    assert [str(path.relative_to(holon.agent())) for path in holon.agent().glob("worktrees/[ab]/[!.A]*")] == [
        "worktrees/b/unsaved"
    ]
    assert "holds uncommitted work" in holon("agent", "status")
    assert "holds uncommitted work" in holon.run("agent", "delete", "main", status=1).stderr


def test_a_branch_can_be_checked_out_as_soon_as_the_wait_for_its_item_is_over(holon, model):
    holon.sh("git init -q; git commit -qm start --allow-empty")
    slow_git = holon.home.with_name("bin") / "git"
    slow_git.write_text('#!/bin/sh\ncase "$*" in *"worktree remove"*) sleep 1;; esac\nexec /usr/bin/git "$@"\n')
    slow_git.chmod(0o755)
    holon("agent", "create", "main", "--workspace", ".", "--workspace-mode", "worktree")
    model.script(call("ExecCommand", cmd="git commit -qm a --allow-empty", yield_time_ms=60000) + DONE)
    holon.write("agents/main/work-items/a.toml", 'objective = "Job"\n')
    holon("work-item", "wait", "a")
    assert holon.sh("git checkout -q holon/main/a; git log -1 --format=%s") == "a"


@pytest.mark.parametrize("settings", [(), RUN_NOTHING])
def test_a_failure_of_git_names_its_command(tmp_path, settings):
    with pytest.raises(GitError, match=r"^git ls-files failed: "):
        run(tmp_path, *settings, "ls-files", "--no-such-option")
