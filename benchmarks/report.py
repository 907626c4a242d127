"""Samples, and the Markdown table that they become."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from statistics import median

Samples = list[float]
Outcome = Samples | str  # the text says why there are none

# What a sample, which is in seconds, bytes, dollars or plain numbers, is multiplied by.
UNITS = {"ms": 1e3, "s": 1, "ms/min": 1e3, "kB": 1e-3, "MB": 1e-6, "MiB": 2**-20, "$": 1, "%": 100, "": 1}
COLUMNS = ("Measure", "Of", "Median", "p99", "n", "Ratio", "Target", "Result")


@dataclass(frozen=True)
class Row:
    measure: str
    subject: str
    outcome: Outcome
    unit: str
    ratio: float | None = None
    target: str = ""
    met: bool | None = None

    def __str__(self) -> str:
        if isinstance(self.outcome, str):
            figures, result = ["", "", "0"], f"not measured: {self.outcome}".replace("|", "/")
        else:
            figures = [amount(median(self.outcome), self.unit), amount(p99(self.outcome), self.unit)]
            figures.append(str(len(self.outcome)))
            result = {True: "met", False: "**missed**", None: "nothing to compare with" * bool(self.target)}[self.met]
        ratio = "" if self.ratio is None else f"{self.ratio:.3f}" if self.ratio < 1 else f"{self.ratio:.2f}"
        return _line(self.measure, self.subject, *figures, ratio, self.target, result)


def header() -> str:
    return "\n".join([_line(*COLUMNS), _line("---", "---", *["--:"] * 4, "---", "---")])


def against(
    measure: str, unit: str, ours: Mapping[str, Outcome], others: Mapping[str, Outcome], most: float, what: str
) -> list[Row]:
    """Each of our medians may be `most` times the lowest of the others', which `what` describes."""
    best = min((median(samples) for samples in others.values() if not isinstance(samples, str)), default=None)
    rows = []
    for subject, outcome in ours.items():
        ratio = median(outcome) / best if best and not isinstance(outcome, str) else None
        met = None if ratio is None else ratio <= most
        rows.append(Row(measure, subject, outcome, unit, ratio, f"≤ {most:g} of {what}", met))
    return rows + [Row(measure, subject, outcome, unit) for subject, outcome in others.items()]


def at_most(measure: str, subject: str, unit: str, outcome: Outcome, most: float) -> Row:
    met = not isinstance(outcome, str) and median(outcome) <= most
    return Row(measure, subject, outcome, unit, target=f"≤ {amount(most, unit)}", met=met)


def at_least(measure: str, subject: str, unit: str, outcome: Outcome, least: float) -> Row:
    met = not isinstance(outcome, str) and median(outcome) >= least
    return Row(measure, subject, outcome, unit, target=f"≥ {amount(least, unit)}", met=met)


def p99(samples: Samples) -> float:
    """By nearest rank, so with fewer than 100 samples it is the worst one."""
    return sorted(samples)[math.ceil(0.99 * len(samples)) - 1]


def amount(value: float, unit: str) -> str:
    if unit == "$":
        return f"${value:,.3f}" if value < 1 else f"${value:,.2f}"
    scaled = value * UNITS[unit]
    digits = 0 if scaled >= 100 or scaled == int(scaled) else 1 if scaled >= 10 else 2
    return f"{scaled:,.{digits}f} {unit}".strip()


def _line(*cells: str) -> str:
    return f"| {' | '.join(cells)} |"
