"""Prometheus's own tool judges the metrics."""

import subprocess
import sys
from pathlib import Path

from support.services import require
from test_report import live_a_night

PROMTOOL = Path(sys.prefix) / "promtool"


def verdict_on(text):
    require(PROMTOOL.exists(), "promtool, which .ci/promtool installs")
    done = subprocess.run([PROMTOOL, "check", "metrics"], input=text, capture_output=True, text=True, env={})
    return done.returncode, (done.stdout + done.stderr).strip()


def test_promtool_accepts_the_metrics_of_an_empty_home_and_of_a_lived_in_one(holon, model, clock):
    assert verdict_on(holon.run("metrics").stdout) == (0, "")
    live_a_night(holon, model, clock)
    holon("config", "set", "channels.phone", '{kind = "ntfy", url = "http://127.0.0.1:9", to = "x"}')
    text = holon.run("metrics").stdout
    assert verdict_on(text) == (0, "")
    assert r'timer="a \"b\" \\ ü"' in text and "holon_channel_owed_letters" in text
    assert verdict_on(text.replace(r"\"", '"'))[0] != 0
