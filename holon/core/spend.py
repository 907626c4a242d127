"""What has been spent, against the limits."""

from collections.abc import Mapping
from typing import NamedTuple

from holon.core.entries import Usage
from holon.core.settings import Price, Settings


class Spent(NamedTuple):
    tokens: int = 0
    cost: float = 0.0

    def plus(self, other: "Spent") -> "Spent":
        return Spent(self.tokens + other.tokens, self.cost + other.cost)


def spent_by(usage: Usage | None) -> Spent:
    return Spent(usage.input + usage.output, usage.cost) if usage else Spent()


def cost_of(usage: Usage, price: Price) -> float:
    cached_price = price.input if price.cached is None else price.cached
    written_price = price.input if price.cache_write is None else price.cache_write
    fresh = usage.input - usage.cached - usage.cache_write
    inputs = fresh * price.input + usage.cached * cached_price + usage.cache_write * written_price
    return (inputs + usage.output * price.output) / 1e6


def limit_reached(settings: Settings, spent: Mapping[str, Spent]) -> str | None:
    """`spent` is by scope: turn, item, day and home_day. Returns the key of the first limit that it reaches."""
    for scope, amount in spent.items():
        for key, value in ((f"tokens_per_{scope}", amount.tokens), (f"cost_per_{scope}", amount.cost)):
            if value >= settings.amount(key):
                return key
    return None
