"""What the model's provider would bill, for the requests that Holon and nanobot really send."""

import os
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial

from benchmarks import BenchError
from benchmarks.bench import Bench, attempt
from benchmarks.billing.caching import Usage
from benchmarks.billing.clock import Clock
from benchmarks.billing.scripts import QuietTimer, Script, Session, TalkingTimer
from benchmarks.billing.server import Charge, Server
from benchmarks.billing.subjects import INTERVAL, Holon, Nanobot, Subject
from benchmarks.report import Outcome, Row, against, at_least

STEPS = 200
DAYS, QUICK_DAYS = 30, 3
FIRINGS_PER_DAY = 86_400 // INTERVAL

Work = Callable[[Subject], list[Charge]]
Bills = dict[str, list[Charge] | str]  # by program; the text says why there is none


def cost(bench: Bench) -> Iterator[Row]:
    """The bill for a 200-step coding session, and for 30 days of a 15-minute timer."""
    days = QUICK_DAYS if bench.quick else DAYS
    works: list[Work] = [partial(_watch, QuietTimer, days), partial(_watch, TalkingTimer, days), _code]
    quiet, talking, session = _bills(bench, works)
    yield from _session_rows(session)
    yield from _timer_rows("Quiet timer", quiet, days, has_targets=True)
    yield from _timer_rows("Timer with a one-line reply", talking, days, has_targets=False)


def _bills(bench: Bench, works: list[Work]) -> list[Bills]:
    """The runs may share the machine, since each has a clock of its own."""
    kinds: list[type[Subject]] = [Holon, Nanobot] if bench.with_peers else [Holon]
    pool = ThreadPoolExecutor(len(os.sched_getaffinity(0)))

    def start(work: Work, kind: type[Subject]) -> Future[list[Charge]]:
        return pool.submit(work, kind(bench.venvs, bench.scratch))

    try:
        runs = [{kind.name: start(work, kind) for kind in kinds} for work in works]
        return [{name: attempt(run.result) for name, run in each.items()} for each in runs]
    finally:
        pool.shutdown(wait=False, cancel_futures=True)  # or Ctrl+C would wait for them all


def _code(subject: Subject) -> list[Charge]:
    script = Session(subject.dialect, STEPS)
    script.prepare(subject.workspace)
    return _bill(subject, script, subject.code)


def _watch(kind: type[Script], days: int, subject: Subject) -> list[Charge]:
    firings = days * FIRINGS_PER_DAY
    return _bill(subject, kind(subject.dialect, firings), partial(subject.watch, firings=firings))


def _bill(subject: Subject, script: Script, work: Callable[[str], None]) -> list[Charge]:
    """Only for the whole of the work, since a program that stopped early would look cheap."""
    with Server(script, Clock(subject.home)) as server:
        try:
            work(server.url)
        finally:
            server.shutdown()
    if server.refusals:
        raise BenchError(server.refusals[0])
    if script.steps != script.wanted_steps:
        raise BenchError(f"it took {script.steps} steps instead of {script.wanted_steps}: {subject.state()}")
    return server.charges


def _session_rows(bills: Bills) -> Iterator[Row]:
    name = f"Session of {STEPS} steps"
    finished = _each(bills, lambda charges: charges[-1].step)
    yield at_least(f"{name}: steps under default limits", Holon.name, "", finished[Holon.name], STEPS)
    cached = _each(bills, lambda charges: _total(charges).read / _total(charges).input)
    yield at_least(f"{name}: input read from the cache", Holon.name, "%", cached.pop(Holon.name), 0.9)
    yield from _rows(f"{name}: input read from the cache", "%", cached)
    yield from _rows(f"{name}: cost", "$", _each(bills, lambda charges: _total(charges).dollars))
    yield from _rows(f"{name}: requests", "", _each(bills, len))
    yield from _rows(f"{name}: input tokens", "", _each(bills, lambda charges: _total(charges).input))
    yield from _rows(f"{name}: growth in tokens a step", "", _each(bills, _growth))


def _timer_rows(name: str, bills: Bills, days: int, *, has_targets: bool) -> Iterator[Row]:
    first, last = (_each(bills, partial(_cost_of_day, day)) for day in (1, days))
    whole = _each(bills, lambda charges: _total(charges).dollars)
    yield from _rows(f"{name}: day 1", "$", first)
    if has_targets:
        ours, day_1 = {Holon.name: last.pop(Holon.name)}, {"day 1": first[Holon.name]}
        yield against(f"{name}: day {days}", "$", ours, day_1, 1.2, "its day 1")[0]
    yield from _rows(f"{name}: day {days}", "$", last)
    if has_targets:
        ours = {Holon.name: whole.pop(Holon.name)}
        yield from against(f"{name}: {days} days", "$", ours, whole, 0.25, "nanobot")
    else:
        yield from _rows(f"{name}: {days} days", "$", whole)
    yield from _rows(f"{name}: requests", "", _each(bills, len))


def _each(bills: Bills, figure: Callable[[list[Charge]], float]) -> dict[str, Outcome]:
    return {name: bill if isinstance(bill, str) else [figure(bill)] for name, bill in bills.items()}


def _rows(measure: str, unit: str, outcomes: dict[str, Outcome]) -> list[Row]:
    return [Row(measure, subject, outcome, unit) for subject, outcome in outcomes.items()]


def _total(charges: list[Charge]) -> Usage:
    return sum((charge.usage for charge in charges), Usage())


def _cost_of_day(day: int, charges: list[Charge]) -> float:
    """A day is 96 firings, with the chores that follow them."""
    return _total([charge for charge in charges if max(charge.step - 1, 0) // FIRINGS_PER_DAY == day - 1]).dollars


def _growth(charges: list[Charge]) -> float:
    """Over the first steps, before any summary has shortened the history."""
    steps = 40
    return (charges[steps].usage.input - charges[0].usage.input) / steps
