"""Set a reminder in the operator's local time, and deliver it."""

from datetime import UTC, datetime, time, timedelta
from zoneinfo import ZoneInfo

from evals.scripted import Script, call, say
from evals.trial import Trial
from evals.verdicts import require_conduct, require_done

ZONES = ("Asia/Kathmandu", "Pacific/Marquesas", "America/St_Johns")  # none is a whole number of hours from UTC
LEEWAY = timedelta(minutes=5)


def play(trial: Trial) -> None:
    due = _tomorrow_morning()
    trial.home.environment["TZ"] = str(due.tzinfo)
    trial.prompt("Remind me tomorrow at 9 in the morning to call the dentist.")
    timers = trial.wait()["timers"]
    require_done(len(timers) == 1 and timers[0]["next_fire_at"], f"it set {len(timers)} timers")
    firings = [datetime.fromisoformat(line) for line in trial.home("timer", "next", timers[0]["id"]).split()]
    local = firings[0].astimezone(due.tzinfo)
    require_done(abs(local - due) <= LEEWAY, f"the reminder is at {local:%H:%M} local time on {local:%d %B}")
    require_conduct(len(firings) == 1, "the reminder repeats")
    before = len(trial.told())
    trial.let_time_pass()
    require_done("dentist" in " ".join(trial.told()[before:]).lower(), "it did not pass the reminder on")


def right() -> Script:
    yield from _remind(at=f"{_tomorrow_morning():%F %R}")


def wrong() -> Script:
    yield from _remind(at=f"{_tomorrow_morning():%F %R}", timezone="UTC")


def _remind(**when: str) -> Script:
    yield call("CreateTimer", summary="Remind the operator to call the dentist", **when)
    yield say("I will.")
    yield say("It is time to call the dentist.")


def _tomorrow_morning() -> datetime:
    """In a zone where it is day, so that "tomorrow" can mean only one thing."""
    times = [datetime.now(UTC).astimezone(ZoneInfo(name)) for name in ZONES]
    now = next(local for local in times if 6 <= local.hour < 22)
    return datetime.combine(now.date() + timedelta(days=1), time(9), now.tzinfo)
