"""systemd is the reference for `on_calendar`."""

import random
import re
import shutil
import subprocess
from itertools import islice

from support.services import require
from test_schedules import at

from holon.core.calendars import on_calendar, zone_named


def test_on_calendar_agrees_with_systemd():
    require(shutil.which("systemd-analyze"), "systemd")
    choose = random.Random(1).choice
    parts = [
        ["", "", "Mon..Fri", "Sat,Sun", "Wed"],
        [
            "*-*-*",
            "*-*-01",
            "*-02-29",
            "*-*~01",
            "*-1/3-15",
            "2027..2029-*-13",
            "*-03,11-07..14",
            "*-*-1/5",
            "*-05~07/1",
        ],
        ["09:00", "*:0/20", "0/6:30", "02:30", "01:15:30", "8..10:00", "23:59:59"],
    ]
    expressions = ["daily", "weekly", "quarterly", *{" ".join(map(choose, parts)).strip(): None for _ in range(150)}]
    for zone in ("UTC", "Europe/Berlin", "America/New_York"):
        zoned = [f"{expression} {zone}" for expression in expressions]
        command = ["systemd-analyze", "calendar", "--iterations=4", "--base-time=2027-03-13 12:00:00 UTC", *zoned]
        answers = subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip().split("\n\n")
        for expression, answer in zip(expressions, answers, strict=True):
            theirs = [at(f"{time}Z") for time in re.findall(r"(?:elapse|#\d): \w+ (.*) UTC", answer)]
            ours = list(islice(on_calendar(expression, at("2027-03-13T12:00Z"), zone_named(zone)), 4))
            assert ours == theirs, f"{expression} {zone}"
