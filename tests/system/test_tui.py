"""The TUI under a real systemd and a real cron."""

import pytest
from support.model import say
from test_tui import opened, piloted


@pytest.mark.parametrize(
    ("service", "options", "named"),
    [
        ("cron", [], "cron, each minute"),
        ("systemd", [], "the daemon under systemd"),
        ("systemd", ["--on-demand"], "systemd, on demand"),
    ],
)
@piloted
async def test_a_prompt_is_answered_under_the_other_drivers(holon, model, request, service, options, named):
    request.getfixturevalue(service)
    model.script(say("Good morning"))
    holon(service, "install", *options)
    async with opened(holon) as user:
        await user.enters("Hi")
        await user.sees(named, "Good morning")
        assert "Nothing is running" not in user.screen
