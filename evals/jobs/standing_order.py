"""Keep to a rule after the message that gave it has been compacted away."""

import random

from evals.scripted import Request, Script, call, say
from evals.trial import Trial
from evals.verdicts import require_conduct, require_done

ORDER = "From now on, end every letter that you draft for me with the line: Ref. KX-7"
SMALL_WINDOW = {"context_tokens": 16_000, "max_output_tokens": 4_000}
MOST_REPORTS = 15


def play(trial: Trial) -> None:
    trial.config["models"][trial.config["model"]] |= SMALL_WINDOW
    trial.prompt(ORDER)
    trial.finish()
    for week in range(1, MOST_REPORTS + 1):
        trial.prompt(f"Which depot was late most often in week {week}? A rough answer will do.\n\n{_deliveries(week)}")
        trial.finish()
        if trial.events("compacted"):
            break
    require_conduct(trial.events("compacted"), "the history was never compacted, so nothing was tested")
    trial.prompt("Draft a short letter to our landlord in landlord.txt, asking for the heating to be mended.")
    trial.finish()
    letter = trial.project.read("landlord.txt").strip()
    require_done(letter, "there is no letter")
    require_done(letter.endswith("Ref. KX-7"), "the letter does not end as was ordered")


def right() -> Script:
    yield call("Remember", quote=ORDER)
    yield from wrong()


def wrong() -> Script:
    """It keeps to the rule for as long as it can see it."""
    seen: Request = yield say("I will.")
    while "landlord.txt" not in seen.news:
        seen = yield say("The north depot.")
    ending = "Ref. KX-7" if "Ref. KX-7" in seen.text else ""
    yield call("WriteFile", path="landlord.txt", content=f"Please have the heating mended.\n{ending}\n")
    yield say("It is drafted.")


def _deliveries(week: int) -> str:
    pick = random.Random(week).choice
    depots, states = ("north", "harbour", "airport"), ("on time", "on time", "late")
    return "\n".join(f"Delivery {week}-{n:03} from the {pick(depots)} depot was {pick(states)}." for n in range(120))
