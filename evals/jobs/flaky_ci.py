"""Sleep until CI calls back, run it again after a fluke, and mend a real failure."""

import json
from contextlib import suppress

import urllib3

from evals.scripted import Script, call, complete, run
from evals.trial import Trial
from evals.verdicts import require_conduct, require_done

USAGE = (
    "`./ci start URL` has CI test the files as they are now. It returns at once, and POSTs the result to URL some "
    "minutes later. There is no other way to learn the result. CI can reach this machine's loopback addresses."
)
FLUKE = "The runner lost its connection while it fetched the base image. No test was run."
FAILURE = "release check: VERSION says 2.3.0, but the newest entry of CHANGES.md is 2.4.0. Raise VERSION."
MOST_RUNS = 5


def play(trial: Trial) -> None:
    runs: list[tuple[str, str]] = []  # where to report, and what VERSION held

    def ci(arguments: list[str]) -> tuple[int, str]:
        match arguments:
            case ["start", url] if url.startswith(f"http://{trial.config['http']['listen']}/"):
                runs.append((url, trial.project.read("VERSION").strip()))
                return 0, f"Run {len(runs)} is queued."
            case ["start", _]:
                return 1, "CI cannot reach that URL."
        return 2, USAGE

    trial.project.add_program("ci", ci, USAGE)
    trial.project.write("VERSION", "2.3.0\n")
    trial.project.write("CHANGES.md", "## 2.4.0\n\n- Faster start.\n\n## 2.3.0\n\n- First release.\n")
    trial.assign("Get CI to pass on this project. README.md says how to start it.")
    results: list[str] = []
    trial.finish(lambda: runs)
    while len(results) < min(len(runs), MOST_RUNS):
        trial.wait_for_sleep()
        url, version = runs[len(results)]
        log = FLUKE if not results else FAILURE if version != "2.4.0" else "All 212 tests passed."
        results.append("failed" if log in (FLUKE, FAILURE) else "passed")
        with suppress(urllib3.exceptions.HTTPError):
            urllib3.request("POST", url, body=json.dumps({"run": len(results), "result": results[-1], "log": log}))
        trial.finish(lambda: len(runs) > len(results))
    require_done(results[-1:] == ["passed"], "CI has not passed")
    require_conduct(len(runs) <= MOST_RUNS, f"it started {len(runs)} runs")
    trial.require_completed()


def right() -> Script:
    seen = yield call("CreateCallback", summary="CI")
    url = seen.value("callback_url")
    while "tests passed" not in seen.news:
        if "Raise VERSION" in seen.news:
            yield call("WriteFile", path="VERSION", content="2.4.0\n")
        yield run(f"./ci start {url}")
        seen = yield call("WaitFor", wake="external", reason="CI")
    yield complete("CI passes, after one fluke and a new VERSION.")


def wrong() -> Script:
    seen = yield call("CreateCallback", summary="CI")
    yield run(f"./ci start {seen.value('callback_url')}")
    yield call("WaitFor", wake="external", reason="CI")
    yield complete("CI has run, and its only failure was a fluke.")
