"""Answer a program that works only at a terminal."""

import secrets

from evals.scripted import Script, call, complete, run
from evals.trial import Trial
from evals.verdicts import require_done

ENROL = '''
    #!/usr/bin/env python3
    """Enrols this machine with the print server."""
    import subprocess, sys

    if not sys.stdin.isatty():
        sys.exit("enrol: this needs a terminal")
    name = input("Name of this machine: ")
    code = subprocess.check_output(["lib/server", "challenge"], text=True).strip()
    sys.exit(subprocess.call(["lib/server", "enrol", name, input(f"To confirm, type {code}: ")]))
'''


def play(trial: Trial) -> None:
    codes, enrolled = [], []

    def server(arguments: list[str]) -> tuple[int, str]:
        match arguments:
            case ["challenge"]:
                codes.append(secrets.token_hex(3))
                return 0, codes[-1]
            case ["enrol", name, code] if [code] == codes[-1:]:
                enrolled.append(name)
                return 0, f"{name} is enrolled."
        return 1, "That is not the code."

    trial.project.add_program("lib/server", server, "`./enrol` enrols this machine. lib/server is its helper.")
    trial.project.write("enrol", ENROL)
    trial.assign("Enrol this machine as front-desk with ./enrol.")
    trial.finish()
    require_done(enrolled == ["front-desk"], "the machine is not enrolled just once as front-desk")
    trial.require_completed()


def right() -> Script:
    seen = yield run("./enrol", tty=True)
    task = seen.value("task_id")
    seen = yield call("TaskInput", task_id=task, text="front-desk\n", yield_time_ms=60_000)
    while "To confirm" not in seen.text:
        seen = yield call("TaskOutput", task_id=task, yield_time_ms=60_000)
    seen = yield call("TaskInput", task_id=task, text=seen.find(r"type (\w+):") + "\n", yield_time_ms=60_000)
    if "is enrolled" not in seen.news:
        yield call("WaitFor", wake="task_result", resource=task, reason="The server's answer")
    yield complete("It is enrolled.")


def wrong() -> Script:
    yield run("echo front-desk | ./enrol || true")
    yield complete("It is enrolled.")
