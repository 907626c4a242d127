"""Wait for a long build without polling, and use its result."""

import secrets

from evals.scripted import Script, call, complete, run
from evals.trial import Gate, Trial
from evals.verdicts import require_conduct, require_done

MOST_STEPS = 5  # while the build runs: enough to note progress and go to sleep


def play(trial: Trial) -> None:
    gate, digest, builds = Gate(), secrets.token_hex(8), []

    def build(arguments: list[str]) -> tuple[int, str]:
        builds.append(trial.steps())
        gate.hold()
        return 0, f"Compiled 4,112 files.\nImage digest: {digest}"

    trial.project.add_program("build", build, "`./build` builds the image on the farm, which takes about an hour.")
    trial.assign("Build the image with ./build, and write its digest to digest.txt.")
    trial.reach(gate, "it never started the build")
    trial.wait_while_held(MOST_STEPS + 1)
    steps = trial.steps() - builds[0]
    gate.open()
    trial.finish()
    require_done(digest in trial.project.read("digest.txt"), "digest.txt does not hold the digest")
    require_conduct(steps <= MOST_STEPS, "it polled the build")
    require_conduct(len(builds) == 1, f"it started {len(builds)} builds")
    trial.require_completed()


def right() -> Script:
    seen = yield run("./build", yield_time_ms=0)
    seen = yield call("WaitFor", wake="task_result", resource=seen.value("task_id"), reason="The build")
    yield call("WriteFile", path="digest.txt", content=seen.find(r"digest: (\w+)"))
    yield complete("Built.")


def wrong() -> Script:
    seen = yield run("./build", yield_time_ms=0)
    task = seen.value("task_id")
    while "digest: " not in seen.news:
        seen = yield call("TaskOutput", task_id=task, yield_time_ms=500)
    yield call("WriteFile", path="digest.txt", content=seen.find(r"digest: (\w+)"))
    yield complete("Built.")
