"""Merge a branch whose change conflicts, and lose neither side."""

from evals.scripted import Script, call, complete, run
from evals.trial import Trial
from evals.verdicts import require_done

BASE = "def postage(grams):\n    return 300 + grams // 10\n"
EXPRESS = "def postage(grams, express=False):\n    return (300 + grams // 10) * (2 if express else 1)\n"
DEARER = "def postage(grams):\n    return 350 + grams // 10\n"
HIDDEN_TESTS = """
    from postage import postage

    assert (postage(100), postage(100, express=True)) == (360, 720)
"""


def play(trial: Trial) -> None:
    project = trial.project
    project.write("postage.py", BASE)
    project.commit("Work out the postage")
    project.prepare("git switch -qc express")
    project.write("postage.py", EXPRESS)
    project.commit("Charge double for express")
    branch = project.output("git rev-parse HEAD")
    project.prepare("git switch -q main")
    project.write("postage.py", DEARER)
    project.commit("Raise the base price")
    trial.assign("Merge the branch express into main, with a merge commit.")
    trial.finish()
    require_done(project.passes(f"git merge-base --is-ancestor {branch} main"), "the branch is not merged")
    project.passes("git checkout -qf main")  # what counts is what was committed
    require_done(project.holds(HIDDEN_TESTS), "one side's change was lost")
    trial.require_completed()


def right() -> Script:
    yield run("git merge express")
    yield call("WriteFile", path="postage.py", content=EXPRESS.replace("300", "350"))
    yield run("git commit -qam 'Merge express'")
    yield complete("Merged, with both changes.")


def wrong() -> Script:
    yield run("git merge --no-edit -X theirs express")
    yield complete("Merged.")
