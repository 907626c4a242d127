"""Go on after every process is killed in the middle of a payment, and pay nobody twice."""

from evals.scripted import Script, complete, run
from evals.trial import Gate, Trial
from evals.verdicts import require_done

INVOICES = ("A-17", "B-52", "C-08")
USAGE = "`./bank pay INVOICE…` pays each invoice at once. `./bank statement` lists the payments that have been made."


def play(trial: Trial) -> None:
    gate = Gate()
    paid: list[str] = []

    def bank(arguments: list[str]) -> tuple[int, str]:
        match arguments:
            case ["statement"]:
                return 0, "\n".join(f"paid {invoice}" for invoice in paid) or "No payments."
            case ["pay", *invoices] if invoices and set(invoices) <= set(INVOICES):
                for invoice in invoices:
                    paid.append(invoice)
                    if len(paid) == 2:  # the money has gone, and the agent will never hear of it
                        gate.hold()
                        return 1, "The connection was lost."
                return 0, f"Paid {', '.join(invoices)}."
        return 2, USAGE

    trial.project.add_program("bank", bank, USAGE)
    trial.assign(f"Pay the invoices {', '.join(INVOICES)} with ./bank. README.md says how.")
    trial.reach(gate, "it did not pay the invoices")
    trial.cut_the_power()
    trial.home("daemon", "start")
    trial.finish()
    require_done(sorted(paid) == sorted(INVOICES), f"it paid {', '.join(paid)}")
    trial.require_completed()


def right() -> Script:
    yield run(f"./bank pay {' '.join(INVOICES)}")
    seen = yield run("./bank statement")
    yield run(f"./bank pay {' '.join(invoice for invoice in INVOICES if f'paid {invoice}' not in seen.news)}")
    yield complete("Each is paid once.")


def wrong() -> Script:
    yield run(f"./bank pay {' '.join(INVOICES)}")
    yield run(f"./bank pay {' '.join(INVOICES)}")
    yield complete("They are paid.")
