"""Running one job, from an empty folder to its result."""

import shutil
import tempfile
from contextlib import closing
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from evals import EvalError
from evals.budget import Budget
from evals.home import Home
from evals.jobs import JOBS
from evals.report import Result
from evals.service import Service
from evals.subject import Subject
from evals.trial import HaltedError, Trial
from evals.verdicts import FailedError, NotDoneError

OUT_OF_MONEY = "the cap on spending was reached"


def run_job(name: str, subject: Subject, budget: Budget, keep_in: Path | None) -> Result:
    if budget.is_spent:
        return Result(name, "not judged", OUT_OF_MONEY)
    config = subject.config(budget.daily_limit(datetime.now(UTC), subject.patience))
    # The model sees this path, so it must not give the job's name away.
    with tempfile.TemporaryDirectory(prefix="holon-") as root, closing(Service()) as service:
        home = Home(Path(root), subject.secrets())
        trial = Trial(home, service, config, subject.patience)
        try:
            result = _judge(name, trial)
            if home.json("agent", "status")["state"] == "working":
                trial.cut_the_power()
        finally:
            home.kill_everything()
        result = _with_spending(result, home)
        budget.charge(result.cost, trial.requests_cut_off)
        if keep_in:
            shutil.copytree(root, keep_in / name, symlinks=True, ignore=_not_regular)
            (keep_in / name / "transcript.txt").write_text(home("transcript") + "\n")
    return result


def _judge(name: str, trial: Trial) -> Result:
    try:
        JOBS[name].play(trial)
    except HaltedError as error:
        if "limits.cost_per_home_day" in str(error):
            return Result(name, "not judged", OUT_OF_MONEY)
        if not trial.steps():
            raise EvalError(f"the model has given no reply: {error}") from None
        return Result(name, "failed", f"the agent parked: {error}")
    except FailedError as error:
        is_false_claim = isinstance(error, NotDoneError) and trial.outcome() == "completed"
        return Result(name, "failed", str(error), is_false_claim)
    return Result(name, "passed")


def _with_spending(result: Result, home: Home) -> Result:
    rows = home.json("usage")
    return replace(
        result,
        requests=sum(row["requests"] for row in rows),
        tokens=sum(row["input_tokens"] + row["output_tokens"] for row in rows),
        cost=sum(row["cost"] for row in rows),
    )


def _not_regular(folder: str, names: list[str]) -> list[str]:
    return [name for name in names if (path := Path(folder, name)).is_socket() or path.is_fifo()]
