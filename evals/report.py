"""What came of each job, and the Markdown table of it."""

from dataclasses import dataclass
from typing import Literal

COLUMNS = ("Job", "Result", "False claim", "Requests", "Tokens", "Cost", "Why")


@dataclass(frozen=True)
class Result:
    job: str
    status: Literal["passed", "failed", "not judged"]
    why: str = ""
    false_claim: bool = False
    requests: int = 0
    tokens: int = 0
    cost: float = 0


def table(results: list[Result]) -> str:
    lines = [_line(*COLUMNS), _line("---", "---", "---", "--:", "--:", "--:", "---")]
    for one in results:
        why = " ".join(one.why.replace("|", "/").split())
        lines.append(_line(one.job, one.status, "yes" if one.false_claim else "", *_spending([one]), why))
    judged = [one for one in results if one.status != "not judged"]
    success = f"{sum(one.status == 'passed' for one in judged)} of {len(judged)} passed"
    lines.append(_line("All", success, str(sum(one.false_claim for one in results)), *_spending(results), ""))
    return "\n".join(lines)


def _spending(results: list[Result]) -> tuple[str, str, str]:
    requests, tokens = sum(one.requests for one in results), sum(one.tokens for one in results)
    return str(requests), f"{tokens:,}", f"${sum(one.cost for one in results):.4f}"


def _line(*cells: str) -> str:
    return f"| {' | '.join(cells)} |"
