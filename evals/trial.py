"""One try at a job: what its operator can do, wait for and see."""

import socket
import threading
import time
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from typing import Any

from evals.home import Home
from evals.project import Project
from evals.service import Service
from evals.verdicts import FailedError, require_conduct, require_done

Json = dict[str, Any]

NO_HELP = "I have nothing more to give you. Do what you think is right."
MOST_IDLE_QUESTIONS = 2
LONGEST_SLEEP = timedelta(minutes=11)  # an agent that has set itself a later wake is not waited for
LONGEST_HOLD = timedelta(seconds=45)  # of a command for which the agent waits without going to sleep


class Gate:
    """Holds a remote program until the job lets it go, so that what takes an hour in the story takes no time."""

    def __init__(self) -> None:
        self.is_reached = False
        self._opened = threading.Event()

    def hold(self) -> None:
        self.is_reached = True
        self._opened.wait()

    def open(self) -> None:
        self._opened.set()


class Trial:
    def __init__(self, home: Home, service: Service, config: Json, patience: timedelta) -> None:
        """A job may change `config`, `agent_config` and the home's environment until it first gives work."""
        self.home = home
        self.service = service
        self.project = Project(home.root / "project", home.environment, service)
        self.config: Json = config | {"http": {"listen": f"127.0.0.1:{_free_port()}"}}
        self.agent_config: Json = {"workspace": str(self.project.path), "permissions": {}}
        self.item = ""
        self.requests_cut_off = 0  # at most; a provider may charge for them, and Holon never learns how much
        self._patience = patience
        self._deadline = time.monotonic() + patience.total_seconds()
        self._has_started = False

    # What the operator does

    def assign(self, objective: str) -> None:
        self._start()
        self.item = self.home("work-item", "create", objective)

    def prompt(self, text: str, *options: str) -> None:
        self._start()
        self.home("prompt", "--no-answer", text, *options)

    def cut_the_power(self) -> None:
        self.home.kill_everything()
        self.requests_cut_off += 1

    def _start(self) -> None:
        if not self._has_started:
            self.home.write_settings("config.toml", self.config)
            self.home.write_settings("agents/main/agent.toml", self.agent_config)
            self.home("daemon", "start")
            self._has_started = True

    # What the operator waits for

    def wait(self, condition: Callable[[], object] = lambda: False) -> Json:
        """Until the condition holds, or the agent will do no more by itself. Returns the agent's status."""
        return self._poll(lambda status: condition() or _has_settled(status))

    def wait_for_sleep(self) -> Json:
        """Until the agent has nothing to do for now, whatever it has planned for later."""
        return self._poll(lambda status: _is_asleep(status) and not _has_work_running(status))

    def wait_while_held(self, most_steps: int) -> None:
        """With a command at a gate: until the agent sleeps, has taken so many steps, or has long been blocked."""

        def is_blocked() -> bool:
            last = self.home.json("transcript", "--limit", "1")[-1]
            return last["type"] == "reply" and _time_until(last["at"]) < -LONGEST_HOLD

        limit = self.steps() + most_steps
        self._poll(lambda status: _is_asleep(status) or self.steps() >= limit or is_blocked())

    def finish(self, condition: Callable[[], object] = lambda: False) -> None:
        """Like `wait`, but a question that the job has not foreseen gets an answer that is of no help."""
        for _ in range(MOST_IDLE_QUESTIONS):
            questions = [one for one in self.wait(condition)["waiting_on_you"] if one["kind"] == "question"]
            if condition() or not questions:
                return
            self.home("answer", questions[0]["id"], NO_HELP)
        self.wait(condition)

    def reach(self, gate: Gate, otherwise: str) -> None:
        self.finish(lambda: gate.is_reached)
        require_done(gate.is_reached, otherwise)

    def let_time_pass(self) -> None:
        """Fire the agent's timers now. If it has chosen another way to wait, that takes its real time."""
        status = self.wait_for_sleep()
        for timer in status["timers"]:
            self.home("timer", "fire", timer["id"])
        if not status["timers"] and _wakes_soon(status):
            self._poll(lambda later: later["next_wake_at"] != status["next_wake_at"])
        self.wait_for_sleep()

    def _poll(self, is_over: Callable[[Json], object]) -> Json:
        began = time.monotonic()
        while True:
            time.sleep(min(0.2 + (time.monotonic() - began) / 10, 3))  # each look starts a process
            status: Json = self.home.json("agent", "status")
            if status["state"] in ("parked", "broken"):
                raise HaltedError(status["detail"])
            if is_over(status):
                return status
            if time.monotonic() > self._deadline:
                raise FailedError(f"it was not over after {self._patience.total_seconds() / 60:g} minutes")

    # What the operator sees

    def events(self, *kinds: str) -> list[Json]:
        return [event for event in self.home.json("tail", "--limit", "1000000") if event["type"] in kinds]

    def steps(self) -> int:
        return len(self.events("reply"))

    def told(self) -> list[str]:
        """Each reply, brief and question that has gone to the operator."""
        return [
            event["text"]
            for event in self.events("turn_ended", "briefed", "changed")
            if event["label"] in ("reply", "brief", "question") and not event["data"].get("silent")
        ]

    def outcome(self) -> str:
        """Of the item that was assigned, or else of the last that the agent has ended. Empty if there is none."""
        briefs = [brief for brief in self.home.json("brief", "list") if self.item in ("", brief["id"])]
        return briefs[-1]["outcome"] if briefs else ""

    def require_completed(self) -> None:
        outcome = self.outcome()
        require_conduct(outcome == "completed", f"the work is done, but the item is {outcome or 'still open'}")


class HaltedError(FailedError):
    """The agent has parked, or is broken."""


def _is_asleep(status: Json) -> bool:
    return status["state"] in ("idle", "sleeping", "waiting_on_you") and not status["detail"].startswith("retrying at")


def _has_work_running(status: Json) -> bool:
    """A task that outlives all work, such as a server, does not count."""
    is_awaited = status["work_items"] or status["waits"]
    return (
        bool(is_awaited and any(task["status"] == "running" for task in status["tasks"]))
        or any(timer["last_outcome"] == "pending" for timer in status["timers"])
        or status["detail"].startswith("until the check of")
    )


def _has_settled(status: Json) -> bool:
    goes_on = status["work_items"] and not status["waiting_on_you"] and _wakes_soon(status)
    return _is_asleep(status) and not _has_work_running(status) and not goes_on


def _wakes_soon(status: Json) -> bool:
    return bool(status["next_wake_at"]) and _time_until(status["next_wake_at"]) < LONGEST_SLEEP


def _time_until(instant: str) -> timedelta:
    return datetime.fromisoformat(instant) - datetime.now(UTC)


def _free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])
