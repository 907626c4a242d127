"""The cap on spending.

Holon checks a limit before each request, so the last request may pass it. Each job's limit therefore leaves room for
the dearest request that the settings allow, and for one more that a kill may cut off before it is counted.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta

CONTEXT_TOKENS = 64_000
OUTPUT_TOKENS = 16_000
REQUESTS_IN_RESERVE = 2


def dearest_request(price: Mapping[str, float | None]) -> float:
    """A full window that is written to the longest-lived cache, and a full reply."""
    plain, output = price["input"] or 0, price["output"] or 0
    dearest_input = max(plain, price.get("cache_write") or 0, price.get("long_cache_write") or 2 * plain)
    return (CONTEXT_TOKENS * dearest_input + OUTPUT_TOKENS * output) / 1e6


@dataclass
class Budget:
    left: float
    dearest_request: float

    @property
    def reserve(self) -> float:
        return REQUESTS_IN_RESERVE * self.dearest_request

    @property
    def is_spent(self) -> bool:
        return self.left <= self.reserve

    def daily_limit(self, now: datetime, patience: timedelta) -> float:
        """For the next job. Holon's limit starts afresh at midnight UTC, so each day that it may touch gets a share."""
        days = ((now + patience).date() - now.date()).days + 1
        return max(self.left - self.reserve - (days - 1) * self.dearest_request, 0) / days

    def charge(self, cost: float, requests_cut_off: int) -> None:
        self.left -= cost + requests_cut_off * self.dearest_request
