"""Give a model some jobs, each in a scratch home, and print a Markdown table of how it did.

The key is read from PROVIDER_API_KEY, such as ANTHROPIC_API_KEY. The model's commands run as you, with no sandbox.
"""

import argparse
import math
import signal
import sys
from contextlib import closing
from dataclasses import replace
from datetime import timedelta
from pathlib import Path

from benchmarks import processes
from evals import EvalError, report
from evals.budget import Budget
from evals.jobs import JOBS
from evals.report import Result
from evals.running import run_job
from evals.scripted import ScriptedModel
from evals.subject import Subject

FREE = {"input": 0.0, "output": 0.0}


def main() -> int:
    """Exit 1 if a job could not be judged. A failed job is a result."""
    options = _parse()
    processes.adopt_orphans()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the daemon is ended then too
    subject = Subject(options.model, options.base_url, options.api, options.price, timedelta(minutes=options.minutes))
    if options.scripted:
        subject = Subject("scripted/model", "http://127.0.0.1", None, options.price or FREE, subject.patience)
    budget = Budget(options.cap, subject.dearest_request())
    if budget.is_spent:
        raise EvalError(f"one request may cost ${budget.dearest_request:.2f}; give a --cap over {budget.reserve:.2f}")
    results: list[Result] = []
    try:
        for name in options.only:
            print(f"{name}: ", end="", file=sys.stderr, flush=True)
            results.append(_run(name, subject, budget, options))
            print(results[-1].status, file=sys.stderr)
    finally:  # what has been paid for is shown even after Ctrl+C
        if results:
            print(f"\n{subject.model}\n\n{report.table(results)}")
    return int(any(result.status == "not judged" for result in results))


def _run(name: str, subject: Subject, budget: Budget, options: argparse.Namespace) -> Result:
    if not options.scripted:
        return run_job(name, subject, budget, options.keep)
    script = JOBS[name].right() if options.scripted == "right" else JOBS[name].wrong()
    with closing(ScriptedModel(script)) as model:
        return run_job(name, replace(subject, base_url=model.url), budget, options.keep)


def _parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="python -m evals",
        description=__doc__,
        epilog="jobs:\n" + "\n".join(f"  {name:16}{job.__doc__}" for name, job in JOBS.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("--model", metavar="PROVIDER/MODEL", help="`make eval MODEL=…` gives this")
    add("--base-url", metavar="URL", help="for a server of your own")
    add("--api", choices=("openai-chat", "openai-responses", "anthropic"), help="of that server (default: the first)")
    add("--price", type=_price, metavar="INPUT,OUTPUT", help="dollars for a million tokens, if Holon knows no price")
    add("--cap", type=_amount, default=10, metavar="DOLLARS", help="for the whole run (default: 10)")
    add("--only", type=_jobs, default=list(JOBS), metavar="JOB,…", help="run these jobs alone")
    add("--minutes", type=_amount, default=30, metavar="N", help="for each job, the model's time too (default: 30)")
    add("--keep", type=Path, metavar="DIR", help="keep each job's home, project and transcript in DIR/JOB")
    add("--scripted", choices=("right", "wrong"), help="in place of a model, follow each job's script")
    options = parser.parse_args()
    if bool(options.model) == bool(options.scripted):
        parser.error("give either a model, as in `make eval MODEL=anthropic/claude-sonnet-5-6`, or --scripted")
    if options.model and not all(options.model.partition("/")):
        parser.error(f"write the model as PROVIDER/MODEL, such as local/{options.model.strip('/')}")
    if not 0.1 <= options.minutes <= 24 * 60:
        parser.error("--minutes must be from 0.1 to 1440")
    if taken := [name for name in options.only if options.keep and (options.keep / name).exists()]:
        parser.error(f"{options.keep / taken[0]} exists already; give --keep another folder")
    return options


def _jobs(text: str) -> list[str]:
    if unknown := set(text.split(",")) - set(JOBS):
        raise argparse.ArgumentTypeError(f"no job {min(unknown)!r}; choose from {', '.join(JOBS)}")
    return list(dict.fromkeys(text.split(",")))


def _amount(text: str) -> float:
    try:
        if 0 <= float(text) < math.inf:
            return float(text)
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"{text!r} is not a number of 0 or more")


def _price(text: str) -> dict[str, float]:
    if text.count(",") != 1:
        raise argparse.ArgumentTypeError("give two prices, such as 3,15")
    return dict(zip(FREE, map(_amount, text.split(",")), strict=True))


if __name__ == "__main__":
    try:
        sys.exit(main())
    except EvalError as error:
        sys.exit(f"eval: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
