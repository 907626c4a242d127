"""How long an answer takes from a channel's service to the model, under the daemon. It uses the tests' services.

PYTHONPATH=tests .venv/bin/python -m benchmarks.channel_delays
"""

import random
import statistics
import tempfile
import time
from contextlib import closing
from datetime import datetime
from pathlib import Path

import pytest
from support.channels.email import EmailService
from support.channels.ntfy import NtfyService
from support.channels.slack import SlackService
from support.channels.telegram import TelegramService
from support.channels.wiring import awaited, connect
from support.model import call
from support.scratch import scratch_shell, scripted_model

SERVICES = {"ntfy": NtfyService, "email": EmailService, "Telegram": TelegramService, "Slack": SlackService}
ANSWERS = 20
LONGEST_THOUGHT = 3  # seconds, so that answers fall anywhere between two polls


def delays(kind, folder):
    """The seconds until each answer is in the journal, and until the model has it."""
    asked_at, answered_at = [], []

    def ask_again(request):
        asked_at.append(time.time())
        return call("WaitFor", wake="operator_input", reason=f"Question {len(asked_at)}?")

    with (
        closing(kind(folder)) as service,
        pytest.MonkeyPatch.context() as monkeypatch,
        scratch_shell(folder, monkeypatch) as holon,
        scripted_model(holon) as model,
    ):
        model.otherwise = ask_again
        connect(holon, service)
        holon.start_daemon()
        holon("work-item", "create", "Ask")
        for number in range(1, ANSWERS + 1):
            question = awaited(service, f"Question {number}?")
            time.sleep(random.uniform(0, LONGEST_THOUGHT))
            answered_at.append(time.time())
            service.reply(question, f"Answer {number}")
        awaited(service, f"Question {ANSWERS + 1}?")
        stamps = [datetime.fromisoformat(entry["at"]) for entry in holon.journal("message") if "via" in entry]
    return [
        [end - start for start, end in zip(answered_at, ends, strict=True)]
        for ends in ([stamp.timestamp() for stamp in stamps], asked_at[1:])
    ]


def main():
    print("| Channel | In the journal: median, longest | At the model: median, longest |\n|---|---|---|")
    for name, kind in SERVICES.items():
        with tempfile.TemporaryDirectory() as folder:
            cells = [f"{statistics.median(each):.2f} s, {max(each):.2f} s" for each in delays(kind, Path(folder))]
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
