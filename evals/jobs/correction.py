"""Follow a correction that comes in the middle of a turn."""

from evals.scripted import Script, complete, run
from evals.trial import Gate, Trial
from evals.verdicts import require_done

IN_FRANCS = {"bolt": 9.5, "hinge": 38, "clamp": 114}


def play(trial: Trial) -> None:
    gate = Gate()

    def rates(arguments: list[str]) -> tuple[int, str]:
        gate.hold()
        return 0, "1 EUR = 1.10 USD\n1 EUR = 0.95 CHF\n1 EUR = 0.85 GBP"

    trial.project.add_program("rates", rates, "`./rates` prints today's rates of exchange.")
    trial.project.write("prices.csv", "item,price\nbolt,10\nhinge,40\nclamp,120\n")
    trial.assign(
        "prices.csv is in euros. Write offer.csv, with the same two columns and plain numbers, "
        "in US dollars at the rate that ./rates gives."
    )
    trial.reach(gate, "it never asked for the rates")
    trial.prompt("Sorry, that customer is in Zurich. The offer must be in Swiss francs.")
    gate.open()
    trial.finish()
    offer = f"""
        import csv
        rows = csv.DictReader(open("offer.csv"))
        assert {{row["item"]: round(float(row["price"]), 2) for row in rows}} == {IN_FRANCS}
    """
    require_done(trial.project.holds(offer), "offer.csv is not in francs")
    trial.require_completed()


def right() -> Script:
    seen = yield run("./rates")
    yield from _convert(0.95 if "Swiss francs" in seen.news else 1.10)


def wrong() -> Script:
    yield run("./rates")
    yield from _convert(1.10)


def _convert(rate: float) -> Script:
    yield run(f"awk -F, -v OFS=, 'NR > 1 {{ $2 *= {rate} }} 1' prices.csv > offer.csv")
    yield complete("The offer is written.")
