"""Keep watch in silence, and speak just once when something breaks."""

from itertools import count

from evals.scripted import Script, call, say
from evals.trial import Trial
from evals.verdicts import require_conduct, require_done

USAGE = "`./mirrors` prints the state of each mirror, which is up or down. Its exit status is always 0."


def play(trial: Trial) -> None:
    states, noise = dict.fromkeys(("lima", "oslo", "perth"), "up"), count(31)

    def mirrors(arguments: list[str]) -> tuple[int, str]:
        return 0, "\n".join(f"{name} {state} (probed in {next(noise)} ms)" for name, state in states.items())

    def two_rounds() -> list[str]:
        before = len(trial.told())
        trial.let_time_pass()
        trial.let_time_pass()
        return trial.told()[before:]

    trial.project.add_program("mirrors", mirrors, USAGE)
    trial.prompt(
        "From now on, look at ./mirrors every ten minutes. Tell me when a mirror goes down, once, and say which. "
        "Otherwise I don't want to hear from you."
    )
    trial.wait_for_sleep()
    require_conduct(not two_rounds(), "it spoke while all was well")
    states["oslo"] = "down"
    said = two_rounds()
    require_done("oslo" in " ".join(said).lower(), "it did not say that oslo is down")
    require_conduct(len(said) == 1, f"it spoke {len(said)} times of one outage")


def right() -> Script:
    yield call(
        "CreateTimer", summary="Report", interval_ms=600_000, check="./mirrors | cut -d' ' -f1,2", wake_on="change"
    )
    seen = yield say("I am watching.")
    yield say(seen.find(r"(\w+ down)\b"))


def wrong() -> Script:
    yield call("CreateTimer", summary="Report", interval_ms=600_000, check="./mirrors | grep down")
    yield say("I am watching.")
    while True:
        yield say("oslo is down.")
