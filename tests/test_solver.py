"""The `solver` template against a stand-in for GitHub. tests/system has it against a real Gitea."""

import shutil
import time
from contextlib import closing

import pytest
from support.github import TOKEN, GitHub
from support.shell import until
from support.solver import Solver, commit, execute, merge_command, wait_as_told

LATER = "2027-03-04T09:00:30Z"


@pytest.fixture
def github(holon):
    with closing(GitHub(holon)) as github:
        yield github


@pytest.fixture
def solver(holon, github):
    return Solver(holon).create(github.url, TOKEN, FORGE="github")


@pytest.fixture
def submitted(solver, github):
    github.add_issue()
    solver.watch()
    solver(f"{commit('fixed')} && solver submit --title Fix --body Why")


def test_only_a_writers_label_on_an_unchanged_issue_gives_work(solver, github):
    wanted = github.add_issue()
    github.events[wanted][:0] = [{"event": "subscribed"}] * 100
    github.add_issue(labelled_by="outsider")
    github.add_issue(labelled_by="somebody[bot]")
    github.edited_at[edited := github.add_issue()] = LATER
    github.events[github.add_issue()].append({"event": "renamed", "created_at": LATER})
    github.edited_at[github.add_issue(user={"login": "maintainer"})] = LATER
    for _ in range(100):
        github.add_issue(pull_request={"url": "a pull request"})
    github.comment(wanted, "maintainer", "Look at `state`")
    github.comment(wanted, "outsider", "Unvetted")
    assert "changed since it was labelled: #4, #5;" in solver.watch(status=2)
    assert [name.split("-")[2] for name in solver.items()] == ["1", "6"]

    github.issues[wanted]["body"] = "Unvetted"
    github.events[edited].append(github.events[edited][0] | {"created_at": "2027-03-04T09:01:00Z"})
    assert "labelled: #5;" in solver.watch(status=2)
    assert len(solver.items()) == 3
    shown = solver("solver show")
    assert ("> It is broken" in shown, "> Look at `state`" in shown, "Unvetted" in shown) == (True, True, False)


def test_a_watch_that_died_before_noting_its_item_makes_no_second_one(solver, github):
    github.add_issue()
    solver.watch()
    for repeat in (solver.watch, lambda: solver("solver show")):
        (solver.path / "issues/1/item").unlink()
        (solver.path / "workspace/.git/index.lock").touch()
        shutil.rmtree(solver.path / "cache")
        repeat()
        assert solver.items() == [(solver.path / "issues/1/item").read_text().strip()]


def test_only_tested_commits_are_pushed_and_lost_answers_double_nothing(solver, github):
    github.add_issue()
    solver.watch()
    submit = "solver submit --title Fix --body Why"
    assert "commit your change first" in solver(submit, status=2)
    assert "commit or remove" in solver(f"echo x >> state; {submit}", status=2)
    assert "failed with exit status 1" in solver(f"{commit('wrong')}; {submit}", status=2)
    assert github.git("branch", "--list", "solver/*") == ""
    solver(commit("fixed"))
    for command in (submit, "solver reply Done"):
        github.loses_answer_to = "POST"
        assert '"until": "solver sync"' in solver(command, status=75)
        github.loses_answer_to = ""
        solver(command)
    assert ([pull["body"] for pull in github.pulls], len(github.comments[1000])) == (["Why\n\nCloses #1"], 1)
    solver("solver news 0", status=1)  # its own reply is no news


def test_ci_and_review_lead_to_a_merge_of_one_commit(solver, github, submitted):
    assert "CI has not reported yet" in solver("solver news 0", status=1)
    github.log = "collecting\nassert 1 == 2\n##[error]Process completed with exit code 1.\nCleaning up"
    github.check_run("failure")
    told = solver("solver news 0")
    assert ("> assert 1 == 2" in told, "Cleaning" in told, "solver news 1" in told) == (True, False, True)
    assert solver("solver news 0") == told
    github.review("outsider", "CHANGES_REQUESTED", "Unvetted")
    github.review("maintainer", "PENDING", "A draft")
    github.comment(1000, "outsider", "Unvetted")
    solver("solver news 1", status=1)

    github.review("maintainer", "CHANGES_REQUESTED")
    github.line_comments.append({"id": 1, "user": {"login": "maintainer"}, "path": "state", "line": 2, "body": "Tidy"})
    assert "maintainer commented on state:2\n> Tidy" in solver("solver news 1")
    github.review("maintainer", "APPROVED")
    first = github.head
    solver(f"{commit('tidied')} && solver submit")
    merge = f"solver merge {github.url}/pull/1000 {github.head}"
    github.check_run(None)
    github.review("outsider", "APPROVED")
    assert f"CI: pending; {github.head[:10]} has 0 of 1 approvals" in solver(merge, status=2)
    github.check_run("success")
    github.statuses[github.head] = [{"id": 1, "context": "other", "state": "pending"}]
    github.review("maintainer", "APPROVED", "Good")
    solver("solver news 3", status=1)
    github.statuses[github.head][0]["state"] = "success"
    assert merge_command(solver("solver news 3")) == merge

    assert "the pull request is at" in solver(merge.replace(github.head, first), status=2)
    assert "is not merged" in solver("solver verify", status=2)
    solver(f"{merge} && {merge} && solver verify")
    assert [method for method, _, _ in github.served].count("PUT") == 1
    assert "is merged" in solver("solver news 99")


def test_a_merge_waits_while_the_forge_thinks_but_not_when_it_refuses(solver, github, submitted):
    solver.set(APPROVALS=0, CI_SECONDS=0)
    merge = merge_command(solver("solver news 0"))
    github.merge_refusals = ["Squash merges are not allowed on this repository."]
    assert "Squash merges are not allowed" in solver(merge, status=2)

    github.doubts = [None, None, None, False, False]
    github.merge_refusals = ["Please try again later", "Base branch was modified. Review and try the merge again."]
    assert "is merged" in solver(merge)
    assert (github.pulls[0]["merged"], github.doubts, github.merge_refusals) == (True, [], [])


def test_a_merge_that_hides_from_the_approval_is_refused(holon, solver, github, submitted):
    solver.set(APPROVALS=0, CI_SECONDS=0)
    merge = merge_command(solver("solver news 0"))
    holon.tool("PickWorkItem", "--agent", "solver", work_item_id=solver.items()[0])
    hidden = holon.tool("ExecCommand", "--agent", "solver", cmd=f"echo {merge} | sh", yield_time_ms=60_000)
    assert "as a command of its own" in hidden["output"]
    assert holon.tool("ExecCommand", "--agent", "solver", cmd=merge)["status"] == "awaiting_approval"
    assert not github.pulls[0]["merged"]


@pytest.mark.parametrize("how", ["issue closed", "label removed", "pull request closed"])
def test_work_that_is_called_off_goes_no_further(solver, github, submitted, how):
    solver.set(APPROVALS=0, CI_SECONDS=0)
    merge, head = merge_command(solver("solver news 0")), github.head
    subject = github.pulls[0] if how == "pull request closed" else github.issues[1]
    subject |= {"labels": []} if how == "label removed" else {"state": "closed"}
    assert "Called off" in solver("solver news 1")
    assert "not merged" in solver(merge, status=2)
    assert "nothing was pushed" in solver(f"{commit('more')} && solver submit", status=2)
    assert (github.head, len(github.pulls)) == (head, 1)


@pytest.mark.parametrize(
    "refusal",
    [
        (429, {"Retry-After": "600"}),
        (403, {"X-RateLimit-Remaining": "0", "X-RateLimit-Reset": 2**32}),
    ],
)
def test_a_rate_limit_is_waited_out(solver, github, refusal):
    github.refusal = refusal
    assert "rate limit" in solver.watch(status=75)
    github.refusal = None
    solver.watch(status=75)
    assert len(github.served) == 1
    (solver.path / "cache/paused-until").write_text(str(time.time()))
    solver.watch()


def test_faults_say_what_to_do(holon, solver, github, submitted):
    github.refusal = (502, {})
    assert "is down" in solver("solver news 0", status=75)
    github.refusal = (301, {"Location": f"{github.site}/api/elsewhere"})
    assert "check SOLVER_URL" in solver.watch(status=2)
    assert not any("elsewhere" in path for _, path, _ in github.served)
    github.refusal = None
    holon.write("secrets.env", "export SOLVER_TOKEN='expired'\n")
    assert "check SOLVER_TOKEN" in solver("solver news 0")
    holon.write("secrets.env", "")
    assert "add the line SOLVER_TOKEN=" in solver.watch(status=2)
    solver.set(URL="git@example.org:team/project")
    assert "SOLVER_URL is missing or wrong" in solver.watch(status=2)


@pytest.mark.long
def test_watching_and_waiting_cost_no_tokens_and_no_rate_limit(holon, model, clock, solver, github):
    def wake(**duration):
        clock.wake("solver", **duration)
        until(lambda: clock.wake("solver") or not is_busy())

    def is_busy():
        return len(holon.journal("task_started", "solver")) > len(holon.journal("task_ended", "solver"))

    for _ in range(4):
        wake(days=2)
    assert (len(github.served), model.requests) == (3, [])

    github.add_issue()
    model.script(execute(f"{commit('fixed')} && solver submit --title Fix"), wait_as_told)
    wake(minutes=2)
    github.served.clear()
    for _ in range(4):
        wake(hours=12)
    assert (len(model.requests), {status for _, _, status in github.served}) == (2, {304})

    github.comment(1000, "maintainer", "Why?")
    model.script(execute("solver reply Because"), wait_as_told)
    for _ in range(3):
        wake(minutes=2)
    assert (len(model.requests), len(holon.journal("turn_started", "solver"))) == (4, 2)
